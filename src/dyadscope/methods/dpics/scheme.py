"""The DPICS codes and their groups."""

from pathlib import Path

from dyadscope.conversation import Code, Role

DEFAULT_MODEL = Path(__file__).parent / "model"
ANCHORS = "anchors.csv"

NONE = "NONE"
PARENT_CODES = {
    "LP": "Labeled praise",
    "RF": "Reflection",
    "BD": "Behavior description",
    "UP": "Unlabeled praise",
    "TA": "Neutral talk",
    "IQ": "Information question",
    "DQ": "Descriptive question",
    "DC": "Direct command",
    "IC": "Indirect command",
    "NTA": "Negative talk",
}
MERGED_CODES = {"QU": "Question", "CMD": "Command"}
CHILD_CODES = {"PRO": "Prosocial talk", "QU": "Question", "CM": "Command", "NTA": "Negative talk"}
TO_EIGHT = {"IQ": "QU", "DQ": "QU", "DC": "CMD", "IC": "CMD"}

LABELS = {Role.PARENT: (*PARENT_CODES, NONE), Role.CHILD: (*CHILD_CODES, NONE)}
COMMANDS = frozenset({"DC", "IC", "CMD"})
QUESTIONS = frozenset({"IQ", "DQ", "QU"})
AVOID = COMMANDS | QUESTIONS | {"NTA"}
RESPONSES = dict.fromkeys(COMMANDS, ("CO", "NC", "NOC")) | {"IQ": ("AN", "NA", "NOA")}

DOUBT = 0.8
"""A model's code is doubtful below this confidence."""


def is_doubtful(code: Code | None) -> bool:
    return code is not None and code.confidence is not None and code.confidence < DOUBT and code.by_model


def to_eight(code: Code) -> Code:
    """A parent's code with the two questions as one class, and the two commands as one."""
    label = TO_EIGHT.get(code.label, code.label)
    merged: dict[str, float] = {}
    for other, probability in code.probabilities.items():
        other = TO_EIGHT.get(other, other)
        merged[other] = min(round(merged.get(other, 0) + probability, 3), 1.0)
    ranked = sorted(merged, key=merged.__getitem__, reverse=True)
    others = [*ranked, TO_EIGHT.get(code.runner_up or "", code.runner_up), "TA" if merged else None]
    runner_up = next((other for other in others if other != label), None)
    return Code(label, code.coder, merged.get(label, code.confidence), runner_up, {k: merged[k] for k in ranked})
