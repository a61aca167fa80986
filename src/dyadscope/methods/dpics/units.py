"""Cuts a transcript's lines into DPICS units, each with its words, its times and its source line."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise

from dyadscope.conversation import Conversation, Utterance, Word
from dyadscope.features.sentences import to_sentences
from dyadscope.features.text import Phrase, Token, from_tokens, to_tokens, trails_off
from dyadscope.learning.coder import Predictor, Reading
from dyadscope.methods.dpics.boundaries import PAUSE_MS, find_starts, is_reason
from dyadscope.methods.dpics.scheme import LABELS

_WINDOW = 36
_MARGIN = 6
_RESUMES = ("..", "…", "--", "—")
_MARK = re.compile(r"[?!,]|\. \w")
_OPENERS = re.compile(r"[\"“‘'¿¡$#]*$")

Times = tuple[int | None, int | None]


def _time_words(line: Utterance, tokens: list[Token]) -> list[Times]:
    """The recogniser's word times. Where it timed a run of words, or only the line, they share that by length."""
    pieces = [(word, to_tokens(word.text)) for word in line.words]
    if sum(len(inside) for _, inside in pieces) != len(tokens):
        if line.start_ms is None or line.end_ms is None:
            return [(line.start_ms, line.end_ms)] * len(tokens)
        pieces = [(Word(line.start_ms, line.end_ms, line.text), tokens)]
    times: list[Times] = []
    for piece, inside in pieces:
        length = piece.end_ms - piece.start_ms
        inner = [piece.start_ms + length * token.start // len(piece.text) for token in inside[1:]]
        times += pairwise([piece.start_ms, *inner, piece.end_ms]) if inside else ()
    return times


@dataclass
class _Passage:
    """A line, with any later lines that may finish its sentence. The lists have an item per word."""

    lines: list[Utterance] = field(default_factory=list)
    tokens: list[Token] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)
    times: list[Times] = field(default_factory=list)

    def add(self, line: Utterance, tokens: list[Token]) -> None:
        self.owners += [len(self.lines)] * len(tokens)
        self.times += _time_words(line, tokens) if tokens else []
        self.tokens += tokens
        self.lines.append(line)

    def goes_on_in(self, line: Utterance, tokens: list[Token]) -> bool:
        if line.speaker != self.lines[0].speaker:
            return False
        after = self.tokens[-1].after
        if trails_off(after) or "," in after or line.text.startswith(_RESUMES):
            return True
        end, start = self.lines[-1].end_ms, line.start_ms
        paused = start is not None and end is not None and start - end >= PAUSE_MS
        return not paused and is_reason([token.word for token in tokens[:4]])

    def windows(self) -> Iterator[tuple[Phrase, slice]]:
        """What the model reads, with the words of each that it decides. Long sentences are read in parts."""
        for sentence in to_sentences(self.tokens):
            for start in range(0, max(len(sentence) - 2 * _MARGIN, 1), _WINDOW - 2 * _MARGIN):
                stop = None if start + _WINDOW >= len(sentence) else -_MARGIN
                yield from_tokens(sentence[start : start + _WINDOW]), slice(_MARGIN if start else 0, stop)

    def _odds(self, windows: list[tuple[Phrase, slice]], readings: Mapping[Phrase, Reading]) -> list[float]:
        logits = [pair for phrase, decided in windows for pair in readings[phrase].cuts[decided].tolist()]
        odds = [0.0]
        for i, (last, (plain, after_comma)) in enumerate(zip(self.tokens, logits[1:], strict=False), 1):
            logit = after_comma if last.after.strip(" -'\"") or trails_off(last.after) else plain
            resumed = self.owners[i] != self.owners[i - 1] and self.lines[self.owners[i]].text.startswith(_RESUMES)
            odds.append(0.0 if resumed else 1.0 if ";" in last.after else 1 / (1 + math.exp(-logit)))
        return odds

    def _edge(self, i: int) -> tuple[int, int]:
        """The line and character at which the text is cut before word `i`."""
        if i == len(self.tokens):
            return len(self.lines), 0
        if not i or self.owners[i] != self.owners[i - 1]:
            return self.owners[i], 0
        opening = _OPENERS.search(self.tokens[i - 1].after.rpartition(" ")[2])
        return self.owners[i], self.tokens[i].start - len(opening.group() if opening else "")

    def to_unit(self, start: int, stop: int) -> Utterance:
        first, head = self._edge(start)
        last, tail = self._edge(stop)
        lines = self.lines[first : last + bool(tail)]
        texts = [line.text for line in lines]
        texts[-1] = texts[-1][: tail or None]
        texts[0] = texts[0][head:]
        start_ms = self.times[start][0] if head else lines[0].start_ms
        end_ms = self.times[stop - 1][1] if tail else lines[-1].end_ms
        words = [word for line in lines for word in line.words]
        if head:
            words = [word for word in words if word.start_ms >= (start_ms or 0)]
        if tail:
            words = [word for word in words if word.end_ms <= (end_ms or 0)]
        return replace(lines[0], text=" ".join(texts).strip(), start_ms=start_ms, end_ms=end_ms, words=tuple(words))

    def to_units(
        self, windows: list[tuple[Phrase, slice]], readings: Mapping[Phrase, Reading], punctuated: bool
    ) -> list[Utterance]:
        gaps = [0] + [start - end if start and end else 0 for (_, end), (start, _) in pairwise(self.times)]
        odds = self._odds(windows, readings)
        starts = list(find_starts(self.tokens, odds, gaps, punctuated=punctuated))
        if code := self.lines[0].code:  # A person gave the line several codes, so it has that many units.
            labels = code.label.split()
            likeliest = sorted(range(len(odds)), key=lambda i: (i > 0, i not in starts, -odds[i]))
            edges = pairwise([*sorted(likeliest[: len(labels)]), len(odds)])
            return [
                replace(self.to_unit(*edge), code=replace(code, label=label))
                for edge, label in zip(edges, labels, strict=True)
            ]
        if len(starts) == len(self.lines) == 1:
            return self.lines
        return [self.to_unit(start, stop) for start, stop in pairwise([*starts, len(self.tokens)])]


