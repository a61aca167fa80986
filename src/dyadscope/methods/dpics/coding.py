"""Gives each unit its code: the model's probabilities, under the rules that span several units."""

from collections import defaultdict
from dataclasses import replace

from dyadscope.conversation import Code, Conversation, Notice, Role
from dyadscope.features.context import Line
from dyadscope.features.text import FILLERS, MARKS, UNINTELLIGIBLE, Phrase, is_acknowledgement, to_phrase
from dyadscope.learning.coder import Predictor, to_code
from dyadscope.methods.dpics.scheme import LABELS, NONE, to_eight
from dyadscope.methods.dpics.voice import ask_if_rising, weigh_hearing

_KEPT = "Changed by hand, so kept as a person's code"
_REPLACED = "Coded again, and differently. If the earlier code was yours, put your name in its coder cell"
_WORDLESS = MARKS | FILLERS | {UNINTELLIGIBLE}


def has_words(phrase: Phrase) -> bool:
    return not _WORDLESS.issuperset(phrase)


def _without_reflection(probabilities: dict[str, float]) -> dict[str, float]:
    rest = {label: probability + 1e-9 for label, probability in probabilities.items() if label != "RF"}
    total = sum(rest.values())
    return {label: probability / total for label, probability in rest.items()}


def is_remark(phrase: Phrase, code: Code) -> bool:
    """Whether a unit uses up the chance to reflect. Unlabeled praise, an "oh" or a noise does not."""
    return not (code.label in ("UP", NONE) or is_acknowledgement(phrase))


def _is_correction(old: Code, new: Code) -> bool:
    """Whether a code that differs from the model's was changed by hand, rather than the words or the model.

    Either the rest of its row is what the model gives now, or that was edited to suit.
    """
    if old.coder != new.coder:
        return False
    if old.confidence is None or old.runner_up in (None, old.label):
        return True
    for view in (new, to_eight(new)):
        rest_is_same = old.runner_up == view.runner_up and abs(old.confidence - (view.confidence or 0)) < 0.02
        swapped = (old.runner_up, old.label) == (view.label, view.runner_up)
        if rest_is_same or swapped:
            return True
    return False


def code_units(conversation: Conversation, predictor: Predictor) -> Conversation:
    """Code every parent and child unit that no person has coded."""
    roles, coder = conversation.roles, predictor.coder.name
    lines = [Line(unit.speaker, roles[unit.speaker], to_phrase(unit.text)) for unit in conversation.utterances]
    predictions = iter(predictor.predict_labels([line for line in lines if line.phrase]))
    units = []
    differing = defaultdict(list)
    child_said_words = False
    remarked: set[str] = set()
    for unit, (speaker, role, phrase) in zip(conversation.utterances, lines, strict=True):
        probabilities = next(predictions) if phrase else {}
        code = None if unit.code and unit.code.by_model else unit.code
        if code is None and role in LABELS:
            if not phrase:
                probabilities = {NONE: 1.0, "PRO" if role is Role.CHILD else "TA": 0.0}
            elif role is Role.PARENT and (speaker in remarked or not child_said_words):
                probabilities = _without_reflection(probabilities)
            if role is Role.PARENT and phrase and not unit.code:
                unit, probabilities = ask_if_rising(unit, probabilities)
            code = to_code(weigh_hearing(unit, probabilities) if unit.words else probabilities, coder)
            if unit.code and unit.code.label not in (code.label, to_eight(code).label):
                kept = _is_correction(unit.code, code)
                code = Code(unit.code.label) if kept else code
                differing[_KEPT if kept else _REPLACED].append(unit.line or 0)
        if role is Role.CHILD and phrase:
            child_said_words = has_words(phrase) or (child_said_words and not remarked)
            remarked.clear()
        elif role is Role.PARENT and code and is_remark(phrase, code):
            remarked.add(speaker)
        units.append(replace(unit, code=code))
    notices = tuple(Notice(text, tuple(numbers)) for text, numbers in differing.items())
    return replace(conversation, utterances=tuple(units), notices=conversation.notices + notices)
