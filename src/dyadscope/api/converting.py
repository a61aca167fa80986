"""`convert`: any transcript to any other. It needs no model, roles or English."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dyadscope.api.batch import AnyPath, Batch, Input, to_roles
from dyadscope.api.result import Result
from dyadscope.conversation import Conversation
from dyadscope.conversation.labels import name_roles
from dyadscope.formats.source import ReadOptions


def convert(
    *files: Input,
    roles: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    tiers: Sequence[str] = (),
    rttm: AnyPath | None = None,
) -> Result:
    """Read transcripts as they are, with any codes that they hold. `Result.write` saves them in another format.

    >>> len(convert("examples/play.txt").conversations[0].speakers)
    2
    """
    chosen = to_roles(roles)
    batch = Batch(ReadOptions(columns or {}, tuple(tiers)))
    batch.load(files, rttm)
    batch.check_speakers(chosen)

    def work(conversation: Conversation) -> Conversation:
        batch.report_notices(conversation)
        return replace(conversation, speakers=name_roles(conversation.speakers, chosen))

    conversations = tuple(batch.run(work))
    return Result(conversations, failures=tuple(batch.failures), inputs=tuple(batch.inputs), options=batch.options)
