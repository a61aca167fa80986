"""Finds out what kind of file a source is, from its content, and reads it."""

import os
import re
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from dyadscope.conversation import Conversation
from dyadscope.formats import audacity, captions, rttm
from dyadscope.formats.delimited import find_delimiter
from dyadscope.formats.json_file import is_our_json
from dyadscope.formats.rejoin import rejoin
from dyadscope.formats.source import ReadOptions, Source, explain_errors

# The module of each kind's reader. Each is imported when needed, since some of their libraries load slowly.
READERS = {
    "audacity": ("audacity", "Audacity labels"),
    "captions": ("captions", "WebVTT or SRT"),
    "chat": ("chat", "CHAT"),
    "delimited": ("delimited", "a table"),
    "elan": ("elan", "an ELAN file"),
    "excel": ("excel", "an Excel workbook"),
    "json": ("json_file", "Whisper's JSON or our own"),
    "rttm": ("rttm", "RTTM"),
    "textgrid": ("textgrid", "a TextGrid"),
    "typed": ("typed", "typed text"),
    "word": ("word", "a Word document"),
}
_SIGNS = {
    "elan": re.compile(r"\A\s*<(?s:.*)<ANNOTATION_DOCUMENT|\A\s*<ANNOTATION_DOCUMENT"),
    "textgrid": re.compile(r'\A\s*File type = "ooTextFile'),
    "json": re.compile(r'\A\s*(?:\{\s*["}]|\[\s*\{\s*")'),
    "chat": re.compile(r"^(?:@(?:UTF8|Begin|Participants)\b|\*[A-Z\d]{1,7}:(?!\*))", re.M),
    "captions": re.compile(rf"\A\s*WEBVTT|{captions.TIMING.pattern}", re.M),
    "rttm": rttm.TURN,
}
_UNREAD = re.compile(r"\s*(?:%PDF|\{\\rtf|<\?xml|<!doctype html|<html|#4\n)", re.I)
RECORDINGS = frozenset(
    ".wav .mp3 .m4a .aac .flac .ogg .oga .opus .wma .aif .aiff .mp4 .m4v .mov .webm .mkv .avi".split()
)
_SOUND = re.compile(rb"RIFF....WAVE|ID3[\x02-\x04]|fLaC|OggS|....ftyp|\x1aE\xdf\xa3", re.S)


def is_recording(path: Path) -> bool:
    """By its suffix or, if that is wrong, by its first bytes."""
    if path.suffix.lower() in RECORDINGS or not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return path.suffix.lower() in RECORDINGS
    with suppress(OSError), path.open("rb") as file:
        return bool(_SOUND.match(file.read(12)))
    return False


def detect(source: Source) -> str:
    if source.is_archive:
        names = source.archive.namelist()
        if "xl/workbook.xml" in names:
            return "excel"
        if any(name.startswith("word/document") for name in names):
            return "word"
        raise source.error("this zipped file is not a .docx or .xlsx. Unzip it, or save it as one of those.")
    top = source.text[:20_000]
    if not source.text.strip():
        raise source.error("the file is empty.")
    if kind := next((kind for kind, sign in _SIGNS.items() if sign.search(top)), None):
        return kind
    if _UNREAD.match(top):
        raise source.error("dyadscope can't read this kind of file. Save it as plain text, Word (.docx) or CSV.")
    if found := find_delimiter(source):
        _, header = found
        if len(header.places) > 1 and ("text" in header.places or ":" not in "".join(header.cells)):
            return "delimited"
    if audacity.LABEL.search("\n".join(top.strip().split("\n")[:5])):
        return "audacity"
    return "delimited" if {".csv", ".tsv"} & {suffix.lower() for suffix in source.path.suffixes[-2:]} else "typed"


def read(
    path: Path,
    *,
    name: str | None = None,
    options: ReadOptions | None = None,
    turns: Path | None = None,
    by_name: bool = False,
) -> list[Conversation]:
    """Read the conversations in a file. `turns` is an RTTM file that gives their speakers: if `by_name`, only
    to the conversation that it names."""
    with explain_errors(path, "a transcript"):
        source = Source(path, name or to_stem(path), options or ReadOptions())
        kind = detect(source)
    module, description = READERS[kind]
    with explain_errors(path, description):
        conversations: list[Conversation] = getattr(import_module(f"{__package__}.{module}"), f"read_{kind}")(source)
    if not any(conversation.utterances for conversation in conversations):
        notices = [str(notice) for conversation in conversations for notice in conversation.notices]
        raise source.error(" ".join(["no speech was found in it.", *(f"{notice}." for notice in notices[:3])]))
    conversations = [conversation for conversation in conversations if conversation.utterances]
    if turns:
        recordings = read(turns)
        conversations = [
            rttm.give_speakers(conversation, recordings, by_name=by_name or len(conversations) > 1)
            for conversation in conversations
        ]
    in_pieces = kind == "captions" or (kind == "json" and not is_our_json(source))
    return [rejoin(conversation) for conversation in conversations] if in_pieces else conversations


def to_stem(path: Path) -> str:
    return path.with_suffix("").stem if path.suffix.lower() == ".gz" else path.stem
