import pytest

from dyadscope import Conversation, Speaker, Utterance
from dyadscope.conversation import Word
from dyadscope.speech.alignment import align

WORDS = [f"w{n}" for n in range(40)]
HEARD = Conversation(
    "play",
    (Speaker("Speaker 1"),),
    (Utterance("Speaker 1", "", words=tuple(Word(n * 500, n * 500 + 400, word) for n, word in enumerate(WORDS))),),
    length_ms=20_000,
)


@pytest.mark.parametrize(
    ("words", "doubted"),
    [(WORDS, False), (["x", *WORDS[3:], "y"], False), (WORDS[:20], True), (WORDS + ["more"] * 20, True)],
)
def test_whole_stretches_that_differ_withhold_the_verdict(words, doubted):
    aligned = align(Conversation("typed", (Speaker("Mom"),), (Utterance("Mom", " ".join(words)),)), HEARD)
    (said,) = aligned.utterances
    assert ([word.text for word in said.words], bool(aligned.doubt)) == (words, doubted)
    assert 0 <= said.start_ms < said.end_ms <= 20_000
