"""Start and end times for every utterance, as the timeline formats need them."""

import logging
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from dyadscope.conversation import Conversation, InputError, Utterance
from dyadscope.conversation.clock import place

logger = logging.getLogger(__name__)

_MS_PER_CHARACTER = 80


class Span(NamedTuple):
    start_ms: int
    end_ms: int
    said: Utterance


def _estimate(conversation: Conversation, starts: list[int]) -> Iterator[Span]:
    """Lines with no end, and one start between them, share the time until the next by their length."""
    pairs = zip(starts, conversation.utterances, strict=True)
    runs = [(start, [said for _, said in run]) for start, run in groupby(pairs, key=lambda pair: pair[0])]
    for i, (start, run) in enumerate(runs):
        natural = sum(len(said.text) + 1 for said in run) * _MS_PER_CHARACTER
        room = runs[i + 1][0] - start if i + 1 < len(runs) else 0
        pace = (min(room / natural, 1) if room > 0 else 1) * _MS_PER_CHARACTER
        at = start
        for said in run:
            if said.start_ms is not None and said.end_ms is not None:
                yield Span(said.start_ms, max(said.end_ms, said.start_ms + 1), said)
            else:
                end = at + max(int((len(said.text) + 1) * pace), 1)
                yield Span(at, end, said)
                at = end


def to_spans(conversation: Conversation, kind: str) -> list[Span]:
    """Estimate the times that are missing, and say so. With no times at all, there is nothing to write."""
    starts = place(conversation.utterances)
    if starts is None:
        problem = f"it has no times, and {kind} needs them. Write CSV, XLSX or CHAT."
        raise InputError(problem, file=conversation.source)
    if missing := sum(said.start_ms is None or said.end_ms is None for said in conversation.utterances):
        logger.warning("%s: %d line(s) lack a start or an end, so %s has estimates.", conversation.name, missing, kind)
    return sorted(_estimate(conversation, starts), key=lambda span: span.start_ms)


def to_tiers(conversation: Conversation, kind: str) -> dict[str, list[Span]]:
    """Each speaker's spans. A tier can't overlap itself, so an earlier span ends where the next one starts."""
    tiers: dict[str, list[Span]] = {speaker.name: [] for speaker in conversation.speakers}
    moved = 0
    for span in to_spans(conversation, kind):
        tier = tiers[span.said.speaker]
        if tier and span.start_ms < tier[-1].end_ms:
            edge = max(span.start_ms, tier[-1].start_ms + 1)
            tier[-1] = tier[-1]._replace(end_ms=edge)
            span = span._replace(start_ms=edge, end_ms=max(span.end_ms, edge + 1))
            moved += span.said.end_ms is not None
        tier.append(span)
    if moved:
        logger.warning(
            "%s: %d line(s) overlap their own speaker, and were shortened for %s.",
            conversation.name,
            moved,
            kind,
        )
    return tiers
