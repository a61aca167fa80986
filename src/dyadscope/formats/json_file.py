"""JSON files: our own, which hold a conversation whole, and Whisper's."""

import json
from dataclasses import asdict, replace
from typing import Any

from dyadscope.conversation import PERSON, Code, Conversation, Response, Role, Utterance, Word
from dyadscope.conversation.clock import to_seconds
from dyadscope.formats.draft import Draft, tidy
from dyadscope.formats.source import Source
from dyadscope.formats.table import to_records
from dyadscope.formats.whisper import read_whisper, to_ms


def utterances_to_json(conversation: Conversation) -> list[dict[str, Any]]:
    records = list(to_records(conversation))
    for said, record in zip(conversation.utterances, records, strict=True):
        del record["conversation"]
        record["response"] = said.response and asdict(said.response)
        record |= {name: value for name, value in (("about", said.about), ("marks", said.marks)) if value}
        if said.words:
            record["words"] = [
                [to_seconds(word.start_ms), to_seconds(word.end_ms), word.text, word.confidence, word.rise]
                for word in said.words
            ]
    return records


def to_json(conversation: Conversation) -> dict[str, Any]:
    return {
        "name": conversation.name,
        "speakers": [asdict(speaker) for speaker in conversation.speakers],
        "length": to_seconds(conversation.length_ms),
        "doubt": conversation.doubt,
        "notices": [str(notice) for notice in conversation.notices],
        "utterances": utterances_to_json(conversation),
    }


def _to_number(value: Any) -> float | None:
    return None if value is None else float(value)


def _to_utterance(record: dict[str, Any], line: int) -> Utterance:
    code = response = None
    if label := record.get("code"):
        code = Code(
            label=tidy(label),
            coder=tidy(record.get("coder") or PERSON),
            confidence=_to_number(record.get("confidence")),
            runner_up=tidy(record.get("runner_up") or "") or None,
        )
    if given := record.get("response"):
        response = Response(tidy(given["label"] or "") or None, tidy(given["reason"]), bool(given["by_person"]))
    words = tuple(
        Word(to_ms(start) or 0, to_ms(end) or 0, tidy(text), _to_number(confidence), _to_number(rise))
        for start, end, text, confidence, rise in record.get("words", ())
    )
    return Utterance(
        speaker=tidy(record["speaker"]),
        text=tidy(record["text"]),
        start_ms=to_ms(record.get("start")),
        end_ms=to_ms(record.get("end")),
        line=line,
        code=code,
        response=response,
        words=words,
        about=tidy(record.get("about", "")),
        marks=tuple(map(tidy, record.get("marks", ()))),
    )


def _from_json(conversation: dict[str, Any], source: Source) -> Conversation:
    """Lines are numbered afresh, since they are now this file's."""
    draft = Draft(source, tidy(conversation["name"]))
    draft.roles = {
        tidy(speaker["name"]): Role(speaker["role"]) for speaker in conversation["speakers"] if speaker["role"]
    }
    for line, record in enumerate(conversation["utterances"], 1):
        draft.add(_to_utterance(record, line))
    read = draft.finish()
    pitches = {speaker["name"]: _to_number(speaker.get("pitch_hz")) for speaker in conversation["speakers"]}
    return replace(
        read,
        speakers=tuple(replace(speaker, pitch_hz=pitches.get(speaker.name)) for speaker in read.speakers),
        length_ms=to_ms(conversation.get("length")),
        doubt=tidy(conversation.get("doubt", "")),
    )


def is_our_json(source: Source) -> bool:
    return '"conversations"' in source.text[:2000]


def read_json(source: Source) -> list[Conversation]:
    try:
        document = json.loads(source.text)
    except json.JSONDecodeError as error:
        raise source.error(f"the JSON is broken ({error.msg.lower()}). Export it again.", error.lineno) from error
    if isinstance(document, list):
        return read_whisper(document, source)
    if "segments" in document:
        return read_whisper(document["segments"], source)
    if "conversations" in document:
        return [_from_json(conversation, source) for conversation in document["conversations"]]
    raise source.error('this JSON has no "segments". dyadscope reads the JSON of Whisper and WhisperX, and its own.')
