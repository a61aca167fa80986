"""Coders: their files, how they run, and how they are trained."""
