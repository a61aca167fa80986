"""A transcriber's notes, such as "(laughs)" and "[inaudible]": kept in the text, but not speech."""

import re

NOTE = re.compile(
    r"\[[^\[\]]*\]|(?<!\w)\([^()]*\)(?!\w)|\{[^{}]*\}|<[^<>]*>"
    r"|(?<!\S)\*(?i:(?!thanks)\w{2,20}(?:s|ing)\b[\w ]{0,40})\*(?!\w)"  # *laughs*, but not *Great job*
)
UNHEARD = re.compile(r"inaudible|unintelligible|unclear|indistinct|indiscernible|crosstalk|\bxx+\b|\?\?", re.I)
STOCK_PHRASE = re.compile(
    r"\W*(?:thanks?(?: you)?(?: (?:so|very) much)?(?: for (?:watching|listening))?|you|bye|please subscribe)\W*",
    re.I,
)
"""What Whisper tends to write where nobody spoke."""

NOT_AFTER_TITLE = r"(?<!\bMr)(?<!\bMrs)(?<!\bMs)(?<!\bProf)(?<!\bDr)"
"""A pattern to put before a sentence's last mark, since the stop in "Dr." ends none."""
