"""`transcribe`: recordings to transcripts. `fetch`: the models for that, for a computer with no network."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from dyadscope.api.batch import AnyPath, Batch, Input, to_roles
from dyadscope.api.hearing import Speech
from dyadscope.api.result import Result
from dyadscope.conversation import Conversation
from dyadscope.formats.source import ReadOptions
from dyadscope.models.catalogue import DEFAULT_WHISPER
from dyadscope.models.library import Library
from dyadscope.roles import assign_roles


def transcribe(
    *files: Input,
    model: str = DEFAULT_WHISPER,
    speakers: int | None = None,
    terms: Sequence[str] = (),
    text: AnyPath | None = None,
    roles: Mapping[str, str] | None = None,
    swap: bool = False,
    models: AnyPath | None = None,
    keep: AnyPath | None = None,
    progress: Callable[[str, float, float], None] | None = None,
) -> Result:
    """Write down who says what in recordings, and when. The settings are those of `Speech`.

    The first call downloads the models, and says so. The result can be given to `code`.
    """
    chosen = to_roles(roles)
    speech = Speech(model=model, speakers=speakers, terms=terms, text=text, models=models, keep=keep, progress=progress)
    batch = Batch(ReadOptions(), speech, transcripts=False)
    batch.load(files)
    batch.check_speakers(chosen)

    def work(conversation: Conversation) -> Conversation:
        conversation = assign_roles(conversation, chosen, swap=swap)
        batch.report_notices(conversation)
        return conversation

    return Result(tuple(batch.run(work)), failures=tuple(batch.failures), inputs=tuple(batch.inputs))


def fetch(out: AnyPath | None = None, *, model: str = DEFAULT_WHISPER) -> Path:
    """Download every model that dyadscope needs by default to a folder, and return it."""
    library = Library(out)
    library.get_speech(model)
    library.get_sentences()
    library.get_parser()
    return library.folder
