"""Audacity's label tracks: start, end and label, with tabs between."""

import re

from dyadscope.conversation import Conversation, Utterance
from dyadscope.conversation.clock import parse_time
from dyadscope.formats.draft import Draft, tidy
from dyadscope.formats.source import Source
from dyadscope.formats.spans import to_spans
from dyadscope.formats.speakers import split_labels
from dyadscope.formats.typed import to_caption

LABEL = re.compile(r"^ *(\d[\d.,]*)\t(\d[\d.,]*)(?:\t(.*))?$", re.M)


def read_audacity(source: Source) -> list[Conversation]:
    draft, labels = Draft(source), []
    for line, text in enumerate(source.text.split("\n"), 1):
        if match := LABEL.match(text):
            start, end = parse_time(match[1]), parse_time(match[2])
            if start is None or end is None:
                raise source.error("these times can't be read. Write them as seconds, such as 65.5.", line)
            # A column of speakers before the words reads as a label.
            labels.append((start, end, line, tidy((match[3] or "").strip().replace("\t", ": ", 1))))
        elif text.strip() and not text.startswith("\\"):  # A backslash leads a label's frequencies.
            draft.notice("Skipped as not a label", line)
    spoken = split_labels(text for *_, text in labels)
    for (start, end, line, _), (speaker, text) in sorted(zip(labels, spoken, strict=True), key=lambda pair: pair[0][0]):
        draft.add(Utterance(speaker, text, start, end, line))
    return [draft.finish()]


def to_audacity(conversation: Conversation) -> str:
    spans = to_spans(conversation, "Audacity")
    return "".join(f"{start / 1000:.6f}\t{end / 1000:.6f}\t{to_caption(said)}\n" for start, end, said in spans)
