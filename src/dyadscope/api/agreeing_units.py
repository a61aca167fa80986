"""Agreement of two coded transcripts, unit by unit."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from dyadscope.api.coders import load_coder
from dyadscope.conversation import Conversation, InputError, Role
from dyadscope.learning.coded_lines import respell
from dyadscope.learning.unit_agreement import UnitAgreement
from dyadscope.methods.dpics.given import check_given, has_dpics_codes
from dyadscope.methods.dpics.scheme import MERGED_CODES, NONE, TO_EIGHT
from dyadscope.methods.dpics.units import cut_units
from dyadscope.report.agreement import Section, units_to_section


def _with_eight_labels(conversation: Conversation) -> Conversation:
    roles = conversation.roles
    units = (
        replace(unit, code=replace(unit.code, label=TO_EIGHT.get(unit.code.label, unit.code.label)))
        if unit.code and roles[unit.speaker] is Role.PARENT
        else unit
        for unit in conversation.utterances
    )
    return replace(conversation, utterances=tuple(units))


def _without_coders(conversation: Conversation) -> Conversation:
    units = (replace(said, code=said.code and replace(said.code, coder="")) for said in conversation.utterances)
    return replace(conversation, utterances=tuple(units))


def tidy_codes(conversations: Sequence[Conversation], classes: int | None) -> tuple[list[Conversation], bool]:
    """One spelling, a unit per code, and eight classes for all if any has only eight. Also whether they are DPICS."""
    plain = [_without_coders(each) for each in conversations]
    predictor = load_coder(None).predictor if has_dpics_codes(plain) else None
    if predictor is None:
        return respell(plain), False
    tidied = [cut_units(check_given(each), predictor, given=True) for each in plain]
    given = {said.code.label for each in tidied for said in each.said_by(Role.PARENT) if said.code}
    if classes == 8 or given & MERGED_CODES.keys():
        tidied = [_with_eight_labels(each) for each in tidied]
    return tidied, True


def compare_units(pairs: Iterable[tuple[Conversation, Conversation]], classes: int | None = None) -> list[Section]:
    conversations, dpics = tidy_codes([each for pair in pairs for each in pair], classes)
    agreements = [UnitAgreement(role) for role in Role]
    for one, two in zip(conversations[::2], conversations[1::2], strict=True):
        for agreement in agreements:
            agreement.add(one, two, no_code=NONE if dpics else None)
    if not any(agreement.by_unit for agreement in agreements):
        raise InputError('no line has a code in both. Each needs a column "code", and the same roles.')
    return [units_to_section(agreement) for agreement in agreements if agreement.by_unit]
