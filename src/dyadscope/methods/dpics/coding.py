"""Gives each unit its code: the model's probabilities, under the rules that span several units."""

from dataclasses import replace

from dyadscope.conversation import Code, Conversation, Notice, Role
from dyadscope.features.context import Line
from dyadscope.features.text import FILLERS, MARKS, UNINTELLIGIBLE, Phrase, is_acknowledgement, to_phrase
from dyadscope.learning.coder import Predictor
from dyadscope.methods.dpics.scheme import LABELS, NONE, to_code, to_eight

_WORDLESS = MARKS | FILLERS | {UNINTELLIGIBLE}


def has_words(phrase: Phrase) -> bool:
    return not _WORDLESS.issuperset(phrase)


def _without_reflection(probabilities: dict[str, float]) -> dict[str, float]:
    rest = {label: probability + 1e-9 for label, probability in probabilities.items() if label != "RF"}
    total = sum(rest.values())
    return {label: probability / total for label, probability in rest.items()}


def _is_remark(phrase: Phrase, code: Code) -> bool:
    """Whether a unit uses up the chance to reflect. Unlabeled praise, an "oh" or a noise does not."""
    return not (code.label in ("UP", NONE) or is_acknowledgement(phrase))


def _is_correction(old: Code, new: Code) -> bool:
    """Whether someone changed only the code in our table: the rest of the row is what the model gives now."""
    return any(
        (old.coder, old.runner_up) == (view.coder, view.runner_up)
        and abs((old.confidence or 0) - (view.confidence or 0)) < 0.02
        for view in (new, to_eight(new))
    ) and old.label not in (new.label, to_eight(new).label)


def code_units(conversation: Conversation, predictor: Predictor) -> Conversation:
    """Code every parent and child unit that no person has coded."""
    roles, coder = conversation.roles, predictor.coder.name
    lines = [Line(unit.speaker, roles[unit.speaker], to_phrase(unit.text)) for unit in conversation.utterances]
    predictions = iter(predictor.predict_labels([line for line in lines if line.phrase]))
    units, corrected = [], []
    child_said_words, remarked = False, set[str]()
    for unit, (speaker, role, phrase) in zip(conversation.utterances, lines, strict=True):
        probabilities = next(predictions) if phrase else {}
        code = None if unit.code and unit.code.by_model else unit.code
        if code is None and role in LABELS:
            if not phrase:
                probabilities = {NONE: 1.0, "PRO" if role is Role.CHILD else "TA": 0.0}
            elif role is Role.PARENT and (speaker in remarked or not child_said_words):
                probabilities = _without_reflection(probabilities)
            code = to_code(probabilities, coder)
            if unit.code and _is_correction(unit.code, code):
                code = Code(unit.code.label)
                corrected.append(unit.line or 0)
        if role is Role.CHILD and phrase:
            child_said_words = has_words(phrase) or (child_said_words and not remarked)
            remarked.clear()
        elif role is Role.PARENT and code and _is_remark(phrase, code):
            remarked.add(speaker)
        units.append(replace(unit, code=code))
    notices = (Notice("Changed by hand, so kept as a person's code", tuple(corrected)),) * bool(corrected)
    return replace(conversation, utterances=tuple(units), notices=conversation.notices + notices)
