"""The formats that can be written, and the presets. The command line checks these before it starts any work."""

from pathlib import Path

from dyadscope.conversation import InputError

# Where two formats share a suffix, the first is the one that the suffix means.
SUFFIXES = {
    "csv": ".csv",
    "tsv": ".tsv",
    "json": ".json",
    "html": ".html",
    "xlsx": ".xlsx",
    "elan": ".eaf",
    "chat": ".cha",
    "textgrid": ".TextGrid",
    "vtt": ".vtt",
    "srt": ".srt",
    "text": ".txt",
    "audacity": ".txt",
    "boris": ".xlsx",
    "datavyu": ".csv",
    "summary": ".csv",
}
TABLES = ("emotion", "personae", "ratings", "visits", "details", "history")
PRESETS = ("lin2023", "mirheidari2022", "martinez2019")


def is_folder(path: Path, to: str | None) -> bool:
    return path.is_dir() or (not path.suffix and to is not None)


def choose_format(path: Path, to: str | None) -> str:
    wanted = (to or path.suffix).lower().lstrip(".")
    kind = wanted if wanted in SUFFIXES else next((k for k, end in SUFFIXES.items() if end[1:].lower() == wanted), None)
    if kind is None:
        suffixes = " ".join(dict.fromkeys(SUFFIXES.values()))
        remedy = f"End the name in one of {suffixes}, or add --to with one of: {', '.join(SUFFIXES)}."
        raise InputError(f"the format to write is unknown. {remedy}", file=path)
    return kind
