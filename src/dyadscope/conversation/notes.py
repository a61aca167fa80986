"""A transcriber's notes, such as "(laughs)" and "[inaudible]": kept in the text, but not speech."""

import re

NOTE = re.compile(r"\[[^\[\]]*\]|(?<!\w)\([^()]*\)(?!\w)|\{[^{}]*\}|<[^<>]*>|(?<!\S)\*\w[\w ]{0,40}\*(?!\w)")
UNHEARD = re.compile(r"inaudible|unintelligible|unclear|indistinct|indiscernible|crosstalk|\bxx+\b|\?\?", re.I)
