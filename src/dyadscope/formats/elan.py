"""Reads ELAN files. A "line" is an annotation's number in order of time.

This reads the XML with lxml, as the writer must: pympi drops attributes that a copy has to keep, and
refuses files that ELAN opens.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from lxml import etree

from dyadscope.conversation import Conversation, Role, Utterance
from dyadscope.formats.credit import from_credit
from dyadscope.formats.draft import Draft, tidy
from dyadscope.formats.rejoin import rejoin
from dyadscope.formats.source import Source
from dyadscope.formats.speakers import split_labels
from dyadscope.formats.tiers import check_chosen, parse_tier_name, report_skipped


class Annotation(NamedTuple):
    """An annotation that holds speech. `tier` is its tier's element."""

    start_ms: int | None
    end_ms: int | None
    id: str
    tier: Any
    text: str


def parse(source: Source) -> Any:
    if "<!DOCTYPE" in source.text or "<!ENTITY" in source.text:
        raise source.error("it declares XML entities, which ELAN never does and which can expand without limit.")
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True)
    try:
        return etree.fromstring(source.text.lstrip().encode(), parser)
    except etree.XMLSyntaxError as error:
        raise source.error("the XML is broken here. Save the file again from ELAN.", error.lineno) from error


def _to_values(tier: Any) -> Iterator[tuple[Any, str]]:
    for value in tier.iter("ANNOTATION_VALUE"):
        yield value.getparent(), tidy(value.text or "")


def _choose_tiers(root: Any, draft: Draft) -> list[Any]:
    """The top tiers that hold speech, or the user's choice. An empty top tier stands for the text beneath it."""
    tiers = root.findall("TIER")
    check_chosen((tier.get("TIER_ID") for tier in tiers), draft)
    if chosen := draft.source.options.tiers:
        return [tier for tier in tiers if tier.get("TIER_ID") in chosen]
    spoken = [tier for tier in tiers if parse_tier_name(tier.get("TIER_ID")).kind in ("speech", "words")]
    filled = [tier for tier in spoken if any(text for _, text in _to_values(tier))]
    names = {tier.get("TIER_ID") for tier in filled}
    tops = {tier.get("TIER_ID") for tier in spoken if not tier.get("PARENT_REF")}
    # In a ref@Ana tier the labels are only numbers for the lines.
    hollow = {name for name in tops if name not in names or name.lower().partition("@")[0] == "ref"}
    chosen_tiers = [tier for tier in filled if tier.get("TIER_ID") in tops - hollow]
    for name in sorted(hollow):
        chosen_tiers += [tier for tier in filled if tier.get("PARENT_REF") == name][:1]
    return chosen_tiers


def _find_ancestor(id_: str, parents: dict[str, str], wanted: Any) -> str | None:
    for _ in range(20):
        if id_ in wanted:
            return id_
        id_ = parents.get(id_, "")
    return None


def _to_parents(root: Any) -> dict[str, str]:
    return {each.get("ANNOTATION_ID"): each.get("ANNOTATION_REF") for each in root.iter("REF_ANNOTATION")}


def find_speech(root: Any, draft: Draft) -> list[Annotation]:
    slots = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in root.iter("TIME_SLOT")}
    aligned = {each.get("ANNOTATION_ID"): each for each in root.iter("ALIGNABLE_ANNOTATION")}
    parents = _to_parents(root)
    found = []
    for tier in _choose_tiers(root, draft):
        last = 0
        for element, text in _to_values(tier):
            anchor = aligned[_find_ancestor(element.get("ANNOTATION_ID"), parents, aligned)]
            start, end = (slots[anchor.get(side)] for side in ("TIME_SLOT_REF1", "TIME_SLOT_REF2"))
            annotation = Annotation(start and int(start), end and int(end), element.get("ANNOTATION_ID"), tier, text)
            last = last if annotation.start_ms is None else annotation.start_ms
            found.append((last, annotation))
    return [annotation for _, annotation in sorted(found, key=lambda pair: pair[0])]


def _name_speakers(tiers: set[Any]) -> dict[Any, str]:
    """A tier's participant or, where that is missing or shared by two tiers, its name."""
    given = [tier.get("PARTICIPANT") for tier in tiers]
    return {
        tier: tidy(tier.get("PARTICIPANT"))
        if tier.get("PARTICIPANT") and given.count(tier.get("PARTICIPANT")) == 1
        else parse_tier_name(tier.get("TIER_ID")).speaker or tidy(tier.get("PARTICIPANT") or "")
        for tier in tiers
    }


def _find_codes(root: Any, speech: list[Annotation], draft: Draft) -> dict[str, dict[str, tuple[str, str]]]:
    """For "code" and "credit": each speech annotation's value, and the annotator of its tier."""
    parents = _to_parents(root)
    by_id = {each.id: each for each in speech}
    speech_tiers = {each.tier for each in speech}
    slots = {slot.get("TIME_SLOT_ID"): int(slot.get("TIME_VALUE", -1)) for slot in root.iter("TIME_SLOT")}
    timelines = defaultdict(list)
    for each in speech:
        timelines[each.tier.get("TIER_ID")].append(each)
    found: dict[str, dict[str, tuple[str, str]]] = {"code": {}, "credit": {}}
    for tier in root.findall("TIER"):
        if tier in speech_tiers:
            continue
        kind = parse_tier_name(tier.get("TIER_ID")).kind
        unused = 0
        timeline = timelines.get(tier.get("PARENT_REF"), speech)
        own: dict[str, list[str]] = defaultdict(list)
        for element, text in _to_values(tier):
            owner = _find_ancestor(element.get("ANNOTATION_ID"), parents, by_id) if kind in found else None
            if kind in found and element.get("TIME_SLOT_REF1"):
                middle = (slots[element.get("TIME_SLOT_REF1")] + slots[element.get("TIME_SLOT_REF2")]) // 2
                owner = _find_at(middle, timeline)
            if text and owner:
                own[owner].append(text)
            elif text:
                unused += 1
        for owner, texts in own.items():  # A later tier wins, as ours does over another scheme's.
            found[kind][owner] = " ".join(texts), tidy(tier.get("ANNOTATOR", ""))
        report_skipped(tier.get("TIER_ID"), unused, draft)
    return found


def _find_at(ms: int, timeline: list[Annotation]) -> str | None:
    after = bisect_right(timeline, ms, key=lambda each: each.start_ms or 0)
    return next((each.id for each in reversed(timeline[max(after - 3, 0) : after]) if ms <= (each.end_ms or 0)), None)


def read_elan(source: Source) -> list[Conversation]:
    draft, root = Draft(source), parse(source)
    draft.roles[""] = Role.OTHER
    speech = find_speech(root, draft)
    speakers = _name_speakers({each.tier for each in speech})
    found = _find_codes(root, speech, draft)
    if any(speakers.values()):
        spoken = [(speakers[each.tier], each.text) for each in speech]
    else:
        spoken = split_labels(each.text for each in speech)
    for line, (each, (speaker, text)) in enumerate(zip(speech, spoken, strict=True), 1):
        labels, annotator = found["code"].get(each.id, ("", ""))
        code = from_credit(labels, found["credit"].get(each.id, ("", ""))[0], annotator)
        draft.add(Utterance(speaker, text, each.start_ms, each.end_ms, line, code))
    single_words = any(parse_tier_name(tier.get("TIER_ID")).kind == "words" for tier in speakers)
    return [rejoin(draft.finish()) if single_words else draft.finish()]
