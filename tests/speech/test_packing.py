from itertools import pairwise
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dyadscope.conversation import Utterance, Word
from dyadscope.speech.audio import Recording, Span
from dyadscope.speech.diarization import Turn
from dyadscope.speech.packing import Clip, pack, to_clips, unpack
from dyadscope.speech.utterances import is_invented, to_utterances
from dyadscope.speech.whisper import WINDOW_MS
from dyadscope.speech.whisper_cpu import find_path, merge_frames

RECORDING = Recording(Path("play.wav"), np.zeros(200 * 16_000, np.int16), np.ones((10_000, 1), np.float32))


@given(
    st.lists(st.tuples(st.integers(0, 150_000), st.integers(50, 45_000), st.integers(0, 2)), min_size=1, max_size=25)
)
def test_all_speech_is_heard_exactly_once(drawn):
    turns = sorted(Turn(Span(start, start + length), voice) for start, length, voice in drawn)
    clips = to_clips(turns, RECORDING)
    heard = np.zeros(200_000, int)
    for (start, end), _ in clips:
        heard[start:end] += 1
    assert heard.max() == 1
    assert all(heard[start:end].all() for (start, end), _, _ in turns)
    windows = pack(clips, by_voice=True)
    assert sorted(i for window in windows for i in window) == list(range(len(clips)))
    assert all(sum(clips[i].room_ms for i in window) <= WINDOW_MS for window in windows)


def test_words_go_back_to_their_clips_and_the_recordings_clock():
    clips = [Clip(span, (Turn(span, 0),)) for span in (Span(5000, 6000), Span(20_000, 21_000))]
    words = [Word(0, 900, "one."), Word(1200, 1900, "two"), Word(1900, 9000, "three")]
    assert [[(word.start_ms, word.end_ms) for word in each] for each in unpack(words, clips)] == [
        [(5000, 6000)],
        [(20_000, 20_500), (20_500, 21_000)],
    ]


def test_a_lone_word_after_a_pause_goes_to_its_own_clip_but_never_to_another_voice():
    words = [Word(150, 1100, "It's"), Word(1160, 1300, "nine.")]
    first = Clip(Span(5000, 6300), (Turn(Span(5150, 6150), 0),))
    for voice, texts in ((0, [["It's"], ["nine."]]), (1, [["It's", "nine."], []])):
        second = Clip(Span(8000, 9000), (Turn(Span(8150, 8850), voice),))
        assert [[word.text for word in each] for each in unpack(words, [first, second])] == texts


def test_in_overlap_the_voice_changes_at_punctuation():
    clip = Clip(Span(0, 3000), (Turn(Span(0, 1500), 0), Turn(Span(900, 3000), 1)))
    words = [
        Word(*span, text)
        for span, text in zip(pairwise(range(0, 2500, 600)), ["Big", "truck.", "Big", "truck."], strict=True)
    ]
    assert [(said.speaker, said.text) for said in to_utterances([(clip, words)])] == [
        ("Speaker 1", "Big truck."),
        ("Speaker 2", "Big truck."),
    ]


def test_thanks_are_kept_only_when_whisper_is_sure():
    def thanks(confidence):
        return Utterance(
            "A", "Thank you.", 0, 600, words=(Word(0, 300, "Thank", confidence), Word(300, 600, "you.", 1))
        )

    assert (is_invented(thanks(0.1)), is_invented(thanks(0.9))) == (True, False)


@given(st.integers(8, 1500), st.integers(400, 1500))
def test_merging_keeps_every_frame_in_order(spoken, rows):
    frames = np.random.default_rng(0).normal(size=(1500, 8)).astype(np.float32)
    merged, starts = merge_frames(frames, spoken, rows)
    sizes = np.diff(starts, append=1500)
    assert (len(merged), starts[0], sizes.min() > 0) == (rows, 0, True)
    assert np.allclose(sizes @ merged, frames.sum(axis=0), atol=0.01)


@given(st.lists(st.integers(2, 30), min_size=2, max_size=20))
def test_tokens_are_timed_where_they_are_attended_to(lengths):
    owner = np.repeat(np.arange(len(lengths)), lengths)
    attention = (owner == np.arange(len(lengths))[:, None])[:, None, :] + np.float32(0.01)
    assert find_path(attention) == [0, *np.cumsum(lengths)[:-1]]
