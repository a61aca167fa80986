"""`code`: transcripts to DPICS codes and sheets."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from dyadscope.api.batch import AnyPath, Batch, Input, to_roles
from dyadscope.api.coders import check_roles, list_speakers, load_coder
from dyadscope.api.hearing import Speech
from dyadscope.api.result import Result
from dyadscope.conversation import Conversation, InputError, Role, Utterance
from dyadscope.conversation.clock import parse_time
from dyadscope.features.language import is_plainly_foreign
from dyadscope.features.text import to_phrase
from dyadscope.formats.source import ReadOptions
from dyadscope.learning.coder import Coder
from dyadscope.methods.dpics.coding import code_units
from dyadscope.methods.dpics.given import check_given
from dyadscope.methods.dpics.goals import Goals
from dyadscope.methods.dpics.observation import Situation, Stretch
from dyadscope.methods.dpics.responses import find_responses
from dyadscope.methods.dpics.scheme import to_eight
from dyadscope.methods.dpics.sheet import Sheet, to_sheets
from dyadscope.methods.dpics.units import cut_units
from dyadscope.roles import assign_roles


def _to_ms(time: float | str | None, option: str) -> int | None:
    if time is None:
        return None
    if (ms := parse_time(str(time))) is None:
        raise InputError(f'--{option} is "{time}". Give seconds (90) or minutes and seconds (1:30).')
    return ms


def _check_english(utterances: Iterable[Utterance], whose: str, conversation: Conversation, coder: Coder) -> None:
    if is_plainly_foreign((to_phrase(said.text) for said in utterances), coder.vocabulary.knows):
        raise InputError(
            f"{whose} are not English: few are common English words. "
            "The model knows only English, so its codes would be wrong. "
            "`dyadscope convert` can still read the file.",
            file=conversation.source,
        )


def find_dyad(conversation: Conversation, roles: Mapping[str, Role], swap: bool, coder: Coder) -> Conversation:
    """Assign roles, and refuse what is not an English conversation with a parent in it."""

    def refuse(problem: str) -> InputError:
        return InputError(problem, file=conversation.source)

    if not any(said.text for said in conversation.utterances):
        raise refuse("it has speakers' turns but no words. Give it with --rttm, beside a transcript.")
    _check_english(conversation.utterances, "its words", conversation, coder)
    if not any(speaker.name for speaker in conversation.speakers):
        raise refuse(
            'it names no speakers. Start each turn with a name, as in "Mom: Nice tower!", '
            'give a table a "speaker" column, '
            "or add speakers' turns with --rttm."
        )
    conversation = assign_roles(conversation, roles, swap=swap)
    parents = [speaker for speaker in conversation.speakers if speaker.role is Role.PARENT]
    guessed = all(parent.basis == "talk" for parent in parents) and len(conversation.speakers) > 1
    if not parents or (guessed and Role.CHILD not in conversation.roles.values()):
        missing = "child" if parents else "parent"
        remedy = f'Name one with --speaker "NAME={missing}"'
        if conversation.length_ms:
            remedy += ", or give --speakers N"
        raise refuse(f"no {missing} was found among its speakers: {list_speakers(conversation)}. {remedy}.")
    for parent in parents:
        own = (said for said in conversation.utterances if said.speaker == parent.name)
        _check_english(own, f"{parent.name}'s words", conversation, coder)
    return conversation


def _to_eight_classes(conversation: Conversation) -> Conversation:
    roles = conversation.roles
    utterances = (
        replace(unit, code=to_eight(unit.code)) if unit.code and roles[unit.speaker] is Role.PARENT else unit
        for unit in conversation.utterances
    )
    return replace(conversation, utterances=tuple(utterances))


def code(
    *files: Input,
    model: AnyPath | None = None,
    units: Literal["cut", "given"] = "cut",
    classes: Literal[8, 10] = 10,
    roles: Mapping[str, str] | None = None,
    swap: bool = False,
    situation: str = "clp",
    start: float | str | None = None,
    end: float | str | None = None,
    minutes: float | None = None,
    goals: Mapping[str, float | str] | None = None,
    columns: Mapping[str, str] | None = None,
    tiers: Sequence[str] = (),
    rttm: AnyPath | None = None,
    speech: Speech | None = None,
) -> Result:
    """Code transcripts or recordings with DPICS, and make a sheet for each caregiver.

    A `model` of another scheme codes the input's rows as they are, and makes no sheet.

    `files` are files, folders, wildcards or conversations. `start` and `end` are seconds, or text such as
    "1:30". The other options are those of the command; see docs/reference.md.

    Raises `InputError` if nothing could be coded. If only some files fail, they are in `Result.failures`.

    >>> code("examples/play.txt", minutes=5).sheets[0].caregiver
    'Mom'
    """
    if units not in ("cut", "given") or classes not in (8, 10):
        raise InputError('units must be "cut" or "given", and classes 8 or 10.')
    stretch = Stretch(_to_ms(start, "start"), _to_ms(end, "end"), minutes)
    scoring = Situation.from_name(situation), stretch, Goals.from_mapping(goals or {})
    chosen = to_roles(roles)
    card, label, predictor = load_coder(model)
    batch = Batch(ReadOptions(columns or {}, tuple(tiers)), speech or Speech())
    batch.load(files, rttm)
    batch.check_speakers(chosen)

    def work(conversation: Conversation) -> tuple[Conversation, list[Sheet]]:
        if predictor is None:
            conversation = label(assign_roles(conversation, to_roles(card.speakers) | chosen, swap=swap))
            check_roles(conversation, card)
            batch.report_notices(conversation)
            return conversation, []
        conversation = check_given(find_dyad(conversation, chosen, swap, predictor.coder))
        conversation = cut_units(conversation, predictor, given=units == "given")
        conversation = find_responses(code_units(conversation, predictor))
        sheets = to_sheets(conversation, *scoring)
        batch.report_notices(conversation)
        if classes == 8:
            conversation = _to_eight_classes(conversation)
        return conversation, sheets

    done = batch.run(work)
    return Result(
        conversations=tuple(conversation for conversation, _ in done),
        sheets=tuple(sheet for _, sheets in done for sheet in sheets),
        failures=tuple(batch.failures),
        card=card,
        classes=classes,
        inputs=tuple(batch.inputs),
        options=batch.options,
    )
