"""Whole recordings, with the real models. The first test uses the default Whisper; the rest, the smallest."""

import json
import os
import re
import signal
import subprocess
import sys

import numpy as np
import pytest

import dyadscope
from dyadscope import InputError
from dyadscope.models.library import Library


def transcribe(path, **options):
    return dyadscope.transcribe(path, model="tiny.en", **options).conversations[0]


def in_turn(*sounds, gap=0.4):
    return np.concatenate([np.pad(sound, (int(gap * 16_000), 0)) for sound in sounds])


def said_by(conversation, speaker):
    return " ".join(said.text for said in conversation.utterances if said.speaker == speaker).lower()


def test_a_call_gives_its_words_voices_and_times(shared, command):
    done = command("transcribe", shared / "speech" / "bank-02.opus", "--format", "json", "--terms", "Harper Valley")
    (conversation,) = json.loads(done.stdout)["conversations"]
    first, *_ = utterances = conversation["utterances"]
    assert [speaker["name"] for speaker in conversation["speakers"]] == ["Speaker 1", "Speaker 2"]
    assert "Harper Valley National Bank" in first["text"]
    assert [said["speaker"] for said in utterances if "Robert" in said["text"]] == ["Speaker 2"]
    assert any(said["text"].endswith("help you today?") for said in utterances)
    words = [word for said in utterances for word in said["words"]]
    assert all(0 <= start <= end <= conversation["length"] and 0 <= sure <= 1 for start, end, _, sure, _ in words)
    assert not conversation["doubt"]


def test_one_voice_stays_one_unless_the_user_says_two(turns_of, record):
    path = record(in_turn(*(sound for _, sound, _ in turns_of("bank-08", "agent"))))
    assert len(transcribe(path).speakers) == 1
    assert "separate poorly" in transcribe(path, speakers=2).doubt


def test_a_third_voice_is_kept_apart(turns_of, record):
    voices = [turns_of(*who) for who in (("bank-02", "agent"), ("bank-02", "caller"), ("spliced-child-01", "adult"))]
    path = record(in_turn(*(voice[i][1] for i in range(4) for voice in voices)))
    conversation = transcribe(path)
    assert len(conversation.speakers) == 3
    assert "robert" in said_by(conversation, "Speaker 2")


def test_a_repeat_by_another_voice_is_kept(turns_of, record):
    mine, theirs = turns_of("bank-02", "agent"), turns_of("bank-04", "agent")
    conversation = transcribe(
        record(in_turn(*(turn[1] for pair in zip(mine[:4], theirs[:4], strict=True) for turn in pair))), speakers=2
    )
    assert all("national bank" in said_by(conversation, speaker.name) for speaker in conversation.speakers)


def test_people_with_their_own_channels_can_talk_at_once(turns_of, record):
    sound = np.zeros((2, 60 * 16_000))
    for channel, (speaker, shift) in enumerate((("agent", 0), ("caller", -2))):
        for start, turn, _ in turns_of("bank-02", speaker):
            sound[channel, round((start + shift) * 16_000) :][: len(turn)] = turn
    conversation = transcribe(record(sound + 0.05 * sound[::-1]))
    agent, caller = said_by(conversation, "Speaker 1"), said_by(conversation, "Speaker 2")
    assert len(conversation.speakers) == 2
    assert ("jennifer" in agent, "robert" in caller, "robert" in agent, "jennifer" in caller) == (
        True,
        True,
        False,
        False,
    )


def test_music_and_noise_give_no_words(shared, record):
    time, random = np.arange(30 * 16_000) / 16_000, np.random.default_rng(0)
    tune = np.sin(2 * np.pi * 262 * 2 ** (random.integers(12, size=120)[(time * 4).astype(int)] / 12) * time)
    with pytest.raises(InputError, match="no speech"):
        transcribe(record(0.2 * tune * np.exp(-(time % 0.25) * 6) + random.normal(size=len(time)) * 0.01))


def test_a_typed_transcript_keeps_its_words_and_gains_times(shared, write):
    rows = [line.split(",") for line in (shared / "speech" / "bank-02.csv").read_text().splitlines()[1:]]
    typed = write("\n".join(f"{speaker}: {text} (aside)" for speaker, _, _, text in rows))
    conversation = transcribe(shared / "speech" / "bank-02.opus", text=typed)
    assert [(said.speaker, said.text) for said in conversation.utterances] == [
        (row[0], f"{row[3]} (aside)") for row in rows
    ]
    errors = [
        abs(said.start_ms / 1000 - float(row[1])) for said, row in zip(conversation.utterances, rows, strict=True)
    ]
    assert np.median(errors) < 0.3
    with pytest.raises(InputError, match="belong together"):
        transcribe(shared / "speech" / "bank-02.opus", text=write("Mom: Purple elephants juggle nightly.", "other.txt"))


def test_code_takes_a_recording_and_a_swap_reuses_its_transcript(shared, command):
    arguments = [
        "code",
        shared / "speech" / "spliced-child-01.opus",
        "--speech-model",
        "tiny.en",
        "--out",
        "out/a.html",
    ]
    first = command(*arguments, "--speaker", "Speaker 1=parent", "--speaker", "Speaker 2=child")
    second = command(*arguments, "--speaker", "Speaker 1=parent", "--speaker", "Speaker 2=child", "--swap")
    assert re.search(r'Speaker 2 at \d:\d\d: "\w', first.stdout)
    assert ("DPICS sheet for Speaker 1" in first.stdout, "DPICS sheet for Speaker 2" in second.stdout) == (True, True)
    assert ("kept the transcript" in first.stderr, "using the transcript" in second.stderr) == (True, True)


def test_fetched_models_work_with_no_network(shared, command, tmp_path):
    fetched = command("fetch", "--out", "models", "--model", "tiny.en")
    assert fetched.stderr.count("Downloading the model") == 5
    (tmp_path / "models").rename(tmp_path / "copied")
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "PIP_NO_INDEX": "1"}
    arguments = ["transcribe", shared / "speech" / "bank-07.opus", "--models", "copied", "--model"]
    assert "help you" in command(*arguments, "tiny.en", env=offline).stdout
    missing = command(*arguments, "base.en", env=offline)
    assert (missing.returncode, "dyadscope fetch" in missing.stderr, "Traceback" in missing.stderr) == (1, True, False)


def test_a_ctranslate2_folder_can_be_the_model(shared, tmp_path):
    for path in Library().get_whisper("tiny.en").iterdir():
        if path.suffix != ".onnx":
            (tmp_path / path.name).write_bytes(path.read_bytes())
    assert "help you" in dyadscope.transcribe(shared / "speech" / "bank-07.opus", model=str(tmp_path)).to_csv()


@pytest.mark.skipif(os.name == "nt", reason="Windows can't send Ctrl-C to one process")
def test_ctrl_c_stops_cleanly(shared, tmp_path):
    line = [
        sys.executable,
        "-m",
        "dyadscope",
        "transcribe",
        shared / "speech" / "gecko-01.opus",
        "--out",
        tmp_path / "a.csv",
    ]
    leader, follower = os.openpty()
    process = subprocess.Popen(line, stderr=follower, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    os.close(follower)
    shown = b""
    while b"Writing down the words" not in shown:
        shown += os.read(leader, 1000)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert os.read(leader, 10_000).rstrip().endswith(b"dyadscope: stopped.")
    assert list(tmp_path.iterdir()) == []
