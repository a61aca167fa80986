"""Who gave a code, in formats that people correct by hand: CHAT, ELAN and TextGrid.

Beside a model's codes we write a credit that repeats them: "model:dpics-1 = UP DC". If the codes no longer
match their credit, a person has changed them, and they are read as that person's.
"""

from collections import defaultdict
from collections.abc import Sequence

from dyadscope.conversation import PERSON, Code, Conversation, Utterance


def to_credit(codes: Sequence[Code], others: str = "") -> str:
    """`others` are another scheme's codes, which stand before these."""
    if not codes[0].by_model:
        return codes[0].coder
    credit = f"{codes[0].coder} = {to_labels(codes)}"
    return f"{credit} after {others}" if others else credit


def to_labels(codes: Sequence[Code]) -> str:
    return " ".join(code.label for code in codes)


def credited_labels(credit: str) -> list[str]:
    return credit.partition(" = ")[2].partition(" after ")[0].split()


def from_credit(labels: str, credit: str, default: str = "") -> Code | None:
    """A line's codes as one `Code`. Other schemes' codes may stand before the model's."""
    if not labels:
        return None
    code = Code(labels, credit.partition(" = ")[0] or default or PERSON)
    credited = credited_labels(credit)
    if not credited:
        return code
    unchanged = labels.split() == credit.partition(" after ")[2].split() + credited
    return Code(" ".join(credited), code.coder) if unchanged else Code(labels)


def codes_by_line(conversation: Conversation) -> dict[int | None, list[Code]]:
    """The codes of the units that start on each source line."""
    codes = defaultdict(list)
    for said in conversation.utterances:
        if said.code:
            codes[said.line].append(said.code)
    return codes


def to_code_cells(said: Utterance) -> tuple[str, str]:
    return (said.code.label, to_credit([said.code])) if said.code else ("", "")
