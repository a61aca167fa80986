"""Picks the writer and the file names for a result."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path

from dyadscope.api.result import Result
from dyadscope.api.targets import SUFFIXES, choose_format, is_folder
from dyadscope.conversation import Conversation, InputError
from dyadscope.formats import audacity, captions, chat_writer, elan_writer, observation_tools, textgrid, typed
from dyadscope.formats.delimited import to_delimited, to_file_bytes
from dyadscope.formats.excel import to_excel
from dyadscope.formats.reading import detect
from dyadscope.formats.saving import check_corrections, check_targets, save
from dyadscope.formats.source import Source
from dyadscope.formats.table import to_table
from dyadscope.learning.card import Card
from dyadscope.methods.dpics.scheme import DOUBT
from dyadscope.report import tables, wording
from dyadscope.report.html import to_html

logger = logging.getLogger("dyadscope")

_ONE_CONVERSATION: dict[str, Callable[[Conversation], str | bytes]] = {
    "elan": elan_writer.to_elan,
    "chat": chat_writer.to_chat,
    "textgrid": textgrid.to_textgrid,
    "vtt": captions.to_vtt,
    "srt": captions.to_srt,
    "text": typed.to_typed,
    "audacity": audacity.to_audacity,
    "boris": observation_tools.to_boris,
    "datavyu": observation_tools.to_datavyu,
}
_COPIES = {"elan": elan_writer.copy_elan, "chat": chat_writer.copy_chat}


def _need_card(result: Result, what: str) -> Card:
    if result.card is None or not result.sheets:
        raise InputError(f"{what} holds DPICS sheets, so it comes from `dyadscope code` with a DPICS model.")
    return result.card


def _to_method(result: Result) -> tables.Table:
    rows: tables.Table = [("item", "value"), ("dyadscope version", version("dyadscope"))]
    if card := result.card:
        dpics = f"DPICS, by the rules of its third edition; {result.classes} parent classes"
        rows += [
            ("scheme", dpics if result.sheets else "The model's own"),
            ("model", wording.describe_model(card)),
            ("trained on", card.trained_on),
            ("doubtful", f"A model's code with a confidence under {DOUBT}"),
            ("counts", "_n is a count and _rate a count per five minutes. A blank is unknown; a zero is none."),
        ]
    for conversation, sheets in result.with_sheets():
        notes = [wording.describe_speaker(speaker) for speaker in conversation.speakers if speaker.role]
        notes += [wording.describe_observation(sheet) for sheet in sheets[:1]]
        for sheet in sheets:
            goals = ", ".join(f"{each.name} {wording.describe_criterion(each)[2]}" for each in sheet.verdict.criteria)
            notes.append(f"{sheet.caregiver}: {'. '.join(wording.describe_verdict(sheet))} {goals}".strip())
        rows += [(conversation.name, note) for note in (*notes, *map(str, conversation.notices))]
    return rows


def _to_shared_files(result: Result, kind: str, path: Path) -> Iterator[tuple[Path, str | bytes]]:
    """The formats that hold every conversation in one file."""
    if kind in ("csv", "tsv"):
        yield path, to_file_bytes(to_delimited(to_table(result.conversations), "," if kind == "csv" else "\t"))
    elif kind == "json":
        yield path, result.to_json()
    elif kind == "html":
        yield path, to_html(result.by_situation(), _need_card(result, "the HTML report"), result.classes)
    elif kind == "xlsx":
        counts = tables.to_sheet_table(result.sheets) if result.sheets else tables.to_tally_table(result.conversations)
        sheets = {"utterances": to_table(result.conversations), "counts": counts, "method": _to_method(result)}
        yield path, to_excel(sheets)
    else:
        note = wording.describe_model(_need_card(result, "the summary"))
        summary, dictionary = tables.to_summary(result.by_situation(), note)
        yield path, to_delimited(summary)
        yield path.with_stem(f"{path.stem}_dictionary"), to_delimited(dictionary)


def _to_own_file(conversation: Conversation, kind: str, result: Result) -> str | bytes:
    if kind in _COPIES and conversation.source and conversation.source.is_file() and not conversation.length_ms:
        source = Source(conversation.source, conversation.name, result.options)
        if detect(source) == kind:
            if source.digest != conversation.digest:
                raise source.error("it has changed since it was read, so its codes can't be added. Code it again.")
            return _COPIES[kind](conversation, source)
    return _ONE_CONVERSATION[kind](conversation)


def to_file_names(conversations: tuple[Conversation, ...]) -> list[str]:
    """Names that stay inside the folder, and differ even where the disk ignores letter case."""
    names: dict[str, str] = {}
    for number, conversation in enumerate(conversations, 1):
        name = re.sub(r"[^\w .()-]", "_", conversation.name).strip(" .")[:120] or "conversation"
        while name.casefold() in names or re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", name, re.I):
            name = f"{name}_{number}"
        names[name.casefold()] = name
    return list(names.values())


def _report_losses(result: Result, kind: str) -> None:
    """Say what the format has no place for, and would therefore be missing if the file were coded again."""
    if kind in ("json", "html", "summary"):
        return
    for conversation in result.conversations:
        lost = []
        if conversation.doubt:
            lost.append(f'the warning "{conversation.doubt}"')
        if kind in _ONE_CONVERSATION:
            if any(said.response and said.response.by_person for said in conversation.utterances):
                lost.append("a person's responses")
            if any(speaker.basis == "user" for speaker in conversation.speakers):
                lost.append("the roles that you chose")
        if lost:
            logger.warning(
                "%s: %s has no place for %s. JSON keeps everything.", conversation.name, kind, " or ".join(lost)
            )


def to_files(
    result: Result, kind: str, path: Path, in_folder: bool
) -> tuple[list[tuple[Path, str | bytes]], list[InputError]]:
    """The files and their content, and an error for each conversation that the format can't hold."""
    failures = []
    if kind not in _ONE_CONVERSATION:
        stem = "summary" if kind == "summary" else "dyadscope"
        files = list(_to_shared_files(result, kind, path / f"{stem}{SUFFIXES[kind]}" if in_folder else path))
    elif in_folder or len(result.conversations) == 1:
        names = to_file_names(result.conversations)
        paths = [path / f"{name}{SUFFIXES[kind]}" for name in names] if in_folder else [path]
        files = []
        for each, conversation in zip(paths, result.conversations, strict=True):
            try:
                files.append((each, _to_own_file(conversation, kind, result)))
            except InputError as error:
                failures.append(error)
    else:
        raise InputError(
            f"this format holds one conversation, and there are {len(result.conversations)}. "
            f"Name a folder: --out FOLDER --to {kind}.",
            file=path,
        )
    return files, failures


def write(result: Result, target: str | os.PathLike[str], to: str | None) -> list[Path]:
    """A conversation that the format can't hold stops no other. Its error is raised at the end."""
    path = Path(target).expanduser()
    kind = choose_format(path, to)
    files, failures = to_files(result, kind, path, is_folder(path, to))
    _report_losses(result, kind)
    paths = [each for each, _ in files]
    check_targets(paths, result.inputs)
    if kind == "summary":
        # The dictionary only explains the summary's columns, so it holds nobody's corrections.
        summary, _dictionary = paths
        check_corrections([summary], result.conversations)
    else:
        check_corrections(paths, result.conversations)
    for each, content in files:
        save(each, content if isinstance(content, bytes) else content.encode())
    if failures:
        others = f" The {len(files)} other file(s) were written." if files else ""
        raise InputError("\n".join(map(str, failures)) + others)
    return paths
