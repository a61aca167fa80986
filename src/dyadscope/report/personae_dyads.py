"""Personae across therapists and clients: repertoires, pairs, similar stories and paths, each beside chance."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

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
_CLIENT_SELF = SLOT_NAMES.index("client's I")


class _Therapist(NamedTuple):
    """`by_chance` is the mean number of personae with random labels, and `low` to `high` its 95% range."""

    name: str
    clients: int
    conversations: int
    personae: int
    by_chance: float
    low: float
    high: float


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
    names: dict[str, str] = {}
    members = defaultdict(list)
    for number, each in enumerate(conversations):
        if name := each.details.get(column):
            members[names.setdefault(to_key(name), name)].append(number)
    return members


def _to_repertoires(conversations: Sequence[Conversation], found: Numbers, seed: int) -> Iterator[Part]:
    therapists = _group(conversations, "therapist")
    numbers, slots = np.nonzero(found[:, :2] >= 0)  # The therapist's two slots.
    personae = found[numbers, slots]
    shuffled = np.empty((_SHUFFLES, len(personae)), int)
    for slot in (0, 1):
        shuffled[:, slots == slot] = _shuffle(personae[slots == slot], seed + slot)
    rows = []
    for name, members in therapists.items():
        own = np.isin(numbers, members)
        if not own.any():
            continue
        sessions = [conversations[number] for number in members]
        clients = {to_key(each.details.get("client", each.name)) for each in sessions}
        used = int(_count_distinct(personae[own]))
        chance = _count_distinct(shuffled[:, own])
        low, high = np.percentile(chance, [2.5, 97.5])
        rows.append(_Therapist(name, len(clients), len(sessions), used, chance.mean(), low, high))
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
        axes.locator_params(axis="y", integer=True)
        axes.legend()

    note = "More clients give more personae even with random labels, so only a point outside its bar says anything."
    lacking = len(conversations) - sum(map(len, therapists.values()))
    left_out = f"{lacking} conversation(s) name no therapist, and are left out here." if lacking else ""
    yield Text("Repertoires", left_out)
    yield Figure("repertoires", "Each therapist's personae against their clients", draw, note)
    cells = (
        (
            row.name,
            row.clients,
            row.conversations,
            row.personae,
            round(row.by_chance, 1),
            to_range(row.low, row.high, 0),
        )
        for row in rows
    )
    header = ("Therapist", "Clients", "Conversations", "Personae", "With random labels", "95% range")
    yield Table("repertoires", "Each therapist", header, cells)


def _to_pairs(found: Numbers, repertoires: Sequence[Repertoire], seed: int) -> Iterator[Part]:
    rows = []
    yield Text("Therapist and client together")
    for one, two in PAIRINGS:
        both = found[:, [one, two]]
        both = both[(both >= 0).all(axis=1)]
        if not len(both):
            continue
        pairs = Counter(map(tuple, both.tolist()))
        chance = _count_distinct(both[:, 0] * 1000 + _shuffle(both[:, 1], seed))  # Each pair as one number.
        labels = ((map(Repertoire.to_label, repertoires, pair), count) for pair, count in pairs.most_common(4))
        commonest = ", ".join(f"{' with '.join(pair)} ({count})" for pair, count in labels)
        characters = f"{SLOT_NAMES[one]}, {SLOT_NAMES[two]}"
        rows.append((characters, len(both), len(pairs), to_range(*to_interval(chance), 0), commonest))
    header = ("Characters", "Conversations", "Different pairs", "With random partners", "Commonest")
    yield Table("pairs", "Persona pairs", header, rows)


def _to_similarities(
    conversations: Sequence[Conversation], found: Numbers, repertoires: Sequence[Repertoire], seed: int
) -> Iterator[Part]:
    alike = compare_repertoires(*repertoires)
    rows, columns = [], []
    for name, (one, two) in SIMILARITIES.items():
        known = (found[:, [one, two]] >= 0).all(axis=1)
        columns.append(np.where(known, alike[found[:, one], found[:, two]], np.nan))
        if known.any():
            seen = columns[-1][known].mean()
            chance = alike[found[known, one], _shuffle(found[known, two], seed)].mean(axis=1)
            p = (1 + (chance >= seen - 1e-12).sum()) / (1 + _SHUFFLES)
            rows.append((name.capitalize(), known.sum(), seen, chance.mean(), to_p(p)))
    note = (
        "The overlap of the two personae's words, from 0 to 1. "
        "p asks whether real partners are more alike than random ones."
    )
    header = ("Characters", "Conversations", "Similarity", "With random partners", "p")
    yield Table("similarity", "How alike their stories are", header, rows, note)
    by_conversation = zip((each.name for each in conversations), *columns, strict=True)
    yield Table("similarities", "", ("conversation", *SIMILARITIES), by_conversation)


def _to_paths(conversations: Sequence[Conversation], found: Numbers, repertoire: Repertoire) -> Iterator[Part]:
    try:
        order = to_order(each.details["visit"] for each in conversations if "visit" in each.details)
    except InputError as error:
        yield Text("Paths across visits", f"The visits can't be put in order: {error}")
        return
    paths = {}
    for client, members in _group(conversations, "client").items():
        dated = [number for number in members if "visit" in conversations[number].details]
        if len(dated) > 1:
            paths[client] = sorted(dated, key=lambda number: order[conversations[number].details["visit"]])
    if not paths:
        yield Text(
            "Paths across visits", 'To follow each client, give --details with the columns "client" and "visit".'
        )
        return
    selves = found[:, _CLIENT_SELF]
    rows = []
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
    kept = ""
    if steps:
        share = np.mean(steps)
        kept = f"A client's self keeps its persona in {share:.0%} of steps. Random labels would give {chance:.0%}."
    yield Text("Paths across visits", kept)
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
