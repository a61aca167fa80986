"""Describes each line of a conversation, in context, for a coder of any scheme."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from dyadscope.conversation import Conversation
from dyadscope.features.design import Design, Part, hash_terms, to_terms
from dyadscope.features.overlap import share, to_content
from dyadscope.features.sentence_vectors import SentenceEncoder
from dyadscope.features.text import Phrase, to_phrase

Floats = NDArray[np.float32]

_VIEW_WEIGHTS = (1, 1, 0.7, 0.5, 0.5)
_AROUND = (-4, -3, -2, 2, 3, 4)


def _shift(values: Floats, steps: int) -> Floats:
    """Each line's neighbour, `steps` later. Past either end, it is the conversation's average line."""
    places = np.arange(len(values)) + steps
    inside = (places >= 0) & (places < len(values))
    return np.where(inside[:, None], values[places % len(values)], values.mean(axis=0))


def _measure(conversation: Conversation, meanings: Floats, context: bool) -> Floats:
    said = conversation.utterances
    phrases = [to_phrase(each.text) for each in said]
    sizes = np.log1p([len(phrase) for phrase in phrases])
    marks = [("?" in own, own[-1:] == ("?",), each.text.endswith("-")) for own, each in zip(phrases, said, strict=True)]
    own = np.column_stack([sizes / 2, sizes < 1.2, sizes > 3.3, marks]).astype(np.float32)
    if not context:
        return own
    topics = [to_content(phrase).topic for phrase in phrases]
    speakers = [each.speaker for each in said]
    directions = meanings - meanings.mean(axis=0)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True) + 1e-6
    return np.column_stack(
        [
            own,
            *(_shift(own, steps) / 2 for steps in (-2, -1, 1, 2)),
            *((directions * _shift(directions, steps)).sum(axis=1) for steps in (-2, -1, 1)),
            np.arange(len(said)) / len(said),
            [share(topic, topics[i - 1]) if i else 0 for i, topic in enumerate(topics)],
            [i > 0 and speaker == speakers[i - 1] for i, speaker in enumerate(speakers)],
        ]
    ).astype(np.float32)


def _link_interrupted(conversation: Conversation) -> Any:
    """Marks, for each line, the speaker's lines that only another's "mm-hmm" parts it from."""
    said = conversation.utterances
    brief = [len(to_phrase(each.text)) <= 2 for each in said]
    links = [
        i > 0
        and brief[i]
        and not (brief[i - 1] or brief[i + 1])
        and said[i - 1].speaker == said[i + 1].speaker != said[i].speaker
        for i in range(len(said) - 1)
    ]
    places = np.flatnonzero(links)
    one_way = sparse.csr_array((np.ones(len(places), np.float32), (places - 1, places + 1)), shape=(len(said),) * 2)
    return one_way + one_way.T


def describe_lines(
    conversations: Sequence[Conversation],
    encoder: SentenceEncoder,
    read_acts: Callable[[list[Phrase]], Floats],
    *,
    context: bool,
) -> Design:
    """A row for every utterance, in order. `read_acts` gives vectors that tell a question from a command, and so on."""
    texts = [said.text for each in conversations for said in each.utterances]
    phrases = [to_phrase(text) for text in texts]
    views = encoder.encode(texts)
    acts = read_acts(phrases)
    edges = accumulate((len(each.utterances) for each in conversations), initial=0)
    rows = []
    for conversation, (start, stop) in zip(conversations, pairwise(edges), strict=True):
        own = views[start:stop]
        meanings = own[:, 0]
        blocks = [*own.swapaxes(0, 1), acts[start:stop], _measure(conversation, meanings, context)]
        if context:
            around = np.mean([_shift(meanings, steps) for steps in _AROUND], axis=0)
            blocks += [_shift(meanings, -1), _shift(meanings, 1), around]
        rows.append(np.hstack(blocks))
    weights = (*_VIEW_WEIGHTS, 0.7, 0.7, 0.4, 0.4, 0.45)
    parts = tuple(Part(block.shape[1], weight) for block, weight in zip(blocks, weights, strict=False))
    terms = hash_terms(map(to_terms, phrases))
    if context:
        terms += 0.7 * sparse.block_diag([_link_interrupted(each) for each in conversations], "csr") @ terms
    return Design(np.vstack(rows), parts, terms)
