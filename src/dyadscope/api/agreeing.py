"""`agree`: two people, or a person and a model, on units, tallies or ratings."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import TypeVar

import numpy as np

from dyadscope.api.batch import Input
from dyadscope.api.coders import load_coder
from dyadscope.api.corpus import Reader, list_some
from dyadscope.conversation import Conversation, InputError, Role
from dyadscope.formats import tallies
from dyadscope.formats.records import Records, to_key
from dyadscope.learning.coded_lines import hide_codes, respell, to_spelling_key
from dyadscope.learning.unit_agreement import UnitAgreement
from dyadscope.methods.dpics.given import check_given, has_dpics_codes, to_parent_code
from dyadscope.methods.dpics.scheme import MERGED_CODES, NONE, TO_EIGHT
from dyadscope.methods.dpics.units import cut_units
from dyadscope.report.agreement import Section, counts_to_section, ratings_to_section, units_to_section
from dyadscope.report.document import Report, Table

logger = logging.getLogger("dyadscope")

T = TypeVar("T")
Counts = Mapping[str, Mapping[str, float]]


def _to_code(column: str) -> str | None:
    """Our own summary calls a count "parent_lp_n"."""
    return to_parent_code(column.removeprefix("parent ").removesuffix(" n").removesuffix(" count"))


@dataclass
class _Pairing:
    notes: list[str] = field(default_factory=list)

    def pair(self, one: Mapping[str, T], two: Mapping[str, T], what: str = "conversation") -> dict[str, tuple[T, T]]:
        """By name, or by the name without its folder. Two lone conversations are a pair whatever their names."""
        if len(one) == len(two) == 1:
            return {min(one) or min(two): (*one.values(), *two.values())}  # type: ignore[dict-item]
        stems = [Counter(to_key(PurePosixPath(name).name) for name in side) for side in (one, two)]

        def identify(name: str) -> str:
            stem = to_key(PurePosixPath(name).name)
            return stem if max(side[stem] for side in stems) == 1 else to_key(name)

        others = {identify(name): name for name in two}
        matched = {name: others.pop(identify(name)) for name in one if identify(name) in others}
        if not matched:
            raise InputError(f"no conversation is in both. A has {list_some([*one], 4)}; B has {list_some([*two], 4)}.")
        for side, lone in (("A", [name for name in one if name not in matched]), ("B", [*others.values()])):
            self.notes += [
                f"Only {side} has the {what} {list_some(list(map(repr, lone)))}, so that was not compared."
            ] * bool(lone)
        return {name: (one[name], two[other]) for name, other in matched.items()}


def _merge(conversation: Conversation) -> Conversation:
    roles = conversation.roles
    units = (
        replace(unit, code=replace(unit.code, label=TO_EIGHT.get(unit.code.label, unit.code.label)))
        if unit.code and roles[unit.speaker] is Role.PARENT
        else unit
        for unit in conversation.utterances
    )
    return replace(conversation, utterances=tuple(units))


def _tidy_codes(conversations: Sequence[Conversation], classes: int | None) -> tuple[list[Conversation], bool]:
    """One spelling, a unit per code, and eight classes for all if any has only eight."""
    plain = [
        replace(
            each,
            utterances=tuple(
                replace(said, code=said.code and replace(said.code, coder="")) for said in each.utterances
            ),
        )
        for each in conversations
    ]
    predictor = load_coder(None).predictor if has_dpics_codes(plain) else None
    if predictor is None:
        return respell(plain), False
    units = [cut_units(check_given(each), predictor, given=True) for each in plain]
    given = {said.code.label for each in units for said in each.said_by(Role.PARENT) if said.code}
    return list(map(_merge, units)) if classes == 8 or given & MERGED_CODES.keys() else units, True


def compare_units(pairs: Iterable[tuple[Conversation, Conversation]], classes: int | None = None) -> list[Section]:
    conversations, dpics = _tidy_codes([each for pair in pairs for each in pair], classes)
    roles = [UnitAgreement(role) for role in Role]
    for one, two in zip(conversations[::2], conversations[1::2], strict=True):
        for agreement in roles:
            agreement.add(one, two, no_code=NONE if dpics else None)
    if not any(agreement.by_unit for agreement in roles):
        raise InputError('no line has a code in both. Each needs a column "code", and the same roles.')
    return [units_to_section(agreement) for agreement in roles if agreement.by_unit]


def _count(side: Records | Sequence[Conversation], every_column: bool) -> Counts:
    if isinstance(side, Records):
        codes = {
            column: _to_code(column) or column * every_column
            for column in side.columns
            if column not in tallies.NOT_MEASURES
        }
        return tallies.to_counts(side, {column: code for column, code in codes.items() if code})
    conversations, dpics = _tidy_codes(side, None)
    return {
        each.name: Counter(
            said.code.label for said in (each.said_by(Role.PARENT) if dpics else each.utterances) if said.code
        )
        for each in conversations
    }


def _compare_tallies(
    sides: Sequence[Records | Sequence[Conversation]], pairing: _Pairing, every_column: bool, classes: int | None
) -> list[Section]:
    counted = [_count(side, every_column) for side in sides]
    for side in (
        side for side in sides if isinstance(side, Records) and not every_column and not tallies.find_count_column(side)
    ):
        if unknown := [
            each
            for each in side.columns
            if side.is_numeric(each) and not _to_code(each) and each not in tallies.NOT_MEASURES
        ]:
            pairing.notes.append(
                f"These columns of {side.path.name} are not DPICS codes, and were not compared: {list_some(unknown)}."
            )
    spellings: dict[str, str] = {}
    used = [
        {
            label: to_parent_code(label) or spellings.setdefault(to_spelling_key(label), label)
            for own in side.values()
            for label in own
        }
        for side in counted
    ]
    # Our own summary has QU and CMD beside their parts.
    totals = [{whole for part, whole in TO_EIGHT.items() if part in own.values()} for own in used]
    eight = classes == 8 or any(
        MERGED_CODES.keys() & (set(own.values()) - skip) for own, skip in zip(used, totals, strict=True)
    )
    codes = [
        {label: TO_EIGHT.get(code, code) if eight else code for label, code in own.items() if code not in {*skip, NONE}}
        for own, skip in zip(used, totals, strict=True)
    ]
    # A sheet with a column per code says nothing of the codes that it has no column for.
    wide = [
        set(own.values())
        for own, side in zip(codes, sides, strict=True)
        if isinstance(side, Records) and not tallies.find_count_column(side)
    ]
    every = list(dict.fromkeys(code for own in codes for code in own.values()))
    labels = [code for code in every if all(code in own for own in wide)]
    if not labels:
        raise InputError("the two have no code in common. Check the names of the columns.")
    if lacking := [code for code in every if code not in labels]:
        pairing.notes.append(f"Not compared, since a sheet has no column for them: {list_some(lacking)}.")
    pairs = pairing.pair(counted[0], counted[1])
    counts = [
        [
            [sum(count for label, count in own.items() if names.get(label) == code) for code in labels]
            for own, names in zip(pair, codes, strict=True)
        ]
        for pair in pairs.values()
    ]
    role = Role.PARENT.value if all(map(to_parent_code, labels)) else "speaker"
    return [counts_to_section(role, list(pairs), labels, np.array(counts, float))]


def _compare_ratings(one: Records, two: Records, target: str | None, pairing: _Pairing) -> list[Section]:
    shared = [column for column in one.columns if column in two.columns and column not in tallies.NOT_MEASURES]
    numeric = [column for column in shared if one.is_numeric(column) and two.is_numeric(column)]
    columns = [side.find_column(target, "--target") for side in (two, one)][1:] if target else numeric
    if not columns:
        raise InputError(
            f"the two tables share no column of ratings. A has {list_some(one.columns)}; B has "
            f"{list_some(two.columns)}."
        )
    keys, sections = ("child",) * ("child" in one.columns and "child" in two.columns), []
    for column in columns:
        sides: list[dict[str, float]] = [{}, {}]
        for found, side in zip(sides, (one, two), strict=True):
            side.check_scale(column)
            lines = defaultdict(list)
            for row in side.rows:
                if (rating := row.to_number(column)) is not None:
                    name = ": ".join(filter(None, tallies.to_row_key(row, keys)))
                    lines[to_key(name)].append(row.line)
                    if found.setdefault(name, rating) != rating:
                        raise row.error(
                            f'"{name}" is also rated on line {lines[to_key(name)][0]}. Give each rater a table.'
                        )
        sections.append(ratings_to_section(column, pairing.pair(sides[0], sides[1], what=f"{column} of")))
    return sections


def agree(
    a: Input,
    b: Input,
    *,
    target: str | None = None,
    counts: bool = False,
    classes: int | None = None,
    roles: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
) -> Report:
    """Compare two codings. Each is coded transcripts, a sheet of tallies, or a table of ratings.

    `b` may also be "model", or a coder's folder, which then codes `a`. With `counts`, every column of numbers is a
    tally rather than a rating. `target` picks one rating.
    """
    inputs, failures, pairing = list[Path](), list[InputError](), _Pairing()
    paths = [Path(side).expanduser() if isinstance(side, str | PathLike) else None for side in (a, b)]
    by_model = paths[1] is not None and ((paths[1] / "card.json").is_file() or (b == "model" and not paths[1].exists()))
    sides: list[Records | Sequence[Conversation]] = []
    for given, path in list(zip((a, b), paths, strict=True))[: 2 - by_model]:
        if path and not columns and (sheet := tallies.read_sheet(path, _to_code)):
            sides.append(sheet)
            inputs.append(path)
        else:
            corpus = Reader(roles=roles, columns=columns).read([given])
            sides.append(corpus.conversations)
            inputs, failures = inputs + corpus.batch.inputs, failures + corpus.batch.failures
    one = sides[0]
    if by_model:
        if isinstance(one, Records):
            raise InputError("a model needs the words to code. Give a transcript.", file=one.path)
        card, label, _ = load_coder(paths[1] if paths[1] and paths[1].exists() else None)
        pairing.notes += card.warn_if_seen(one)
        sides.append([label(hide_codes(each)) for each in _tidy_codes(one, None)[0]])
    two = sides[1]
    tallied = any(
        isinstance(side, Records)
        and (tallies.find_count_column(side) or sum(map(bool, map(_to_code, side.columns))) > 1)
        for side in sides
    )
    if not (isinstance(one, Records) or isinstance(two, Records)):
        pairs = pairing.pair({each.name: each for each in one}, {each.name: each for each in two})
        sections = compare_units(pairs.values(), classes)
    elif isinstance(one, Records) and isinstance(two, Records) and (target or not (counts or tallied)):
        sections = _compare_ratings(one, two, target, pairing)
    else:
        sections = _compare_tallies(sides, pairing, counts or not tallied, classes)
    names = [f"{side} is {path.name}" for side, path in zip("AB", paths, strict=True) if path]
    for note in (notes := list(dict.fromkeys(pairing.notes))):
        logger.warning("%s", note)
    return to_report(sections, [*notes, *["; ".join(names) + "."] * bool(names)], inputs, failures)


def to_report(
    sections: Sequence[Section],
    notes: Sequence[str] = (),
    inputs: Sequence[Path] = (),
    failures: Sequence[InputError] = (),
) -> Report:
    summary = [line for section in sections for line in section.summary]
    table = Table.from_records("agreement", [record for section in sections for record in section.records])
    return Report(
        "Agreement",
        [*summary, *notes],
        table,
        [part for section in sections for part in section.parts],
        inputs,
        failures,
    )
