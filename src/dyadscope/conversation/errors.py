"""The one error that users are meant to read."""

from pathlib import Path


class InputError(ValueError):
    """A file or option can't be used. The message gives the file, the place and the remedy."""

    def __init__(self, problem: str, *, file: Path | str | None = None, line: int | None = None) -> None:
        super().__init__(problem)
        self.problem = problem
        self.file = file
        self.line = line

    def __str__(self) -> str:
        place = ", ".join(str(part) for part in (self.file, self.line and f"line {self.line}") if part)
        return f"{place}: {self.problem}" if place else self.problem
