"""Agreement between two coders, as a report's sentences, tables and figures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from dyadscope.conversation import Utterance
from dyadscope.learning.agreement import (
    CRITERION,
    ICC_NAME,
    Estimate,
    compare_ratings,
    estimate_kappa,
    to_icc,
    to_levels,
    to_tally_agreement,
)
from dyadscope.learning.metrics import Numbers, to_kappa
from dyadscope.learning.unit_agreement import NO_UNIT, UnitAgreement, to_matrix
from dyadscope.report import plots
from dyadscope.report.document import Part, Table, to_range, to_text

ALL = "all"
_EMPTY = ("limits_of_agreement", "exact_agreement_low", "exact_agreement_high")
_RATING_MEASURES = {
    "weighted_kappa": "Weighted kappa (quadratic)",
    "linear_kappa": "Weighted kappa (linear)",
    "icc": "ICC(2,1)",
    "bias": "Bias",
    "limits_of_agreement": "Limits of agreement",
    "exact_agreement": "Exact agreement",
}


@dataclass
class Section:
    summary: list[str]
    records: list[dict[str, Any]]
    parts: list[Part]


def _describe(estimate: Estimate) -> str:
    interval = to_range(estimate.low, estimate.high, 2)
    return to_text(estimate.value, 2) + (f" ({interval})" if interval else "")


def _to_share(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.1%}"


def _spread(name: str, estimate: Estimate) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True))


def _describe_spread(name: str, record: Mapping[str, Any]) -> str:
    return _describe(Estimate(record[name], record[f"{name}_low"], record[f"{name}_high"]))


def _score_code(code: str, counts: Numbers, tables: Numbers | None) -> dict[str, Any]:
    """`counts` is by conversation, coder and code. `tables` are confusion matrices whose last class may be "other"."""
    tally = to_tally_agreement(counts[:, 0], counts[:, 1])
    agreement, kappa = tally, Estimate()
    if tables is not None:
        whole = tables.sum(axis=0)
        hits, chances = (np.trace(whole), whole.sum()) if code == ALL else (whole[0, 0], whole.sum() - whole[1, 1])
        agreement, kappa = hits / chances, estimate_kappa(tables)
    first, second = counts.sum(axis=(0, 2)).astype(int)
    record = {"code": code, "count_a": first, "count_b": second, "agreement": agreement, **_spread("kappa", kappa)}
    icc = _spread("icc", to_icc(counts.sum(axis=2)))
    return record | icc | {"tally_agreement": tally, "meets_criterion": bool(agreement >= CRITERION)}


def _against_rest(tables: Numbers, place: int) -> Numbers:
    sides = np.array([np.arange(tables.shape[1]) == place, np.arange(tables.shape[1]) != place], float)
    return np.asarray(sides @ tables @ sides.T)


def counts_to_section(
    role: str, names: Sequence[str], labels: Sequence[str], counts: Numbers, tables: Numbers | None = None
) -> Section:
    """Agreement is on units if there are `tables`, and otherwise on tallies."""
    records = [
        _score_code(label, counts[..., i : i + 1], None if tables is None else _against_rest(tables, i))
        for i, label in enumerate(labels)
    ]
    whole = _score_code(ALL, counts, tables)
    records.append(whole)
    rows = [
        (
            record["code"],
            record["count_a"],
            record["count_b"],
            _to_share(record["agreement"]),
            _describe_spread("kappa", record),
            _describe_spread("icc", record),
        )
        for record in records
    ]
    how = "the smaller counts over the larger" if tables is None else "agreements over agreements and disagreements"
    header = ("Code", "A", "B", "Agreement", "Kappa", "ICC of counts")
    filled = [i < 4 or any(column) for i, column in enumerate(zip(*rows, strict=True))]
    shown = [list(compress(row, filled)) for row in (header, *rows)]
    brackets = " Brackets are 95% intervals." if any(filled[4:]) else ""
    note = f"Agreement is {how}.{brackets} The ICC needs three conversations, and is {ICC_NAME}."
    tallies = [to_tally_agreement(*own) for own in counts]
    shares = tallies if tables is None else [np.trace(table) / table.sum() for table in tables]
    by_conversation = [
        (name, _to_share(share), _to_share(tally), "yes" if share >= CRITERION else "no")
        for name, share, tally in zip(names, shares, tallies, strict=True)
    ]

    basis = "tallies" if tables is None else f"{tables.sum():,.0f} units"
    summary = f"The {role}'s codes: {whole['agreement']:.1%} agreement on {basis}"
    if kappa := _describe_spread("kappa", whole):
        summary += f", kappa {kappa}"
    summary += f". That {'meets' if whole['meets_criterion'] else 'misses'} the {CRITERION:.0%} criterion"
    if len(names) > 1:
        summary += f"; {sum(share >= CRITERION for share in shares)} of {len(names)} conversations meet it"
    return Section(
        summary=[f"{summary}."],
        records=[record | {"role": role} for record in records],
        parts=[
            Table(f"{role}-codes", f"Each code: {role}", shown[0], shown[1:], note, brief=True),
            Table(
                f"{role}-conversations",
                "Each conversation",
                ("Conversation", "Agreement", "On tallies", "Meets 80%"),
                by_conversation,
            ),
        ],
    )


def _to_disagreements(agreement: UnitAgreement) -> Iterator[Sequence[Any]]:
    def to_cells(unit: Utterance | None) -> tuple[str, str]:
        return (unit.text, unit.code.label) if unit and unit.code else ("", NO_UNIT)

    for name, before, one, two in agreement.disagreements:
        (words, first), (other_words, second) = to_cells(one), to_cells(two)
        lines = " / ".join(dict.fromkeys(str(unit.line) for unit in (one, two) if unit))
        both = f"A: {words}  B: {other_words}" if one and two and words != other_words else words or other_words
        yield name, lines, before and f"{before.speaker}: {before.text[-160:]}", both, first, second


def units_to_section(agreement: UnitAgreement) -> Section:
    role, labels = agreement.role.value, agreement.labels
    tables = np.stack([to_matrix(own, labels) for own in agreement.by_unit.values()])
    codes = [label for label in labels if label != NO_UNIT]
    counts = np.stack([tables.sum(axis=2), tables.sum(axis=1)], axis=1)[..., : len(codes)]
    section = counts_to_section(role, list(agreement.by_unit), codes, counts, tables)
    if NO_UNIT in labels:
        lone = tables[:, -1].sum() + tables[:, :, -1].sum()
        kappas = {"word": agreement.by_word, "time": agreement.by_time}
        others = " and ".join(f"{to_kappa(to_matrix(own)):.2f} by {name}" for name, own in kappas.items() if own)
        section.summary.append(
            f"{lone:.0f} unit(s) were cut by one coder only, and count as disagreements. Kappa is {others}."
        )
    if agreement.uncoded > tables.sum() / 4:
        section.summary[0] += " But so many units are blank that this says little."
    if agreement.uncoded:
        section.summary.append(
            f"{agreement.uncoded} unit(s) of the {role} were left blank by one coder, and not compared."
        )
    cells = ((label, *row.astype(int)) for label, row in zip(labels, tables.sum(axis=0), strict=True))
    section.parts += [
        Table(f"{role}-confusion", "", ("A / B", *labels), cells),
        plots.plot_matrix(f"{role}-confusion", "Confusion matrix", tables.sum(axis=0), labels, ("A", "B")),
    ]
    if rows := list(_to_disagreements(agreement)):
        header = ("Conversation", "Line", "Line before", "Words", "A", "B")
        section.parts.append(Table(f"{role}-disagreements", "Disagreements", header, rows, brief=len(rows) <= 30))
    return section


def ratings_to_section(
    name: str, pairs: Mapping[str, tuple[float, float]], sides: tuple[str, str] = ("A", "B")
) -> Section:
    one, two = np.array(list(pairs.values()), float).T
    found = compare_ratings(one, two)
    levels, table = to_levels(one, two)
    record = {"rating": name, "cases": len(pairs)}
    for measure, estimate in found.items():
        record |= {column: value for column, value in _spread(measure, estimate).items() if column not in _EMPTY}
    rows = ((_RATING_MEASURES[measure], value, to_range(low, high)) for measure, (value, low, high) in found.items())
    note = (
        f"{len(pairs)} cases. Kappa is on ratings rounded to whole numbers. {ICC_NAME}. "
        f"Bias is {sides[1]} minus {sides[0]}."
    )
    far = sorted(
        ((case, *own) for case, own in pairs.items() if abs(own[0] - own[1]) >= 0.5),
        key=lambda row: -abs(row[1] - row[2]),
    )
    figures = (
        f"{_RATING_MEASURES[each].split(' (')[0]} {_describe(found[each]) or 'unknown'}"
        for each in ("weighted_kappa", "icc", "bias")
    )
    header = ("Measure", "Value", "95% interval")
    parts: list[Part] = [Table(f"{name}-agreement", f"Agreement: {name}", header, rows, note, brief=True)]
    if len(levels) <= 12:
        shown = [f"{level:g}" for level in levels]
        parts.append(plots.plot_matrix(f"{name}-levels", f"Ratings: {name}", table, shown, sides))
    else:
        parts.append(plots.plot_pairs(f"{name}-levels", f"Ratings: {name}", one, two, sides))
    if far:
        parts.append(Table(f"{name}-differences", "The largest differences", ("Case", *sides), far[:25]))
    return Section([f"{name}: {'; '.join(figures)}; on {len(pairs)} cases."], [record | {"icc_type": ICC_NAME}], parts)
