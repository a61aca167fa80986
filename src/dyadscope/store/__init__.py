"""The study: a folder with one SQLite database. Its history is only ever added to."""
