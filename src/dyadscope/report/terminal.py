"""The view for people at a terminal. Users' text is only ever passed as `Text`, which rich does not interpret."""

from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import RenderableType
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from dyadscope.conversation import Conversation
from dyadscope.conversation.clock import to_clock
from dyadscope.methods.dpics.scheme import DOUBT, is_doubtful
from dyadscope.methods.dpics.sheet import Sheet
from dyadscope.report import document, wording

_STYLES = {"met": "bold green", "not met": "bold red", "uncertain": "bold yellow", "not scored": "bold"}


def _to_table(headings: Sequence[str], rows: Iterable[Sequence[str]], numbers: Sequence[int]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for i, heading in enumerate(headings):
        table.add_column(Text(heading), justify="right" if i in numbers else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def _to_counts(title: str, rows: Iterable[wording.CountRow], with_rates: bool) -> Table:
    width = 4 if with_rates else 3
    cells = (("  " * row.part + row.name, row.label, str(row.total), row.rate)[:width] for row in rows)
    return _to_table((title, "Code", "Count", "Per 5 min")[:width], cells, (2, 3))


def transcript_to_text(conversation: Conversation) -> str:
    """An utterance a line. A doubtful code has a "?" after it."""
    utterances = conversation.utterances
    width = max(len(speaker.name) for speaker in conversation.speakers)
    timed = any(said.start_ms is not None for said in utterances)
    coded = any(said.code for said in utterances)
    lines = []
    for said in utterances:
        time = "" if said.start_ms is None else to_clock(said.start_ms)
        label = said.code.label + "?" * is_doubtful(said.code) if said.code else ""
        cells = [f"{time:>7}" if timed else "", f"{said.speaker:<{width}}", f"{label:<5}" if coded else "", said.text]
        lines.append("  ".join(filter(None, cells)))
    return "\n".join(lines)


def to_speakers(conversation: Conversation) -> Iterator[RenderableType]:
    yield Rule(Text(conversation.name, style="bold"), align="left")
    yield Text("; ".join(map(wording.describe_speaker, conversation.speakers)) + ".")
    if samples := [line for each in conversation.speakers if (line := wording.sample_line(conversation, each))]:
        yield from (Text(f"  {line}") for line in samples)
        swap = "--swap, or " if len(conversation.speakers) > 1 else ""
        yield Text(f'If that is wrong, add {swap}for example --speaker "NAME=parent".', style="dim")
    yield ""


def report_to_view(report: document.Report) -> Iterator[RenderableType]:
    yield Rule(Text(report.title, style="bold"), align="left")
    yield from map(Text, report.summary)
    for part in report.parts:
        if isinstance(part, document.Figure) or not part.brief:
            continue
        yield ""
        yield Text(part.title, style="bold")
        if isinstance(part, document.Table):
            yield _to_table(part.header, part.to_texts(), part.numeric)
            if part.note:
                yield Text(part.note, style="dim")
        elif part.text:
            yield Text(part.text)


def to_view(sheet: Sheet, classes: int) -> Iterator[RenderableType]:
    with_rates = sheet.observation.minutes is not None
    yield Text(f"DPICS sheet for {sheet.caregiver}", style="bold")
    yield Text(wording.describe_observation(sheet))
    yield ""
    yield _to_counts("Parent", wording.to_parent_rows(sheet, classes), with_rates)
    if child := wording.to_child_rows(sheet):
        yield ""
        yield _to_counts("Child", child, with_rates)
    yield ""
    yield Text(f"Commands: {wording.describe_responses(sheet.after_commands)}.")
    yield Text(f"Information questions: {wording.describe_responses(sheet.after_questions)}.")
    yield ""
    composites = ((each.description, wording.describe_composite(each), each.note) for each in sheet.composites)
    yield _to_table(("Composite", "Value", ""), composites, (1,))
    if sheet.verdict.criteria:
        yield ""
        criteria = map(wording.describe_criterion, sheet.verdict.criteria)
        yield _to_table(("Goal", "Count", "Needs", "Reached"), criteria, (1,))
    headline, rest = wording.describe_verdict(sheet)
    yield ""
    yield Text.assemble((f"{headline}. ", _STYLES[sheet.verdict.status]), rest)
    for unit in sheet.verdict.to_check:
        yield Text(f'  {wording.describe_place(unit)}: "{unit.text}"  {wording.describe_doubt(unit)}')
    yield Text(f"Doubtful units by {sheet.caregiver} (under {DOUBT:.0%} confidence): {sheet.doubtful}.", style="dim")
    yield ""
