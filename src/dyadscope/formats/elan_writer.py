"""Writes ELAN files: a new one, or a copy of an ELAN input with code tiers added."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import count
from typing import Any

from lxml import etree

from dyadscope.conversation import Code, Conversation
from dyadscope.formats.credit import codes_by_line, to_credit, to_labels
from dyadscope.formats.draft import Draft
from dyadscope.formats.elan import find_speech, parse
from dyadscope.formats.source import Source
from dyadscope.formats.spans import to_tiers
from dyadscope.formats.tiers import CODE_TIER, CREDIT_TIER, NOBODY, to_tier_name

_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"
_TYPE, _ASSOCIATION = "dyadscope code", "Symbolic_Association"
_ORDER = ("TIME_ORDER", "TIER", "LINGUISTIC_TYPE", "LOCALE", "LANGUAGE", "CONSTRAINT")


def _insert(root: Any, tag: str, **attributes: str) -> Any:
    """Add an element after the last of its kind, in the order that ELAN's schema demands."""
    element = etree.Element(tag, attributes)
    element.tail = "\n    "
    list(root.iterchildren(*_ORDER[: _ORDER.index(tag) + 1]))[-1].addnext(element)
    return element


def _annotate(tier: Any, tag: str, value: str, **attributes: str) -> Any:
    annotation = etree.SubElement(etree.SubElement(tier, "ANNOTATION"), tag, attributes)
    etree.SubElement(annotation, "ANNOTATION_VALUE").text = value
    return annotation


class _CodeTiers:
    """The tiers of codes and credits under each tier of speech."""

    def __init__(self, root: Any) -> None:
        self.root = root
        self.last = root.find("HEADER/PROPERTY[@NAME='lastUsedAnnotationId']")
        if self.last is None:
            self.last = etree.SubElement(root.find("HEADER"), "PROPERTY", NAME="lastUsedAnnotationId")
        ids = [each.get("ANNOTATION_ID") for each in root.iter("ALIGNABLE_ANNOTATION", "REF_ANNOTATION")]
        self.number = max(int(re.sub(r"\D", "", id_) or 0) for id_ in [*ids, self.last.text or ""])
        self.tiers: dict[tuple[Any, str], tuple[Any, dict[str, Any]]] = {}

    def _open(self, parent: Any, pattern: str) -> tuple[Any, dict[str, Any]]:
        """Our own tier from an earlier run, or a new one under a name that is free."""
        existing = {tier.get("TIER_ID"): tier for tier in self.root.findall("TIER")}
        parent_id = parent.get("TIER_ID")
        name = pattern.format(parent_id.removeprefix(f"{NOBODY}@"))
        for n in count(2):
            tier = existing.get(name)
            if tier is None or (tier.get("LINGUISTIC_TYPE_REF") == _TYPE and tier.get("PARENT_REF") == parent_id):
                break
            name = pattern.format(f"{parent_id} {n}")
        if tier is None:
            tier = _insert(self.root, "TIER", LINGUISTIC_TYPE_REF=_TYPE, PARENT_REF=parent_id, TIER_ID=name)
            if parent.get("PARTICIPANT"):
                tier.set("PARTICIPANT", parent.get("PARTICIPANT"))
        return tier, {each.get("ANNOTATION_REF"): each for each in tier.iter("REF_ANNOTATION")}

    def add(self, parent: Any, id_: str, codes: Sequence[Code]) -> None:
        for pattern, value in ((CODE_TIER, to_labels(codes)), (CREDIT_TIER, to_credit(codes))):
            if (parent, pattern) not in self.tiers:
                self.tiers[parent, pattern] = self._open(parent, pattern)
            tier, earlier = self.tiers[parent, pattern]
            if id_ in earlier:
                earlier[id_].find("ANNOTATION_VALUE").text = value
            else:
                self.number += 1
                _annotate(tier, "REF_ANNOTATION", value, ANNOTATION_ID=f"a{self.number}", ANNOTATION_REF=id_)

    def finish(self) -> None:
        self.last.text = str(self.number)
        for tier, _ in self.tiers.values():
            etree.indent(tier, space="    ", level=1)
        if self.tiers and self.root.find(f"LINGUISTIC_TYPE[@LINGUISTIC_TYPE_ID='{_TYPE}']") is None:
            _insert(
                self.root,
                "LINGUISTIC_TYPE",
                CONSTRAINTS=_ASSOCIATION,
                LINGUISTIC_TYPE_ID=_TYPE,
                TIME_ALIGNABLE="false",
            )
        if self.tiers and self.root.find(f"CONSTRAINT[@STEREOTYPE='{_ASSOCIATION}']") is None:
            _insert(
                self.root,
                "CONSTRAINT",
                DESCRIPTION="One value for each parent annotation",
                STEREOTYPE=_ASSOCIATION,
            )


def _with_codes(root: Any, coded: Iterable[tuple[Any, str, Sequence[Code]]]) -> str:
    tiers = _CodeTiers(root)
    for parent, id_, codes in coded:
        tiers.add(parent, id_, codes)
    tiers.finish()
    xml = etree.tostring(root.getroottree(), encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{xml}\n'


def to_elan(conversation: Conversation) -> str:
    date = datetime.now().astimezone().isoformat(timespec="seconds")
    attributes = {"AUTHOR": "", "DATE": date, "FORMAT": "3.0", "VERSION": "3.0"}
    root = etree.Element("ANNOTATION_DOCUMENT", attributes | {_SCHEMA: "http://www.mpi.nl/tools/elan/EAFv3.0.xsd"})
    etree.SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    order = etree.SubElement(root, "TIME_ORDER")
    numbers = count(1)
    coded = []
    slots: list[tuple[int, str]] = []
    for speaker, spans in to_tiers(conversation, "ELAN").items():
        name = to_tier_name(speaker)
        tier = etree.SubElement(root, "TIER", LINGUISTIC_TYPE_REF="utterance", PARTICIPANT=speaker, TIER_ID=name)
        for start, end, said in spans:
            n = next(numbers)
            slots += [(start, f"ts{2 * n - 1}"), (end, f"ts{2 * n}")]
            references = {"TIME_SLOT_REF1": slots[-2][1], "TIME_SLOT_REF2": slots[-1][1]}
            _annotate(tier, "ALIGNABLE_ANNOTATION", said.text, ANNOTATION_ID=f"a{n}", **references)
            if said.code:
                coded.append((tier, f"a{n}", [said.code]))
    for ms, id_ in sorted(slots):
        etree.SubElement(order, "TIME_SLOT", TIME_SLOT_ID=id_, TIME_VALUE=str(ms))
    etree.SubElement(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="utterance", TIME_ALIGNABLE="true")
    etree.indent(root, space="    ")
    return _with_codes(root, coded)


def copy_elan(conversation: Conversation, source: Source) -> str:
    """The input, with a model's codes in new tiers. A person's codes are already there."""
    root, codes = parse(source), codes_by_line(conversation)
    speech = enumerate(find_speech(root, Draft(source)), 1)
    return _with_codes(
        root,
        [(each.tier, each.id, codes[line]) for line, each in speech if codes[line] and codes[line][0].by_model],
    )
