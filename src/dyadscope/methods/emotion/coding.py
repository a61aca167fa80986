"""Gives each of the caregiver's sentences its code."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from dyadscope.conversation import Code, Conversation, InputError, Role
from dyadscope.features.context import Line
from dyadscope.learning.coder import Predictor, to_code
from dyadscope.methods.emotion.children import View, find_pronoun
from dyadscope.methods.emotion.samples import Sample
from dyadscope.methods.emotion.scheme import CODES, INVOLVED, NEGATIVE, NEUTRAL, POSITIVE

_COARSE = ("NEG", "EOI")
"""Labels that show another scheme, though it shares POS and NEU."""


def to_lines(sample: Sample) -> Iterator[tuple[int, Line]]:
    """The sample's sentences and the prompts before them, as the model reads them, with their places."""
    said, roles = sample.conversation.utterances, sample.conversation.roles
    own = set(sample.places)
    pronoun = find_pronoun([said[place].text for place in sample.places])
    view = View(sample.names, sample.number, pronoun)
    for place, each in enumerate(said):
        role = Role.PARENT if place in own else Role.INTERVIEWER
        prompts = place + 1 in own and roles[each.speaker] is Role.INTERVIEWER
        if (place in own or prompts) and (phrase := view.to_phrase(each.text)):
            yield place, Line(role.value, role, phrase)


def _to_code(probabilities: Mapping[str, float], coder: str) -> Code:
    """The likeliest kind of comment is chosen first, so that a complaint of doubtful strength is still a complaint."""
    kinds = (POSITIVE, NEGATIVE, INVOLVED, NEUTRAL)
    kind = max(kinds, key=lambda labels: sum(probabilities[label] for label in labels))
    label = max(kind, key=probabilities.__getitem__)
    code = to_code(probabilities, coder)
    runner_up = code.runner_up if label == code.label else code.label
    return replace(code, label=label, confidence=round(probabilities[label], 3), runner_up=runner_up)


def _is_correction(old: Code, new: Code) -> bool:
    """A row of our own table in which only the code differs was changed by hand."""
    if old.coder != new.coder or old.label == new.label or not old.confidence:
        return False
    return abs(old.confidence - (new.confidence or 0)) < 0.05


def code_sample(sample: Sample, predictor: Predictor) -> Sample:
    """A person's code is kept."""
    lines = dict(to_lines(sample))
    said = list(sample.conversation.utterances)
    for place, probabilities in zip(lines, predictor.predict_labels(list(lines.values())), strict=True):
        old = said[place].code
        if probabilities and (old is None or old.by_model):
            code = _to_code(probabilities, predictor.coder.name)
            if old and _is_correction(old, code):
                code = Code(old.label)
            said[place] = replace(said[place], code=code)
    return replace(sample, conversation=replace(sample.conversation, utterances=tuple(said)))


def keep_known_codes(conversation: Conversation) -> tuple[Conversation, bool]:
    """Keep the codes if they are ours, and say whether a person's were set aside. A lone slip is refused."""
    given = ["".join(said.code.label.upper().split()) if said.code else "" for said in conversation.utterances]
    odd = [i for i, label in enumerate(given) if label and label not in CODES]
    if odd and {given[i] for i in odd}.isdisjoint(_COARSE) and 4 * len(odd) < sum(map(bool, given)):
        problem = f'"{given[odd[0]]}" is not a code. Use one of {", ".join(CODES)}, or leave it blank.'
        raise InputError(problem, file=conversation.source, line=conversation.utterances[odd[0]].line)
    sentences = (
        replace(said, code=replace(said.code, label=label) if said.code and not odd else None)
        for said, label in zip(conversation.utterances, given, strict=True)
    )
    return replace(conversation, utterances=tuple(sentences)), bool(odd)
