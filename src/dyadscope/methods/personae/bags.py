"""Characters as bags of relations and words, in the arrays that the sampler reads."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from dyadscope.conversation import Conversation, Role
from dyadscope.methods.personae.characters import OTHER, SELF
from dyadscope.methods.personae.reading import Parsed
from dyadscope.methods.personae.relations import POSSESSION

Ints = NDArray[np.int32]

LEAST_TUPLES = 3
MOST_WORDS = 1000


@dataclass(frozen=True)
class Selection:
    """Which of a speaker's talk counts, and whether a character is one per story or per conversation."""

    all_speech: bool = False
    by_story: bool = False
    possessions: bool = False


class Character(NamedTuple):
    """As one speaker tells of them. `conversation` is a place in the corpus, and `story` is 0 for all of them."""

    conversation: int
    speaker: str
    role: Role
    name: str
    story: int
    sentences: Ints
    relations: Ints
    words: Sequence[str]


class Bags(NamedTuple):
    """Character `e`'s tuples in relation `r` are `words[starts[e, r]:starts[e, r + 1]]`. Documents count from 0."""

    words: Ints
    starts: Ints
    documents: Ints
    vocabulary: int

    @property
    def relations(self) -> int:
        return int(self.starts.shape[1]) - 1

    @property
    def sizes(self) -> Ints:
        return np.asarray(self.starts[:, -1] - self.starts[:, 0])

    def to_counts(self) -> sparse.csr_array:
        """By character, then relation and word."""
        cells = np.repeat(np.arange(self.starts.size - len(self.starts)), np.diff(self.starts).ravel())
        places = cells // self.relations, cells % self.relations * self.vocabulary + self.words
        shape = len(self.starts), self.relations * self.vocabulary
        return sparse.csr_array((np.ones(len(cells)), places), shape=shape)


def find_characters(
    number: int, conversation: Conversation, parsed: Parsed, selection: Selection
) -> Iterator[Character]:
    """Each speaker has a self and an other, even with nothing said of them."""
    stories = parsed.stories.tolist()
    speakers = [conversation.utterances[i].speaker for i in parsed.utterances.tolist()]
    rows: dict[str, dict[tuple[int, str], list[int]]] = defaultdict(dict)
    for row, (sentence, name, relation, _) in enumerate(parsed.tuples.tolist()):
        if (stories[sentence] or selection.all_speech) and (relation != POSSESSION or selection.possessions):
            story = stories[sentence] if selection.by_story else 0
            rows[speakers[sentence]].setdefault((story, parsed.strings[name]), []).append(row)
    for speaker in conversation.speakers:
        if not speaker.role or speaker.role is Role.OTHER:
            continue
        own = rows[speaker.name]
        if not (selection.by_story and own):
            own = {(0, SELF): [], (0, OTHER): []} | own
        for story, name in sorted(own, key=_by_story_with_speakers_first):
            sentences, _, relations, words = parsed.tuples[own[story, name]].T
            yield Character(
                conversation=number,
                speaker=speaker.name,
                role=speaker.role,
                name=name,
                story=story,
                sentences=sentences,
                relations=relations,
                words=[parsed.strings[word] for word in words.tolist()],
            )


def _by_story_with_speakers_first(key: tuple[int, str]) -> tuple[int, bool, bool]:
    story, name = key
    return story, name != SELF, name != OTHER


def choose_words(characters: Sequence[Character]) -> list[str]:
    """The commonest words that two or more conversations use, or that a lone conversation does."""
    counts = Counter(word for each in characters for word in each.words)
    users = Counter(word for _, word in {(each.conversation, word) for each in characters for word in each.words})
    least = 2 if len({each.conversation for each in characters if each.words}) >= 10 else 1
    shared = sorted((word for word in counts if users[word] >= least), key=lambda word: (-counts[word], word))
    return shared[:MOST_WORDS]


def to_bags(characters: Sequence[Character], vocabulary: Sequence[str], relations: int) -> tuple[Bags, list[int]]:
    """Also gives the characters that have enough known words to be in them."""
    numbers = {word: i for i, word in enumerate(vocabulary)}
    documents: dict[tuple[int, str], int] = {}
    kept, words, sizes, owners = [], [], [], []
    for place, each in enumerate(characters):
        own = np.array([numbers.get(word, -1) for word in each.words], np.int32)
        known = own >= 0
        if known.sum() >= LEAST_TUPLES:
            kept.append(place)
            words.append(own[known][np.argsort(each.relations[known], kind="stable")])
            sizes.append(np.bincount(each.relations[known], minlength=relations))
            owners.append(documents.setdefault((each.conversation, each.speaker), len(documents)))
    joined = np.concatenate([np.zeros(0, np.int32), *words])
    return from_sizes(joined, np.reshape(sizes, (-1, relations)), np.array(owners, np.int32), len(vocabulary)), kept


def from_sizes(words: Ints, sizes: Ints, documents: Ints, vocabulary: int) -> Bags:
    """`sizes` has the number of tuples by character and relation, and `words` is in that order."""
    ends = np.cumsum(sizes).reshape(sizes.shape)
    starts = np.column_stack([ends[:, 0] - sizes[:, 0], ends])
    return Bags(words.astype(np.int32), starts.astype(np.int32), documents.astype(np.int32), vocabulary)
