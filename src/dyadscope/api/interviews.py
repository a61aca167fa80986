"""Reads speech samples: pairs each transcript with its recording and tags, and splits it by child."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property, lru_cache
from os import PathLike
from pathlib import Path

from dyadscope.api.batch import AnyPath, Input
from dyadscope.api.corpus import Corpus, Reader
from dyadscope.api.hearing import Speech
from dyadscope.conversation import Conversation, InputError, Role, Speaker, Utterance
from dyadscope.features.language import is_plainly_foreign
from dyadscope.features.text import to_phrase
from dyadscope.formats.audacity import LABEL
from dyadscope.formats.paths import TRANSCRIPTS, expand
from dyadscope.formats.reading import RECORDINGS, read, to_stem
from dyadscope.learning.coder import Coder, Predictor
from dyadscope.methods.emotion import tags
from dyadscope.methods.emotion.coding import code_sample, keep_known_codes
from dyadscope.methods.emotion.samples import Sample, assign_children, find_caregiver, to_samples
from dyadscope.methods.emotion.scheme import CODES, DEFAULT_MODEL
from dyadscope.methods.emotion.sentences import cut_sentences
from dyadscope.speech.audio import find_length

logger = logging.getLogger("dyadscope")

CLIP_MS = 15_000
_TAG_SUFFIX = re.compile(r"[ ._-](?:tags|labels)$", re.I)


@lru_cache(maxsize=1)
def load_emotion_model() -> Coder:
    return Coder(DEFAULT_MODEL)


@dataclass(frozen=True)
class _ClipSpeech(Speech):
    """A recording of a few seconds is one voice, and too short for its words to be rated. It is not transcribed."""

    def hear(self, path: Path, name: str, typed: Conversation | None) -> Conversation:
        if typed or (length := find_length(path)) > CLIP_MS:
            return super().hear(path, name, typed)
        speakers = (Speaker("voice", Role.PARENT, "file"),)
        return Conversation(name, speakers, (Utterance("voice", "", 0, length),), path, length_ms=length)


def _read_tags(path: Path) -> Conversation | None:
    if path.suffix.lower() != ".txt":
        return None
    with suppress(OSError, InputError):
        opening = path.read_bytes()[:500].decode(errors="ignore").replace("\0", "")
        if LABEL.search(opening):
            labels = read(path)[0]
            return labels if tags.is_tag_file(labels) else None
    return None


def _to_base(path: Path) -> tuple[Path, str]:
    return path.resolve().parent, _TAG_SUFFIX.sub("", to_stem(path)).casefold()


def _expand_all(files: Sequence[Input]) -> tuple[list[Path], list[Input]]:
    """The paths that were found, and the inputs that are left as they were given."""
    paths: list[Path] = []
    rest: list[Input] = []
    for file in files:
        if not isinstance(file, str | PathLike):
            rest.append(file)
            continue
        try:
            paths += expand(Path(file), TRANSCRIPTS | RECORDINGS)[0]
        except InputError:  # Reading it will say why.
            rest.append(file)
    return paths, rest


def _find_namesakes(paths: Sequence[Path]) -> list[Path]:
    bases = {_to_base(path) for path in paths}
    folders = {folder for folder, _ in bases}
    beside = (path for folder in folders if folder.is_dir() for path in sorted(folder.iterdir()))
    return [path for path in beside if _to_base(path) in bases]


@dataclass
class Companions:
    """The recording and the tags that go with each file, by its folder and stem."""

    recordings: dict[tuple[Path, str], Path] = field(default_factory=dict)
    labels: dict[tuple[Path, str], Conversation] = field(default_factory=dict)

    def find(self, source: Path | None, sharing: int) -> tuple[Path | None, Conversation | None]:
        """A file's recording and tags. A table that several conversations are `sharing` has none."""
        if source is None or sharing > 1:
            return None, None
        return self.recordings.get(_to_base(source)), self.labels.get(_to_base(source))

    def gather(self, files: Sequence[Input], given_tags: AnyPath | None) -> list[Input]:
        """The files to read. A recording or tags of the same name count even if they were not given."""
        paths, rest = _expand_all(files)
        find_tags = cache(_read_tags)
        for path in (*paths, *_find_namesakes(paths)):
            if path.suffix.lower() in RECORDINGS:
                self.recordings.setdefault(_to_base(path), path)
            elif labels := find_tags(path):
                self.labels.setdefault(_to_base(path), labels)
        typed = [path for path in paths if path.suffix.lower() not in RECORDINGS and not find_tags(path)]
        done = {_to_base(path) for path in typed}
        main = typed + [path for base, path in self.recordings.items() if base not in done]
        lone = [each for base, each in self.labels.items() if base not in done and base not in self.recordings]
        chosen = [read(Path(given_tags).expanduser())[0]] if given_tags else lone
        if chosen:
            if len(main) != 1 or len(chosen) != 1:
                remedy = "Give them with one recording or transcript, or name them after it."
                raise InputError(f"these are tags with no words. {remedy}", file=chosen[0].source)
            self.labels = {_to_base(main[0]): chosen[0]}
        return [*main, *rest]


