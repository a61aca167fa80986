"""What each method makes of one conversation in a study. Nothing here touches the database."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from dyadscope.api.coders import load_coder
from dyadscope.api.coding import find_dyad
from dyadscope.api.interviews import load_emotion_model
from dyadscope.conversation import Conversation, InputError, Role, Utterance
from dyadscope.learning.coder import Predictor
from dyadscope.methods.dpics.coding import code_units
from dyadscope.methods.dpics.given import check_given
from dyadscope.methods.dpics.goals import Goals, Verdict
from dyadscope.methods.dpics.observation import Situation, Stretch
from dyadscope.methods.dpics.pdi import judge_pdi, without_time_outs
from dyadscope.methods.dpics.responses import find_responses
from dyadscope.methods.dpics.scheme import is_doubtful
from dyadscope.methods.dpics.sheet import Sheet, count_observation, to_sheets
from dyadscope.methods.dpics.units import cut_units
from dyadscope.methods.emotion.coding import code_sample, keep_known_codes
from dyadscope.methods.emotion.samples import Sample, assign_children, find_caregiver, to_samples
from dyadscope.methods.emotion.sentences import cut_sentences
from dyadscope.methods.emotion.tags import apply_tags
from dyadscope.roles import assign_roles
from dyadscope.store.documents import Document, Scored

DPICS, EMOTION, PERSONAE = METHODS = ("dpics", "emotion", "personae")


@lru_cache(maxsize=2)
def load_predictor(model: Path | None) -> Predictor:
    """A worker loads each model once."""
    predictor = load_coder(model).predictor
    if predictor is None:
        raise InputError("a study's model must give DPICS codes.", file=model)
    return predictor


@cache
def load_sample_predictor() -> Predictor:
    """It is shared so that a sentence is encoded once, though a sample is cut, coded, and coded again at each edit."""
    return Predictor(load_emotion_model())


def choose_method(conversation: Conversation) -> str:
    """The one that its details name, or else the one for its roles."""
    if named := conversation.details.get("method", "").lower():
        if named not in METHODS:
            raise InputError(f'the method "{named}" is unknown. Use one of: {", ".join(METHODS)}.')
        return named
    roles = conversation.roles
    words: Counter[Role | None] = Counter()
    for said in conversation.utterances:
        words[roles[said.speaker]] += len(said.text)
    if words[Role.CHILD] and words[Role.CHILD] >= words[Role.INTERVIEWER]:
        return DPICS
    return PERSONAE if words[Role.CLIENT] or (words[Role.THERAPIST] and not words[Role.PARENT]) else EMOTION


def without_model_codes(units: Sequence[Utterance]) -> tuple[Utterance, ...]:
    return tuple(replace(unit, code=None) if unit.code and unit.code.by_model else unit for unit in units)


def to_document_samples(document: Document) -> list[Sample]:
    return to_samples(document.conversation, document.children, None, with_both=False)


def code_samples(document: Document) -> Document:
    conversation = document.conversation
    predictor = load_sample_predictor()
    conversation = replace(conversation, utterances=without_model_codes(conversation.utterances))
    for sample in to_document_samples(document):
        conversation = code_sample(replace(sample, conversation=conversation), predictor).conversation
    return document.with_conversation(conversation)


def _analyse_interview(document: Document, conversation: Conversation, labels: Conversation | None) -> Document:
    predictor = load_sample_predictor()
    conversation = find_caregiver(conversation)
    if not document.method:
        known, set_aside = keep_known_codes(conversation)
        conversation = conversation if set_aside else known
    conversation = cut_sentences(conversation, predictor)
    if labels and document.method != EMOTION:
        conversation = apply_tags(conversation, labels)
    given = tuple(name.strip() for name in conversation.details.get("child", "").split(",") if name.strip())
    if document.method == EMOTION and len(given) == 2 and len(document.children) != 2:  # It is now to be split.
        untagged = tuple(replace(said, about="") for said in conversation.utterances)
        conversation = replace(conversation, utterances=untagged)
    names = given or tuple(filter(None, document.children))
    conversation, children = assign_children(conversation, names, predictor.coder.card.settings["splitting"])
    return code_samples(replace(document.with_conversation(conversation), children=children))


def analyse(document: Document, model: Path | None, labels: Conversation | None = None) -> Document:
    """Give roles, units and the model's codes. What a person coded or edited stays as it is."""
    conversation = assign_roles(document.conversation, {})
    method = choose_method(conversation)
    if method == EMOTION:
        return replace(_analyse_interview(document, conversation, labels), method=method)
    if method == DPICS:
        predictor = load_predictor(model)
        conversation = find_dyad(conversation, {}, False, predictor.coder)
        if document.method:
            conversation = cut_units(conversation, predictor)
            conversation = replace(conversation, utterances=without_model_codes(conversation.utterances))
        else:  # The file's own codes are checked once, and any that were changed by hand are found.
            conversation = cut_units(check_given(conversation), predictor)
        conversation = find_responses(code_units(conversation, predictor))
    return replace(document.with_conversation(conversation), method=method)


