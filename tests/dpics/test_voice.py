import pytest

import dyadscope
from dyadscope import Conversation, Speaker, Utterance
from dyadscope.conversation import Word


def heard(text, rise=None, confidence=0.99, **details):
    *first, last = text.split()
    words = (Word(2000, 2500, " ".join(first), 0.99), Word(2500, 3000, last, confidence, rise))
    utterances = (Utterance("Child", "The cow is sleeping.", 0, 1000), Utterance("Mom", text, 2000, 3000, words=words))
    return dyadscope.code(Conversation("play", (Speaker("Child"), Speaker("Mom")), utterances, **details))


def unit_of(result):
    return result.conversations[0].utterances[1]


@pytest.mark.parametrize(
    ("text", "level", "rising"),
    [
        ("The cow is sleeping.", "RF", "DQ"),
        ("You're shutting the gate.", "BD", "DQ"),
        ("Good job.", "UP", "UP"),
        ("Shut the gate.", "DC", "DC"),
    ],
)
def test_rising_pitch_makes_a_reflection_or_description_a_question(text, level, rising):
    assert (unit_of(heard(text, rise=-2)).code.label, unit_of(heard(text, rise=6)).code.label) == (level, rising)


def test_a_question_by_pitch_survives_saving(code):
    assert unit_of(code(heard("The cow is sleeping.", rise=6).to_csv(), "play.csv")).code.label == "DQ"


def test_a_doubtful_word_lowers_the_confidence():
    sure, unsure = (unit_of(heard("Good job.", confidence=each)).code for each in (0.95, 0.1))
    assert sure.label == unsure.label
    assert unsure.confidence < 0.8 < sure.confidence


def test_a_recordings_length_counts_and_poor_voices_withhold_the_verdict(code):
    assert heard("Good job.", length_ms=300_000).sheets[0].verdict.status == "not met"
    poor = heard("Good job.", length_ms=300_000, doubt="The voices separate poorly")
    for result in (poor, code(poor.to_json(), "play.json")):
        assert result.sheets[0].verdict.status == "not scored"
        assert "separate poorly" in result.sheets[0].verdict.reason
