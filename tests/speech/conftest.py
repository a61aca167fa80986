import csv

import av
import numpy as np
import pytest

from dyadscope.speech.audio import decode
from dyadscope.speech.progress import quiet


@pytest.fixture
def record(tmp_path):
    """Saves sound, as floats by channel, in any container."""

    def write(sound, name="play.wav", codec="pcm_s16le", rate=16_000):
        sound = np.atleast_2d(sound).astype(np.float32)
        layout = {1: "mono", 2: "stereo", 6: "5.1"}[len(sound)]
        with av.open(str(tmp_path / name), "w") as container:
            stream = container.add_stream(codec, rate=rate, layout=layout)
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(sound), format="fltp", layout=layout)
            frame.rate = 16_000
            container.mux(stream.encode(frame) + stream.encode())
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def turns_of(shared):
    """Each of one speaker's turns in a shared recording: its start in seconds, its sound and its words."""

    def cut(name, speaker):
        sound = decode(shared / "speech" / f"{name}.opus", quiet).samples / 32768
        rows = csv.DictReader((shared / "speech" / f"{name}.csv").read_text().splitlines())
        times = [(float(row["start"]), float(row["end"]), row["text"]) for row in rows if row["speaker"] == speaker]
        return [(start, sound[round(start * 16_000) : round(end * 16_000)], text) for start, end, text in times]

    return cut
