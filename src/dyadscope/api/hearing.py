"""How recordings become conversations, for any command that takes them."""

import hashlib
import json
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from dyadscope.conversation import Conversation, InputError, Notice
from dyadscope.models.catalogue import DEFAULT_WHISPER

if TYPE_CHECKING:
    from dyadscope.speech.pipeline import Transcriber

logger = logging.getLogger("dyadscope")


def _check_speakers(speakers: int | None) -> None:
    if speakers is not None and speakers not in range(1, 11):
        raise InputError(f"--speakers is {speakers!r}. Give the number of voices, a whole number from 1 to 10.")


@dataclass(frozen=True)
class Speech:
    """Settings for recordings.

    `model` is a Whisper size, a hub name or a folder. `speakers` fixes the number of voices. `terms` are names and
    words to expect. `text` is a typed transcript, whose words are kept and timed. `models` is the folder of
    downloaded models. In the folder `keep`, each transcript is saved and reused. `progress` is told a step's name,
    how much of it is done, and how much there is.
    """

    model: str = DEFAULT_WHISPER
    speakers: int | None = None
    terms: Sequence[str] = ()
    text: str | PathLike[str] | None = None
    models: str | PathLike[str] | None = None
    keep: str | PathLike[str] | None = None
    progress: Callable[[str, float, float], None] | None = None

    def __post_init__(self) -> None:
        _check_speakers(self.speakers)

    @cached_property
    def _transcriber(self) -> "Transcriber":
        from dyadscope.models.library import Library
        from dyadscope.roles.assign import is_play
        from dyadscope.speech.pipeline import Transcriber
        from dyadscope.speech.progress import quiet

        terms = [self.terms] if isinstance(self.terms, str) else self.terms
        return Transcriber(Library(self.models), str(self.model), terms, self.progress or quiet, is_play)

    def transcribe(self, path: Path, name: str, speakers: int | None) -> Conversation:
        _check_speakers(speakers)
        return self._transcriber.transcribe(path, name, speakers)

    def _transcribe_once(self, path: Path, name: str, folder: Path) -> Conversation:
        """A kept transcript is reused only for the same recording and settings."""
        from dyadscope.formats import json_file, paths, reading, saving

        with path.open("rb") as file:
            key = [hashlib.file_digest(file, "sha256").hexdigest(), str(self.model), self.speakers, list(self.terms)]
        kept = folder / (name.replace("/", "_") + paths.KEPT_SUFFIX)
        with suppress(OSError, ValueError, KeyError, TypeError):
            document = json.loads(kept.read_bytes())
            if document["made_from"] == key:
                logger.warning("%s: using the transcript in %s.", name, kept)
                notices = tuple(map(Notice, document["conversations"][0]["notices"]))
                return replace(reading.read(kept)[0], name=name, source=path, notices=notices)
        conversation = self.transcribe(path, name, self.speakers)
        saving.save(kept, json.dumps({"made_from": key, "conversations": [json_file.to_json(conversation)]}).encode())
        logger.warning("%s: kept the transcript as %s, so that another run need not make it again.", name, kept)
        return conversation

    def hear(self, path: Path, name: str, typed: Conversation | None) -> Conversation:
        if self.keep is not None and path.is_file():
            heard = self._transcribe_once(path, name, Path(self.keep))
        else:
            heard = self.transcribe(path, name, self.speakers)
        if typed is None:
            return heard
        from dyadscope.speech.alignment import align

        return align(typed, heard)
