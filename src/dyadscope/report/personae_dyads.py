"""Personae across therapists and clients: repertoires, pairs, similar stories and paths, each beside chance."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from dyadscope.conversation import Conversation, InputError, Role
from dyadscope.formats.records import to_key
from dyadscope.formats.visits import to_order
from dyadscope.learning.metrics import Numbers, to_interval
from dyadscope.methods.personae.cast import Cast
from dyadscope.methods.personae.martinez2019 import PAIRINGS, SIMILARITIES, SLOT_NAMES, SLOTS
from dyadscope.methods.personae.repertoire import Repertoire, compare_repertoires
from dyadscope.report import plots
from dyadscope.report.document import Figure, Part, Table, Text, to_p, to_range

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHUFFLES = 500


def _to_slots(size: int, casts: Mapping[Role, Cast]) -> Numbers:
    """Each conversation's persona in each slot, or -1. Of several stories, the one that says most counts."""
    found = np.full((size, len(SLOTS)), -1)
    for cast in casts.values():
        for place in sorted(cast.personae, key=lambda place: len(cast.characters[place].words)):
            each = cast.characters[place]
            if (each.role, each.name) in SLOTS:
                found[each.conversation, SLOTS.index((each.role, each.name))] = cast.personae[place]
    return found


def _shuffle(values: Numbers, seed: int) -> Numbers:
    return np.asarray(np.random.default_rng(seed).permuted(np.tile(values, (_SHUFFLES, 1)), axis=1))


def _count_distinct(rows: Numbers) -> Numbers:
    return np.asarray((np.diff(np.sort(rows, axis=-1)) != 0).sum(axis=-1) + 1)


def _group(conversations: Sequence[Conversation], column: str) -> dict[str, list[int]]:
    names, members = dict[str, str](), defaultdict(list)
    for number, each in enumerate(conversations):
        if name := each.details.get(column):
            members[names.setdefault(to_key(name), name)].append(number)
    return members


