"""Agreement where a side is a sheet: on tallies of codes, or on ratings."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from dyadscope.api.agreeing_units import tidy_codes
from dyadscope.api.corpus import list_some
from dyadscope.api.pairing import Pairing
from dyadscope.conversation import Conversation, InputError, Role
from dyadscope.formats import tallies
from dyadscope.formats.records import Records, to_key
from dyadscope.learning.coded_lines import to_spelling_key
from dyadscope.methods.dpics.given import to_parent_code
from dyadscope.methods.dpics.scheme import MERGED_CODES, NONE, TO_EIGHT
from dyadscope.report.agreement import Section, counts_to_section, ratings_to_section

Side = Records | Sequence[Conversation]
Counts = Mapping[str, Mapping[str, float]]
"""By conversation and label."""


def to_code(column: str) -> str | None:
    """Our own summary calls a count "parent_lp_n"."""
    return to_parent_code(column.removeprefix("parent ").removesuffix(" n").removesuffix(" count"))


def has_tallies(sheet: Records) -> bool:
    return bool(tallies.find_count_column(sheet)) or sum(bool(to_code(column)) for column in sheet.columns) > 1


def _has_column_per_code(side: Side) -> bool:
    return isinstance(side, Records) and not tallies.find_count_column(side)


def _to_measures(sheet: Records) -> list[str]:
    return [column for column in sheet.columns if column not in tallies.NOT_MEASURES]


def _count(side: Side, every_column: bool) -> Counts:
    if isinstance(side, Records):
        codes = {column: to_code(column) or (column if every_column else "") for column in _to_measures(side)}
        return tallies.to_counts(side, {column: code for column, code in codes.items() if code})
    conversations, dpics = tidy_codes(side, None)
    counts = {}
    for conversation in conversations:
        units = conversation.said_by(Role.PARENT) if dpics else conversation.utterances
        counts[conversation.name] = Counter(said.code.label for said in units if said.code)
    return counts


def _note_unknown_columns(sheet: Records, pairing: Pairing) -> None:
    if unknown := [column for column in _to_measures(sheet) if sheet.is_numeric(column) and not to_code(column)]:
        pairing.notes.append(
            f"These columns of {sheet.path.name} are not DPICS codes, and were not compared: {list_some(unknown)}."
        )


def _to_common_codes(counted: Sequence[Counts], classes: int | None) -> list[dict[str, str]]:
    """For each side, the code that each of its labels counts towards."""
    spellings: dict[str, str] = {}
    sides = []
    for counts in counted:
        codes = {
            label: to_parent_code(label) or spellings.setdefault(to_spelling_key(label), label)
            for own in counts.values()
            for label in own
        }
        # Our own summary has QU and CMD beside their parts.
        totals = {whole for part, whole in TO_EIGHT.items() if part in codes.values()}
        sides.append({label: code for label, code in codes.items() if code not in totals and code != NONE})
    # Questions, or commands, are merged only if a side doesn't tell them apart.
    used = {*MERGED_CODES} if classes == 8 else {code for codes in sides for code in codes.values()}
    merged = {part: whole for part, whole in TO_EIGHT.items() if whole in used}
    return [{label: merged.get(code, code) for label, code in codes.items()} for codes in sides]


def compare_tallies(
    sides: Sequence[Side], pairing: Pairing, *, every_column: bool, classes: int | None
) -> list[Section]:
    counted = [_count(side, every_column) for side in sides]
    for side in sides:
        if isinstance(side, Records) and _has_column_per_code(side) and not every_column:
            _note_unknown_columns(side, pairing)
    codes = _to_common_codes(counted, classes)
    # A sheet with a column per code says nothing of the codes that it has no column for.
    covered = [set(own.values()) for own, side in zip(codes, sides, strict=True) if _has_column_per_code(side)]
    every = list(dict.fromkeys(code for own in codes for code in own.values()))
    shared = [code for code in every if all(code in own for own in covered)]
    if not shared:
        raise InputError("the two have no code in common. Check the names of the columns.")
    if lacking := [code for code in every if code not in shared]:
        pairing.notes.append(f"Not compared, since a sheet has no column for them: {list_some(lacking)}.")

    def add_up(tally: Mapping[str, float], own_codes: Mapping[str, str]) -> list[float]:
        return [sum(count for label, count in tally.items() if own_codes.get(label) == code) for code in shared]

    pairs = pairing.pair(counted[0], counted[1])
    if blank := [name for name, both in pairs.items() if not all(both)]:
        pairing.notes.append(f"Not compared, since a side has no number for them: {list_some(blank)}.")
        pairs = {name: both for name, both in pairs.items() if all(both)}
    if not pairs:
        raise InputError("no conversation has counts in both. Fill in the two sheets for the same ones.")
    counts = [[add_up(one, codes[0]), add_up(two, codes[1])] for one, two in pairs.values()]
    role = Role.PARENT.value if all(map(to_parent_code, shared)) else "speaker"
    return [counts_to_section(role, list(pairs), shared, np.array(counts, float))]


def _read_ratings(table: Records, column: str, keys: tuple[str, ...], pairing: Pairing) -> dict[str, float]:
    """Where a column `rater` tells several ratings of a case apart, their mean stands for them."""
    table.check_scale(column)
    by_case: dict[str, dict[str, tuple[float, int]]] = defaultdict(dict)
    names: dict[str, str] = {}
    for row in table.rows:
        if (rating := row.to_number(column)) is not None:
            name = ": ".join(filter(None, tallies.to_row_key(row, keys)))
            by_rater = by_case[names.setdefault(to_key(name), name)]
            first, line = by_rater.setdefault(to_key(row.cells.get("rater", "")), (rating, row.line))
            if first != rating:
                raise row.error(f'"{name}" is also rated on line {line}. Add a column "rater", or give each a table.')
    if several := sum(len(own) > 1 for own in by_case.values()):
        pairing.notes.append(f"{table.path.name} has several raters for {several} case(s). Their mean was used.")
    return {name: fmean(rating for rating, _ in own.values()) for name, own in by_case.items()}


def compare_ratings(one: Records, two: Records, pairing: Pairing, *, target: str | None) -> list[Section]:
    shared = [column for column in _to_measures(one) if column in two.columns]
    columns = [column for column in shared if one.is_numeric(column) and two.is_numeric(column)]
    if target:
        two.find_column(target, "--target")  # It raises if B lacks the column.
        columns = [one.find_column(target, "--target")]
    if not columns:
        found = f"A has {list_some(one.columns)}; B has {list_some(two.columns)}."
        raise InputError(f"the two tables share no column of ratings. {found}")
    keys = ("child",) if "child" in one.columns and "child" in two.columns else ()
    sections = []
    for column in columns:
        first, second = (_read_ratings(table, column, keys, pairing) for table in (one, two))
        pairs = pairing.pair(first, second, what=f"{column} of")
        sections.append(ratings_to_section(column, pairs))
    return sections
