import av
import numpy as np
import pytest

import dyadscope
from dyadscope import InputError
from dyadscope.speech.audio import Span, cut_channels, decode
from dyadscope.speech.pitch import find_pitches, find_rise
from dyadscope.speech.progress import quiet


def tone(hertz, seconds=3):
    """A buzz whose pitch runs through the given values."""
    pitch = np.interp(np.linspace(0, 1, int(seconds * 16_000)), np.linspace(0, 1, len(hertz)), hertz)
    return sum(0.2 / k * np.sin(2 * np.pi * k * np.cumsum(pitch) / 16_000) for k in (1, 2, 3))


@pytest.mark.parametrize(
    ("name", "codec", "rate", "channels"),
    [
        ("a.wav", "pcm_s16le", 8000, 1),
        ("a.wav", "pcm_s24le", 96_000, 6),
        ("a.mp3", "libmp3lame", 44_100, 1),
        ("a.mp3", "libmp3lame", 16_000, 2),
        ("a.m4a", "aac", 44_100, 1),
        ("a.flac", "flac", 22_050, 2),
        ("a.ogg", "libopus", 48_000, 1),
        ("a.mp4", "aac", 48_000, 6),
        ("a.mov", "aac", 32_000, 2),
        ("a.webm", "libopus", 48_000, 2),
    ],
)
def test_every_container_gives_the_same_sound(record, name, codec, rate, channels):
    recording = decode(record([tone([220])] * channels, name, codec, rate), quiet)
    assert recording.length_ms == pytest.approx(3000, abs=80)
    assert np.median(find_pitches(recording.samples)) == pytest.approx(220, rel=0.02)
    assert (recording.lost, recording.levels.shape[1]) == ([], channels)


def test_tags_in_an_old_encoding_and_odd_names_do_no_harm(record):
    path = record(tone([220]), "a.wav", "pcm_s16le", 8000)
    odd = path.with_name("caf\u00e9 100%d.wav")
    odd.write_bytes(path.read_bytes().replace(b"Lavf", b"caf\xe9"))
    assert b"caf\xe9" in odd.read_bytes()
    assert decode(odd, quiet).length_ms == pytest.approx(3000, abs=80)


def test_a_channel_wired_backwards_does_not_cancel_the_other(record):
    assert decode(record([tone([220]), -tone([220])]), quiet).samples.max() > 5000


def test_channels_can_be_cut_apart(record):
    clips = cut_channels(record([tone([200], 25), tone([300], 25)]), [(1, Span(9000, 11_000)), (0, Span(0, 500))])
    assert [round(float(np.median(find_pitches(clip))), -1) for clip in clips] == [300, 200]


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.flac", "flac"), ("a.mp3", "libmp3lame")])
def test_the_missing_end_of_a_truncated_file_is_reported(record, name, codec):
    path = record(tone([220, 300], 20), name, codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    ((start, end),) = decode(path, quiet).lost
    assert (start, end) == (pytest.approx(10_000, abs=1000), pytest.approx(20_000, abs=200))


def test_a_damaged_stretch_is_reported_and_keeps_later_times(record):
    path = record(tone([220, 300], 30), "a.ogg", "libopus", 48_000)
    content = bytearray(path.read_bytes())
    third = len(content) // 3
    content[third : 2 * third] = bytes(third)
    path.write_bytes(content)
    recording = decode(path, quiet)
    assert recording.length_ms == pytest.approx(30_000, abs=300)
    assert recording.lost == [(pytest.approx(10_000, abs=2000), pytest.approx(20_000, abs=2000))]


def test_files_with_nothing_to_hear_get_a_message(record, write, tmp_path):
    with av.open(str(tmp_path / "mute.mp4"), "w") as container:
        stream = container.add_stream("mpeg4", rate=10)
        container.mux(stream.encode(av.VideoFrame(640, 480, "yuv420p")) + stream.encode())
    cut_short = record(tone([220]), "cut.m4a", "aac")
    cut_short.write_bytes(cut_short.read_bytes()[:3000])
    playlist = f"ffconcat version 1.0\nfile {record(tone([220]), 'private.wav').name}\n"
    for path, message in (
        (tmp_path / "mute.mp4", "no sound track"),
        (cut_short, "cut short"),
        (record(np.zeros(48_000)), "silent"),
        (write("Mom: Hi.", "typed.mp3"), "not a recording"),
        (write(playlist, "list.mp4"), "not a recording"),
        (write(b"", "empty.wav"), "not a recording"),
        (tmp_path / "missing.wav", "can't be opened"),
    ):
        with pytest.raises(InputError, match=message):
            dyadscope.code(path)


def test_a_recording_under_another_suffix_is_still_one(record, tmp_path):
    with pytest.raises(InputError, match="this is a recording"):
        dyadscope.convert(record(tone([220])).rename(tmp_path / "play.txt"))


@pytest.mark.parametrize(
    ("hertz", "rises"),
    [
        ([200, 190, 280], True),
        ([110, 105, 100, 140], True),
        ([260, 220, 170], False),
        ([200, 200], False),
        ([200, 200, 300, 220], False),
    ],
)
def test_only_a_final_rise_is_a_rise(hertz, rises):
    assert (find_rise((tone(hertz, 0.45) * 32767).astype(np.int16)) >= 3) is rises


def test_faint_sound_is_raised_and_clipping_is_noticed(record):
    faint, loud = (decode(record(np.clip(tone([220]) * gain, -1, 1)), quiet) for gain in (0.005, 30))
    assert (faint.samples.max() > 4000, faint.is_clipped, loud.is_clipped) == (True, False, True)