def _to_repertoires(conversations: Sequence[Conversation], found: Numbers, seed: int) -> Iterator[Part]:
    therapists = _group(conversations, "therapist")
    known = np.argwhere(found[:, :2] >= 0)
    personae, rows = found[known[:, 0], known[:, 1]], list[tuple[Any, ...]]()
    shuffled = np.empty((_SHUFFLES, len(known)), int)
    for slot in (0, 1):
        shuffled[:, known[:, 1] == slot] = _shuffle(personae[known[:, 1] == slot], seed + slot)
    for name, members in therapists.items():
        if (own := np.isin(known[:, 0], members)).any():
            clients = {
                to_key(conversations[number].details.get("client", conversations[number].name)) for number in members
            }
            chance = _count_distinct(shuffled[:, own])
            rows.append(
                (
                    name,
                    len(clients),
                    len(members),
                    _count_distinct(personae[own]),
                    chance.mean(),
                    *np.percentile(chance, [2.5, 97.5]),
                )
            )
    if not rows:
        yield Text(
            "Repertoires",
            'To see each therapist\'s personae, give --details with the columns "therapist" and "client".',
        )
        return

    def draw(axes: Axes) -> None:

        clients, _, used, usual, low, high = np.array([row[1:] for row in rows], float).T
        ticks = np.unique(clients)
        clients += np.linspace(-0.08, 0.08, len(rows)) * (len(rows) > 1)
        axes.vlines(
            clients, low - 0.1, high + 0.1, color=plots.GREY, alpha=0.35, linewidth=3, label="With random labels (95%)"
        )
        axes.plot(clients, usual, "_", color=plots.GREY)
        axes.plot(clients, used, "o", color=plots.BLUE, label="Found")
        axes.set(xlabel="Clients", ylabel="Personae in their own and their clients' characters", ylim=(0, None))
        axes.set(xticks=ticks[:: len(ticks) // 12 + 1], xlim=(ticks[0] - 0.6, ticks[-1] + 0.6))
        axes.legend()

    note = "More clients give more personae even with random labels, so only a point outside its bar says anything."
    lacking = len(conversations) - sum(map(len, therapists.values()))
    yield Text("Repertoires", f"{lacking} conversation(s) name no therapist, and are left out here." * bool(lacking))
    yield Figure("repertoires", "Each therapist's personae against their clients", draw, note)
    cells = ((*row[:4], round(row[4], 1), to_range(row[5], row[6], 0)) for row in rows)
    yield Table(
        "repertoires",
        "Each therapist",
        ("Therapist", "Clients", "Conversations", "Personae", "With random labels", "95% range"),
        cells,
    )


def _to_pairs(found: Numbers, repertoires: Sequence[Repertoire], seed: int) -> Iterator[Part]:
    rows = []
    yield Text("Therapist and client together")
    for one, two in PAIRINGS:
        if len(both := found[(found[:, [one, two]] >= 0).all(axis=1)][:, [one, two]]):
            pairs, chance = (
                Counter(map(tuple, both.tolist())),
                _count_distinct(both[:, 0] * 1000 + _shuffle(both[:, 1], seed)),
            )
            labels = ((map(Repertoire.to_label, repertoires, pair), count) for pair, count in pairs.most_common(4))
            commonest = ", ".join(f"{' with '.join(pair)} ({count})" for pair, count in labels)
            rows.append(
                (
                    f"{SLOT_NAMES[one]}, {SLOT_NAMES[two]}",
                    len(both),
                    len(pairs),
                    to_range(*to_interval(chance), 0),
                    commonest,
                )
            )
    yield Table(
        "pairs",
        "Persona pairs",
        ("Characters", "Conversations", "Different pairs", "With random partners", "Commonest"),
        rows,
    )


def _to_similarities(
    conversations: Sequence[Conversation], found: Numbers, repertoires: Sequence[Repertoire], seed: int
) -> Iterator[Part]:
    alike, rows, columns = compare_repertoires(*repertoires), [], []
    for name, (one, two) in SIMILARITIES.items():
        known = (found[:, [one, two]] >= 0).all(axis=1)
        columns.append(np.where(known, alike[found[:, one], found[:, two]], np.nan))
        if known.any():
            seen, chance = (
                columns[-1][known].mean(),
                alike[found[known, one], _shuffle(found[known, two], seed)].mean(axis=1),
            )
            rows.append(
                (
                    name.capitalize(),
                    known.sum(),
                    seen,
                    chance.mean(),
                    to_p((1 + (chance >= seen - 1e-12).sum()) / (1 + _SHUFFLES)),
                )
            )
    note = (
        "The overlap of the two personae's words, from 0 to 1. p asks whether real partners are more alike than "
        "random ones."
    )
    yield Table(
        "similarity",
        "How alike their stories are",
        ("Characters", "Conversations", "Similarity", "With random partners", "p"),
        rows,
        note,
    )
    yield Table(
        "similarities",
        "",
        ("conversation", *SIMILARITIES),
        zip((each.name for each in conversations), *columns, strict=True),
    )


def _to_paths(conversations: Sequence[Conversation], found: Numbers, repertoire: Repertoire) -> Iterator[Part]:
    try:
        order = to_order(each.details["visit"] for each in conversations if "visit" in each.details)
    except InputError as error:
        yield Text("Paths across visits", f"The visits can't be put in order: {error}")
        return
    paths = {
        client: sorted(dated, key=lambda number: order[conversations[number].details["visit"]])
        for client, members in _group(conversations, "client").items()
        if len(dated := [number for number in members if "visit" in conversations[number].details]) > 1
    }
    if not paths:
        yield Text(
            "Paths across visits", 'To follow each client, give --details with the columns "client" and "visit".'
        )
        return
    selves, rows = found[:, 2], []
    for client, own in paths.items():
        labels = (repertoire.to_label(selves[number]) if selves[number] >= 0 else "(none)" for number in own)
        rows.append((client, ", ".join(conversations[number].details["visit"] for number in own), " → ".join(labels)))
    steps = [
        selves[one] == selves[two]
        for own in paths.values()
        for one, two in pairwise(own)
        if min(selves[[one, two]]) >= 0
    ]
    chance = ((np.bincount(selves[selves >= 0]) / max((selves >= 0).sum(), 1)) ** 2).sum()
    yield Text(
        "Paths across visits",
        f"A client's self keeps its persona in {np.mean(steps):.0%} of steps. Random labels would give {chance:.0%}."
        if steps
        else "",
    )
    yield Table("paths", "Each client's self", ("Client", "Visits", "Personae"), rows)


def to_dyad_parts(conversations: Sequence[Conversation], casts: Mapping[Role, Cast], seed: int) -> Iterator[Part]:
    found = _to_slots(len(conversations), casts)
    therapist, client = (casts[role].repertoire if role in casts else None for role in (Role.THERAPIST, Role.CLIENT))
    if therapist:
        yield from _to_repertoires(conversations, found, seed)
    if therapist and client:
        yield from _to_pairs(found, (therapist, client), seed)
        yield from _to_similarities(conversations, found, (therapist, client), seed)
    if client:
        yield from _to_paths(conversations, found, client)
