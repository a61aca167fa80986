"""DPICS, by the rules of its third edition: units, codes, responses and the sheet."""