@dataclass
class Interviews:
    corpus: Corpus
    companions: Companions
    speech: Speech
    set_aside: bool = False
    tagged: set[str] = field(default_factory=set)

    @cached_property
    def _sizes(self) -> Counter[Path | None]:
        return Counter(each.source for each in self.corpus.conversations)

    def _find_children(self, conversation: Conversation) -> list[str]:
        named = (row.cells.get("child") for row in self.corpus.rows.get(conversation.name, ()))
        spellings = {name.casefold(): name for name in named if name}
        return list(spellings.values()) or list(filter(None, [conversation.details.get("child")]))

    def _split(
        self, conversation: Conversation, predictor: Predictor, children: Sequence[str], with_both: bool
    ) -> list[Sample]:
        recording, labels = self.companions.find(conversation.source, self._sizes[conversation.source])
        known = len(conversation.notices)
        if labels and recording:
            tags.check_length(labels, find_length(recording))
        phrases = (to_phrase(said.text) for said in conversation.utterances)
        if is_plainly_foreign(phrases, predictor.coder.vocabulary.knows):
            raise InputError("its words are not English, which is all that the model knows.", file=conversation.source)
        if recording and not all(said.start_ms is not None for said in conversation.utterances):
            heard = self.speech.hear(recording, conversation.name, conversation)
            conversation = replace(heard, details=conversation.details)
        if recording:
            tags.check_length(conversation, find_length(recording))
        conversation, set_aside = keep_known_codes(find_caregiver(conversation))
        self.set_aside |= set_aside
        conversation = cut_sentences(conversation, predictor)
        if labels:
            logger.warning("%s: using the tags in %s.", conversation.name, labels.source)
            conversation = tags.apply_tags(conversation, labels)
        if any(said.about for said in conversation.utterances):
            self.tagged.add(conversation.name)
        given = [name.strip() for each in self._find_children(conversation) or children for name in each.split(",")]
        conversation, names = assign_children(conversation, given, predictor.coder.card.settings["splitting"])
        for notice in conversation.notices[known:]:
            self.corpus.note(f"{conversation.name}: {notice}.")
        samples = to_samples(conversation, names, recording, with_both=with_both)
        return [code_sample(sample, predictor) for sample in samples]

    def to_samples(self, children: Sequence[str], *, with_both: bool = False) -> list[Sample]:
        """Each child's sample, with its sentences coded. An interview that fails stops no other."""
        children = [children] if isinstance(children, str) else children
        predictor = Predictor(load_emotion_model())
        batch = self.corpus.batch
        batch.conversations = self.corpus.conversations
        by_interview = batch.run(lambda each: self._split(each, predictor, children, with_both))
        samples = [sample for own in by_interview for sample in own]
        if self.set_aside:
            logger.warning("The input's codes were not used, since they are not all among %s.", ", ".join(CODES))
        batch.inputs += self.companions.recordings.values()
        batch.inputs += [each.source for each in self.companions.labels.values() if each.source]
        return samples


def read_interviews(files: Sequence[Input], reader: Reader, given_tags: AnyPath | None = None) -> Interviews:
    companions = Companions()
    given = reader.speech or Speech()
    speech = _ClipSpeech(**{each.name: getattr(given, each.name) for each in fields(given)})
    corpus = replace(reader, speech=speech).read(companions.gather(files or reader.listed, given_tags))
    return Interviews(corpus, companions, speech)