def cut_line(line: Utterance, starts: list[int]) -> list[Utterance]:
    """Cut a line before some of its words, which are counted from 0. Each piece gets its times."""
    if len(starts) < 2:
        return [line]
    passage = _Passage()
    passage.add(line, to_tokens(line.text))
    return [passage.to_unit(start, stop) for start, stop in pairwise([*starts, len(passage.tokens)])]


def _to_passages(conversation: Conversation, given: bool) -> Iterator[_Passage]:
    """Passages, in order. Those with no words are lines to leave as they are."""
    roles = conversation.roles
    current = None
    for line in conversation.utterances:
        tokens = to_tokens(line.text)
        wanted = " " in line.code.label if line.code else not given
        to_cut = tokens if wanted and roles[line.speaker] in LABELS else []
        if current and to_cut and not line.code and current.goes_on_in(line, tokens):
            current.add(line, tokens)
            continue
        passage = _Passage()
        passage.add(line, to_cut)
        if tokens:  # A note between two halves of a sentence does not part them.
            current = passage if to_cut and not line.code else None
        yield passage


def cut_units(conversation: Conversation, predictor: Predictor, *, given: bool = False) -> Conversation:
    """Cut the parents' and children's lines into units.

    A line that has a code already is one unit, as every line is when the units are `given`.
    """
    passages = list(_to_passages(conversation, given))
    windows = [list(passage.windows()) for passage in passages]
    readings = predictor.read(phrase for each in windows for phrase, _ in each)
    # A full stop at the end of a line is not counted, since leaving it out must change nothing.
    marks = sum(bool(_MARK.search(line.text)) for line in conversation.utterances)
    punctuated = marks > len(conversation.utterances) / 20
    units = []
    for passage, each in zip(passages, windows, strict=True):
        units += passage.to_units(each, readings, punctuated) if each else passage.lines
    return replace(conversation, utterances=tuple(units))