def is_timed(conversation: Conversation) -> bool:
    return any(said.start_ms is not None for said in conversation.utterances)


def to_stretches(document: Document) -> tuple[Scored, ...]:
    """Those that a person marked, or else the whole, as its details describe it."""
    details = document.conversation.details
    minutes = details.get("minutes", "").replace(",", ".")
    stated = float(minutes) if minutes.replace(".", "", 1).isdecimal() else None
    return document.stretches or (Scored(details.get("situation", "clp"), minutes=stated),)


def score_stretch(conversation: Conversation, scored: Scored, goals: Goals) -> list[Sheet]:
    situation = Situation.from_name(scored.situation)
    if is_timed(conversation):
        return to_sheets(conversation, situation, Stretch(scored.start, scored.end, scored.minutes), goals)
    lines = range(scored.start or 0, (scored.end or 2**31) + 1)
    inside = tuple(unit for unit in conversation.utterances if (unit.line or 0) in lines)
    if not inside:
        raise InputError("no line is in that stretch.")
    return to_sheets(replace(conversation, utterances=inside), situation, Stretch(minutes=scored.minutes), goals)


def _with_pdi(sheets: Sequence[Sheet], conversation: Conversation, goals: Goals) -> Iterator[Sheet]:
    whole = sheets[0].observation
    for sheet in count_observation(conversation, sheets[0].situation, without_time_outs(whole), goals):
        pdi = judge_pdi(whole, sheet.caregiver, conversation.doubt)
        commands = len(pdi.chains)
        counts = f"Of {commands} command(s), {pdi.effective} were effective, and {pdi.followed} followed through."
        verdict = Verdict(pdi.status, f"{counts} {pdi.reason}".strip(), to_check=pdi.to_check)
        yield replace(sheet, pdi=pdi, verdict=verdict)


def score(document: Document, goals: Goals) -> list[Sheet | InputError]:
    """The sheets of each stretch, or why it has none."""
    if document.method != DPICS:
        return []
    found: list[Sheet | InputError] = []
    for scored in to_stretches(document):
        try:
            sheets = score_stretch(document.conversation, scored, goals)
            found += sheets if sheets[0].situation is Situation.CLP else _with_pdi(sheets, document.conversation, goals)
        except InputError as error:
            found.append(error)
    return found


def _summarise_sheet(sheet: Sheet) -> dict[str, Any]:
    pdi = sheet.pdi
    return {
        "caregiver": sheet.caregiver,
        "situation": sheet.situation,
        "minutes": sheet.observation.minutes,
        "counts": sheet.counts,
        "goals": sheet.verdict.status,
        "chains": {"commands": len(pdi.chains), "effective": pdi.effective, "followed": pdi.followed} if pdi else {},
    }


def summarise(document: Document, sheets: Sequence[Sheet | InputError]) -> Mapping[str, Any]:
    """What the list of conversations and a family's progress show, so that they need not load the units."""
    codes = [said.code for said in document.conversation.utterances if said.code]
    return {
        "units": len(document.keys),
        "doubtful": sum(map(is_doubtful, codes)),
        "checked": sum(not code.by_model for code in codes),
        "sheets": [_summarise_sheet(sheet) for sheet in sheets if isinstance(sheet, Sheet)],
        "unscored": next((f"it has no sheet: {each.problem}" for each in sheets if isinstance(each, InputError)), ""),
    }
