"""The files that the user means, and a distinct name for each. Windows shells leave wildcards to us."""

import glob
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

from dyadscope.conversation import InputError
from dyadscope.formats.reading import to_stem

KEPT_SUFFIX = ".heard.json"
TRANSCRIPTS = frozenset(".txt .csv .tsv .xlsx .docx .vtt .srt .json .cha .eaf .textgrid .rttm .gz".split())


def _is_hidden(path: Path) -> bool:
    """Kept transcripts, dot files, and the lock files that Word and Excel keep beside an open document."""
    return path.name.endswith(KEPT_SUFFIX) or any(part.startswith((".", "~$")) and part != ".." for part in path.parts)


def expand(argument: Path, suffixes: Container[str]) -> tuple[list[Path], list[Path]]:
    """The files that one file, folder or wildcard stands for, and the files in folders that were passed over."""
    argument = argument.expanduser()
    matches = [argument]
    if not argument.exists() and any(sign in str(argument) for sign in "*?["):
        found = glob.glob(str(argument), recursive=True)  # noqa: PTH207 (Path.glob takes no absolute pattern)
        matches = sorted(path for path in map(Path, found) if not path.name.startswith("~$"))
    files: list[Path] = []
    passed_over: list[Path] = []
    for match in matches:
        if not match.is_dir():
            files.append(match)
            continue
        for path in sorted(match.rglob("*")):
            if path.is_file() and not _is_hidden(path.relative_to(match)):
                (files if path.suffix.lower() in suffixes else passed_over).append(path)
    if not files:
        raise InputError("no file of the right kind matches this. Check the folder or the wildcard.", file=argument)
    return files, passed_over


def _candidates(path: Path) -> Iterator[str]:
    parts = path.resolve().parent.parts[1:]
    for depth in range(len(parts) + 1):
        yield "/".join([*parts[len(parts) - depth :], to_stem(path)])


def to_names(paths: Iterable[Path]) -> dict[Path, str]:
    """Each file's stem, with as much of its folder as tells it from the others. Twins keep their suffix."""
    candidates = {path: list(_candidates(path)) for path in paths}
    folders = {names[-1]: names for names in candidates.values()}
    uses = Counter(name.casefold() for names in folders.values() for name in names)
    twins = Counter(names[-1] for names in candidates.values())
    chosen = {}
    for path, names in candidates.items():
        shortest = next((name for name in names if uses[name.casefold()] == 1), names[-1])
        suffix = path.name.removeprefix(to_stem(path)) if twins[names[-1]] > 1 else ""
        chosen[path] = shortest + suffix
    return chosen
