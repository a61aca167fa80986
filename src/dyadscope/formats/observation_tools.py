"""The import layouts of two programs for coding video: BORIS and Datavyu."""

import re

from dyadscope.conversation import Conversation, InputError
from dyadscope.conversation.clock import to_stamp
from dyadscope.formats.excel import to_excel
from dyadscope.formats.spans import to_spans


def to_boris(conversation: Conversation) -> bytes:
    """A point event for each coded unit, with its words as the comment."""
    spans = to_spans(conversation, "BORIS")
    rows = [(start / 1000, said.speaker, said.code.label, None, said.text) for start, _, said in spans if said.code]
    if not rows:
        raise InputError(
            "it has no codes, and BORIS imports only coded events. Use `dyadscope code`.",
            file=conversation.source,
        )
    return to_excel({"events": [("time", "subject", "code", "modifier", "comment"), *rows]})


def to_datavyu(conversation: Conversation) -> str:
    lines = ["#4", "codes (MATRIX,true,)-speaker|NOMINAL,code|NOMINAL,text|NOMINAL"]
    for start, end, said in to_spans(conversation, "Datavyu"):
        values = (said.speaker, said.code.label if said.code else "", said.text)
        # Escaping the signs too keeps a cell from starting a formula, should the file be opened in Excel.
        escaped = ",".join(re.sub(r"([\\,()|\-=+@])", r"\\\1", value) for value in values)
        lines.append(f"{to_stamp(start, ':')},{to_stamp(end, ':')},({escaped})")
    return "\n".join([*lines, ""])
