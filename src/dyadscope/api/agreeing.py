"""`agree`: two people, or a person and a model, on units, tallies or ratings."""

import logging
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from dyadscope.api.agreeing_sheets import Side, compare_ratings, compare_tallies, has_tallies, to_code
from dyadscope.api.agreeing_units import compare_units, tidy_codes
from dyadscope.api.batch import Input
from dyadscope.api.coders import load_coder
from dyadscope.api.corpus import Reader
from dyadscope.api.pairing import Pairing
from dyadscope.conversation import Conversation, InputError
from dyadscope.formats import tallies
from dyadscope.formats.records import Records
from dyadscope.learning.coded_lines import hide_codes
from dyadscope.report.agreement import Section
from dyadscope.report.document import Report, Table

logger = logging.getLogger("dyadscope")


def _to_path(given: Input) -> Path | None:
    return Path(given).expanduser() if isinstance(given, str | PathLike) else None


def _names_model(given: Input) -> bool:
    path = _to_path(given)
    return path is not None and ((path / "card.json").is_file() or (given == "model" and not path.exists()))


def _code_by_model(side: Side, folder: Path | None, pairing: Pairing) -> list[Conversation]:
    if isinstance(side, Records):
        raise InputError("a model needs the words to code. Give a transcript.", file=side.path)
    card, label, _ = load_coder(folder if folder and folder.exists() else None)
    pairing.notes += card.warn_if_seen(side)
    conversations, _ = tidy_codes(side, None)
    return [label(hide_codes(each)) for each in conversations]


def _compare(
    one: Side, two: Side, pairing: Pairing, *, target: str | None, counts: bool, classes: int | None
) -> list[Section]:
    if not (isinstance(one, Records) or isinstance(two, Records)):
        pairs = pairing.pair({each.name: each for each in one}, {each.name: each for each in two})
        return compare_units(pairs.values(), classes)
    tallied = any(isinstance(side, Records) and has_tallies(side) for side in (one, two))
    if isinstance(one, Records) and isinstance(two, Records) and (target or not (counts or tallied)):
        return compare_ratings(one, two, pairing, target=target)
    return compare_tallies([one, two], pairing, every_column=counts or not tallied, classes=classes)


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
    inputs: list[Path] = []
    failures: list[InputError] = []

    def read(given: Input) -> Side:
        path = _to_path(given)
        if path and not columns and (sheet := tallies.read_sheet(path, to_code)):
            inputs.append(path)
            return sheet
        corpus = Reader(roles=roles, columns=columns).read([given])
        inputs.extend(corpus.batch.inputs)
        failures.extend(corpus.batch.failures)
        return corpus.conversations

    pairing = Pairing()
    one = read(a)
    two = _code_by_model(one, _to_path(b), pairing) if _names_model(b) else read(b)
    sections = _compare(one, two, pairing, target=target, counts=counts, classes=classes)
    notes = list(dict.fromkeys(pairing.notes))
    for note in notes:
        logger.warning("%s", note)
    if names := [f"{side} is {path.name}" for side, path in (("A", _to_path(a)), ("B", _to_path(b))) if path]:
        notes.append("; ".join(names) + ".")
    return to_report(sections, notes, inputs, failures)


def to_report(
    sections: Sequence[Section],
    notes: Sequence[str] = (),
    inputs: Sequence[Path] = (),
    failures: Sequence[InputError] = (),
) -> Report:
    summary = [line for section in sections for line in section.summary]
    table = Table.from_records("agreement", [record for section in sections for record in section.records])
    parts = [part for section in sections for part in section.parts]
    return Report("Agreement", [*summary, *notes], table, parts, inputs=inputs, failures=failures)
