"""Expressed emotion as a report: twins side by side, and the sentences behind each figure."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from dyadscope.conversation import Utterance
from dyadscope.conversation.clock import to_clock, to_seconds
from dyadscope.features.prosody import Voice
from dyadscope.methods.emotion.measures import Measures, Rating
from dyadscope.methods.emotion.samples import Sample
from dyadscope.methods.emotion.scheme import CODES, INVOLVED, LIMITS, NEGATIVE, POSITIVE
from dyadscope.methods.emotion.tags import has_rough_times, to_tags
from dyadscope.report.document import Part, Table, Text

_MEASURE_COLUMNS = (
    "warmth negativity positive_comments negative_comments warmth_low warmth_high negativity_low negativity_high "
    "warmth_class magana_initial_statement magana_relationship magana_criticisms magana_dissatisfactions "
    "magana_criticism magana_over_involvement magana_overall"
).split()
_SENTENCE_COLUMNS = (
    "conversation",
    "speaker",
    "start",
    "end",
    "text",
    "code",
    "confidence",
    "runner_up",
    "coder",
    "child",
)
EVIDENCE = {
    "Positive comments": POSITIVE,
    "Negative comments": NEGATIVE,
    "Sympathy and worry, which add to warmth but are not comments": ("CARE",),
    "Signs of over-involvement": INVOLVED,
}


class Finding(NamedTuple):
    """With no `measures`, the sample was too short, as `problem` says."""

    sample: Sample
    measures: Measures | None
    voice: Voice | None = None
    problem: str = ""

    @property
    def seconds(self) -> int | None:
        if has_rough_times(self.sample.conversation):
            return None
        return round(sum(end - start for start, end in self.sample.spans) / 1000) or None


def _to_measure_cells(own: Measures) -> dict[str, Any]:
    return {
        "warmth": own.warmth.value,
        "negativity": own.negativity.value,
        "positive_comments": own.positive_comments,
        "negative_comments": own.negative_comments,
        "warmth_low": own.warmth.low,
        "warmth_high": own.warmth.high,
        "negativity_low": own.negativity.low,
        "negativity_high": own.negativity.high,
        "warmth_class": own.warmth_class,
        "magana_initial_statement": own.magana.initial_statement,
        "magana_relationship": own.magana.relationship,
        "magana_criticisms": own.counts["CRIT"],
        "magana_dissatisfactions": own.counts["DIS"],
        "magana_criticism": own.magana.criticism,
        "magana_over_involvement": own.magana.over_involvement,
        "magana_overall": own.magana.overall,
    }


def _to_record(finding: Finding) -> dict[str, Any]:
    sample, own, voice, problem = finding
    notes = [problem.capitalize(), sample.conversation.doubt, f"{LIMITS}; {sample.words} words"]
    if by_person := sum(bool(said.code and not said.code.by_model) for said in sample.sentences):
        notes.append(f"{by_person} sentence(s) were coded by a person")
    return {
        "conversation": sample.conversation.name,
        "child": sample.child,
        **(_to_measure_cells(own) if own else dict.fromkeys(_MEASURE_COLUMNS)),
        "words": sample.words,
        "seconds": finding.seconds,
        **(voice._asdict() if voice else dict.fromkeys(Voice._fields)),
        "note": ". ".join(filter(None, notes)),
    }


def to_table(findings: Sequence[Finding]) -> Table:
    """A `family` or `visit` from the details comes last, for models that group by it."""
    records = []
    for finding in findings:
        details = finding.sample.conversation.details
        records.append(_to_record(finding) | {name: details[name] for name in ("family", "visit") if name in details})
    return Table.from_records("emotion", records)


def _describe(rating: Rating) -> str:
    return f"{rating.value:.1f} ({rating.low:.1f}-{rating.high:.1f})"


def to_column(finding: Finding) -> dict[str, str]:
    sample, own, voice, problem = finding
    cells = {"Speech": f"{sample.words} words" + (f" in {to_clock(1000 * finding.seconds)}" if finding.seconds else "")}
    if own is None:
        return cells | {"Not rated": problem}
    cells |= {
        "Warmth, 0 to 5": _describe(own.warmth),
        "Warmth class": own.warmth_class,
        "Negativity, 0 to 5": _describe(own.negativity),
        "Positive comments": str(own.positive_comments),
        "Negative comments": str(own.negative_comments),
        "Magana: initial statement": own.magana.initial_statement,
        "Magana: relationship": own.magana.relationship,
        "Magana: criticism": (
            f"{own.magana.criticism} ({own.counts['CRIT']} critical, {own.counts['DIS']} dissatisfied)"
        ),
        "Magana: over-involvement": own.magana.over_involvement,
        "Magana: overall": own.magana.overall,
    }
    names = {"Pitch": "Hz", "Pitch range": "semitones", "Loudness": "dB", "Pace": "words a minute"}
    return cells | {
        name: f"{value:g} {unit}" for (name, unit), value in zip(names.items(), voice or (), strict=False) if value
    }


def _to_row(said: Utterance) -> tuple[Any, ...]:
    code = said.code
    place = f"line {said.line}" if said.start_ms is None else to_clock(said.start_ms)
    sure = code and (f"{min(code.confidence or 0, 0.99):.0%}" if code.by_model else f"by {code.coder}")
    return place, said.text, code and CODES[code.label], sure


def _to_evidence(finding: Finding, name: str) -> Iterator[Table]:
    sample, header = finding.sample, ("Where", "Sentence", "Code", "Confidence")
    first = finding.measures and finding.measures.magana.first
    kinds = {
        title: [said for said in sample.sentences if said.code and said.code.label in labels]
        for title, labels in EVIDENCE.items()
    }
    for title, sentences in {"Initial statement": [first] if first else [], **kinds}.items():
        if sentences:
            yield Table("", f"{name}: {title[0].lower()}{title[1:]}", header, map(_to_row, sentences))


def _to_overview_row(finding: Finding) -> tuple[Any, ...]:
    sample, own = finding.sample, finding.measures
    cells: list[Any] = [None] * 4
    if own:
        ratings = _describe(own.warmth), _describe(own.negativity)
        cells = [*ratings, f"+{own.positive_comments} -{own.negative_comments}", own.magana.overall]
    return sample.conversation.name, sample.child, *cells, sample.words


def to_parts(findings: Sequence[Finding]) -> Iterator[Part]:
    interviews = [list(own) for _, own in groupby(findings, key=lambda each: each.sample.conversation.name)]
    if len(interviews) > 1:
        header = ("Conversation", "Child", "Warmth", "Negativity", "Comments", "Magana", "Words")
        key = "Brackets are 90% intervals. Comments are positive (+) and negative (-)."
        yield Table("", "Every child", header, map(_to_overview_row, findings), key, brief=True)
    note = (
        "Brackets are 90% intervals, measured on invented samples. The first five follow Caspi et al. (2004). "
        "The rules of Magana et al. (1986) are from memory, not from their manual."
    )
    if any(each.voice for each in findings):
        note += " The voice is shown, but not used in any rating."
    for twins in interviews:
        columns = [to_column(each) for each in twins]
        names = [each.sample.child or "The child" for each in twins]
        measures = dict.fromkeys(name for column in columns for name in column)
        yield Text(twins[0].sample.conversation.name)
        rows = [(name, *(column.get(name) for column in columns)) for name in measures]
        yield Table("", "Ratings", ("Measure", *names), rows, note, brief=len(interviews) == 1)
        for finding, name in zip(twins, names, strict=True):
            yield from _to_evidence(finding, name)
    yield Table("sentences", "", _SENTENCE_COLUMNS, (row for twins in interviews for row in _to_sentences(twins)))


def _to_sentences(twins: Sequence[Finding]) -> Iterator[tuple[Any, ...]]:
    """With a tag for each speaker, so that the table can be corrected and read back."""
    coded = {place: each.sample.conversation.utterances[place] for each in twins for place in each.sample.places}
    conversation, names = twins[0].sample.conversation, twins[0].sample.names
    for place, (tag, said) in enumerate(zip(to_tags(conversation), conversation.utterances, strict=True)):
        code = coded.get(place, said).code
        cells = (code.label, code.confidence, code.runner_up, code.coder) if code else [None] * 4
        if tag:
            times = to_seconds(said.start_ms), to_seconds(said.end_ms)
            yield conversation.name, tag, *times, said.text, *cells, ", ".join(names)
