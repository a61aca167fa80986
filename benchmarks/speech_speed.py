"""Times the whole `transcribe` command beside faster-whisper's batched mode. See docs/speed.md."""

import argparse
import os
import sys
from pathlib import Path

import numpy as np
from common import COMMAND, SHARED, load, measure, show
from render import FOLDER, RATE, write_wav

from dyadscope.models.catalogue import DEFAULT_WHISPER
from dyadscope.models.library import Library
from dyadscope.speech.audio import decode
from dyadscope.speech.progress import quiet

# Words alone, with its own defaults, from the same converted weights. Its decoding fails on PyAV 19, so ours is used.
PEER = """
import os, pathlib, sys
from faster_whisper import BatchedInferencePipeline, WhisperModel
from dyadscope.speech.audio import decode
sound = decode(pathlib.Path(sys.argv[2]), lambda *_: None).samples.astype("float32") / 32768
model = WhisperModel(sys.argv[1], compute_type="int8", cpu_threads=os.cpu_count())
print(*(segment.text for segment in BatchedInferencePipeline(model).transcribe(sound)[0]))
"""


def make_recording(minutes: float, talk: float) -> Path:
    """A real two-person call of nine minutes that is nearly all talk, cut or repeated to length.

    Only the share `talk` of it is left; the rest is made silent.
    """
    load(SHARED / "play" / "coded.csv")
    call = decode(SHARED / "speech" / "gecko-01.opus", quiet).samples.astype(np.float32) / 32768
    call[round(talk * len(call)) :] = 0
    return write_wav(FOLDER / f"call-{minutes:g}.wav", np.resize(call, round(minutes * 60 * RATE)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minutes", nargs="*", type=float, default=[5, 60])
    parser.add_argument("--talk", type=float, default=1, help="the share that is talk; less is quicker")
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--model", default=DEFAULT_WHISPER)
    options = parser.parse_args()
    folder = Library().get_whisper(options.model)
    for minutes in options.minutes:
        path = str(make_recording(minutes, options.talk))
        print(f"{minutes:g} minutes, {options.talk:.0%} talk, {options.model}, on {os.cpu_count()} cores")
        ours, megabytes = measure([*COMMAND, "transcribe", path, "--model", options.model, "--format", "csv"])
        show(
            "dyadscope: words, times, speakers and roles",
            f"{ours:.1f} s, {megabytes:.0f} MB",
            "< 2,000 MB",
            megabytes < 2000,
        )
        if not options.no_peer:
            peer, megabytes = measure([sys.executable, "-c", PEER, str(folder), path])
            show("faster-whisper, batched: words alone", f"{peer:.1f} s, {megabytes:.0f} MB")
            show("Its time over ours", f"{peer / ours:.2f}", ">= 2", peer / ours >= 2)


if __name__ == "__main__":
    main()
