"""Sheets for people and tables for programs: the terminal view, the HTML report and the summary tables."""
