"""`emotion`: warmth, negativity and the rest for each child, with no training."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from dyadscope.api.batch import AnyPath, Input
from dyadscope.api.corpus import Corpus, Reader
from dyadscope.api.hearing import Speech
from dyadscope.api.interviews import load_emotion_model, read_interviews
from dyadscope.api.writing import to_file_names
from dyadscope.conversation import InputError
from dyadscope.features.prosody import describe_voice
from dyadscope.methods.emotion.measures import measure
from dyadscope.methods.emotion.samples import Sample
from dyadscope.methods.emotion.scheme import LIMITS, Rules
from dyadscope.methods.emotion.tags import to_labels
from dyadscope.report.document import Report
from dyadscope.report.emotion import Finding, to_parts, to_table
from dyadscope.speech.audio import decode
from dyadscope.speech.progress import Progress, quiet


def find_emotion(
    samples: Sequence[Sample], rules: Rules, corpus: Corpus, progress: Progress = quiet
) -> Iterator[Finding]:
    scales = load_emotion_model().card.settings["scales"]
    for path, own in groupby(samples, key=lambda sample: sample.recording):
        try:
            recording = decode(path, progress) if path else None
        except InputError as error:
            corpus.note(f"The voice is not shown. {error}")
            recording = None
        for sample in own:
            voice = None
            if recording:
                voice = describe_voice([recording.cut(span) for span in sample.spans], sample.words, recording.gain)
            if problem := rules.find_problem(sample.words):
                corpus.note(f"{': '.join(filter(None, (sample.conversation.name, sample.child)))} is {problem}.")
            yield Finding(sample, None if problem else measure(sample, scales, rules), voice, problem)


def emotion(
    *files: Input,
    children: Sequence[str] = (),
    details: AnyPath | None = None,
    tags: AnyPath | None = None,
    rules: Mapping[str, float | str] | None = None,
    roles: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    speech: Speech | None = None,
    progress: Progress = quiet,
) -> Report:
    """Rate five-minute speech samples: recordings, transcripts, or both under one name.

    An interview about twins is split by its `tags`, or else by the names of the `children`, the elder first. A sample
    that is too short gets blanks and a note. See docs/emotion.md.
    """
    chosen = Rules.from_mapping(rules or {})
    interviews = read_interviews(files, Reader(details, roles, columns, speech), tags)
    samples = interviews.to_samples(children, with_both=bool(chosen.both))
    corpus = interviews.corpus
    findings = list(find_emotion(samples, chosen, corpus, progress))
    split = tuple(
        each.conversation for each in samples if each.number == 1 and each.conversation.name not in interviews.tagged
    )
    labels = {f"{name}.tags.txt": to_labels(each) for name, each in zip(to_file_names(split), split, strict=True)}
    summary = [
        f"{LIMITS}: only invented, model-labelled samples. Check it against your own raters before you rely on it."
    ]
    if labels:
        summary.append("To check or correct a split, import its .tags.txt from the output folder into Audacity.")
    parts = list(to_parts(findings))
    report = corpus.to_report("Expressed emotion", summary + corpus.notes, to_table(findings), parts)
    return replace(report, files=labels)
