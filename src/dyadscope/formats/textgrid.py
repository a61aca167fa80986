"""Praat TextGrids. A "line" is an interval's number in order of time."""

import re
from bisect import bisect_right
from dataclasses import replace
from typing import Any

from praatio.utilities import textgrid_io

from dyadscope.conversation import Conversation, Role, Utterance
from dyadscope.formats.credit import from_credit, to_code_cells
from dyadscope.formats.draft import Draft, tidy
from dyadscope.formats.rejoin import rejoin
from dyadscope.formats.source import Source
from dyadscope.formats.spans import to_tiers
from dyadscope.formats.speakers import split_labels
from dyadscope.formats.tiers import (
    CODE_TIER,
    CREDIT_TIER,
    TierName,
    check_chosen,
    parse_tier_name,
    report_skipped,
    to_tier_name,
)

_DECLARED = re.compile(r'intervals: size ?= ?(\d+)|^"IntervalTier"\n".*"\n.*\n.*\n(\d+)', re.M)

Interval = tuple[int, int, str]


def _to_intervals(tier: dict[str, Any]) -> list[Interval]:
    return [
        (round(float(start) * 1000), round(float(end) * 1000), tidy(label))
        for start, end, label in tier["entries"]
        if label
    ]


def _parse(source: Source, draft: Draft) -> list[tuple[str, list[Interval]]]:
    text = source.text.lstrip().replace("\N{NO-BREAK SPACE}", " ") + "\n"
    tiers: list[dict[str, Any]] = textgrid_io.parseTextgridStr(text, includeEmptyIntervals=True)["tiers"]
    check_chosen((tier["name"] for tier in tiers), draft)
    intervals = [tier for tier in tiers if tier["class"] == "IntervalTier"]
    # The library stops without a word where a file is cut short.
    if sum(len(tier["entries"]) for tier in intervals) < sum(int(a or b) for a, b in _DECLARED.findall(text)):
        raise source.error("it has fewer intervals than it says, so it was cut short. Save it again from Praat.")
    for tier in tiers:
        if tier["class"] != "IntervalTier":
            report_skipped(tier["name"], len(tier["entries"]), draft)
    return [(tier["name"], _to_intervals(tier)) for tier in intervals]


def _labels_in(intervals: list[Interval], start: int, end: int) -> str:
    """The labels of the intervals whose middle is in a span, or else of the one that holds the span's middle."""
    low, high = (bisect_right(intervals, 2 * ms, key=lambda each: each[0] + each[1]) for ms in (start - 1, end - 1))
    around = (each for each in intervals[max(low - 1, 0) : low + 1] if 2 * each[0] <= start + end < 2 * each[1])
    return " ".join(label for *_, label in intervals[low:high] or around)


def read_textgrid(source: Source) -> list[Conversation]:
    draft, chosen = Draft(source), source.options.tiers
    tiers = [(name, parse_tier_name(name), intervals) for name, intervals in _parse(source, draft)]
    draft.roles[""] = Role.OTHER
    by_name = {parsed: intervals for _, parsed, intervals in tiers if intervals}
    voices = sum(parsed.kind == "speech" for parsed in by_name)
    utterances, has_words = [], False
    for name, (speaker, kind), intervals in tiers:
        said_once = kind == "speech" or (
            kind == "words" and TierName(speaker, "speech") not in by_name and (speaker or not voices)
        )
        if not (name in chosen if chosen else said_once):
            if kind not in ("code", "credit", "speaker"):
                report_skipped(name, len(intervals), draft)
            continue
        has_words = has_words or kind == "words"
        codes = by_name.get(TierName(speaker, "code")) or by_name.get(TierName("", "code"), [])
        credits = by_name.get(TierName(speaker, "credit"), [])
        names = by_name.get(TierName("", "speaker"), [])
        texts = [text for *_, text in intervals]
        spoken = [(speaker, text) for text in texts] if speaker else split_labels(texts)
        for (start, end, _), (who, text) in zip(intervals, spoken, strict=True):
            code = from_credit(_labels_in(codes, start, end), _labels_in(credits, start, end)) if codes else None
            utterances.append(Utterance(who or _labels_in(names, start, end), text, start, end, code=code))
    for line, said in enumerate(sorted(utterances, key=lambda said: said.start_ms or 0), 1):
        draft.add(replace(said, line=line))
    return [rejoin(draft.finish()) if has_words else draft.finish()]


def to_textgrid(conversation: Conversation) -> str:
    """A tier per speaker and, where they have codes, a tier of codes and one of who gave them."""
    spans = to_tiers(conversation, "a TextGrid")
    length = max(tier[-1].end_ms for tier in spans.values()) / 1000

    def to_tier(name: str, entries: list[tuple[float, float, str]]) -> dict[str, Any]:
        return {"class": "IntervalTier", "name": name, "xmin": 0, "xmax": length, "entries": entries}

    tiers = []
    for speaker, own in spans.items():
        speech, codes, credits = [], [], []
        for start, end, said in own:
            label, credit = to_code_cells(said)
            if said.text:
                speech.append((start / 1000, end / 1000, said.text))
            if label:
                codes.append((start / 1000, end / 1000, label))
            if credit:
                credits.append((start / 1000, end / 1000, credit))
        tiers.append(to_tier(to_tier_name(speaker), speech))
        if codes:
            tiers.append(to_tier(CODE_TIER.format(speaker), codes))
        if credits:
            tiers.append(to_tier(CREDIT_TIER.format(speaker), credits))
    grid = {"xmin": 0, "xmax": length, "tiers": tiers}
    return str(textgrid_io.getTextgridAsStr(grid, "long_textgrid", True, None, None, None))
