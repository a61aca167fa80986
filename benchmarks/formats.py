"""Times reading and writing each format, at three sizes, beside the time to code. See docs/speed.md."""

import argparse
import json
import logging
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import docx
from common import ROOT, load, to_conversation
from docx.text.paragraph import Paragraph

import dyadscope
from dyadscope.api.targets import SUFFIXES
from dyadscope.formats.typed import to_caption

WRITE_ONLY = ("html", "boris", "datavyu", "summary")


def make_conversation(size: int) -> dyadscope.Conversation:
    """Written dialogue, a line every three seconds. It repeats after about 45,000 lines."""
    rows = [
        row for path in sorted(ROOT.glob("training/data/dpics-*.csv")) for each in load(path).values() for row in each
    ]
    conversation = to_conversation("play", ((row["speaker"], row["text"]) for row in islice(cycle(rows), size)))
    timed = (replace(said, start_ms=3000 * i, end_ms=3000 * i + 2500) for i, said in enumerate(conversation.utterances))
    return replace(conversation, utterances=tuple(timed))


def write_read_only(conversation: dyadscope.Conversation, folder: Path) -> dict[str, Path]:
    """Files in the formats that dyadscope reads but does not write."""
    paths = {"word": folder / "play.docx", "whisper": folder / "whisper.json", "rttm": folder / "play.rttm"}
    document = docx.Document()
    last: Paragraph = document.add_paragraph()
    segments, turns = [], []
    for said in conversation.utterances:
        last.insert_paragraph_before(to_caption(said))
        start, words = (said.start_ms or 0) / 1000, said.text.split()
        step = 2.5 / len(words)
        timed = [{"word": w, "start": start + i * step, "end": start + (i + 1) * step} for i, w in enumerate(words)]
        segments.append(
            {"start": start, "end": start + 2.5, "text": said.text, "speaker": said.speaker, "words": timed}
        )
        turns.append(f"SPEAKER play 1 {start} 2.5 <NA> <NA> {said.speaker} <NA> <NA>\n")
    document.save(str(paths["word"]))
    paths["whisper"].write_text(json.dumps({"segments": segments}))
    paths["rttm"].write_text("".join(turns))
    return paths


def clock(work: Callable[[], object], times: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[150, 10_000, 100_000], help="utterances")
    parser.add_argument("--only", nargs="+", metavar="FORMAT")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    for size in options.sizes:
        conversation, times = make_conversation(size), 3 if size < 1000 else 1
        results: list[dyadscope.Result] = []
        coding = clock(lambda: results.append(dyadscope.code(conversation, units="given")), times)  # noqa: B023
        print(f"\n{size:,} utterances, in one process; coding takes {coding:.3f} s", flush=True)
        print(f"{'format':<10} {'write s':>9} {'read s':>9} {'read / coding':>14}")
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            paths = write_read_only(conversation, folder)
            for kind in options.only or (*SUFFIXES, *paths):
                path = paths.get(kind, folder / f"{kind}{SUFFIXES.get(kind)}")
                row = f"{kind:<10} "
                row += f"{clock(partial(results[0].write, path, to=kind), times):9.3f}" if kind in SUFFIXES else " " * 9
                if kind not in WRITE_ONLY:
                    reading = clock(partial(dyadscope.convert, path), times)
                    row += f" {reading:9.3f} {reading / coding:14.0%}" + "  MISSED" * (reading > coding / 5)
                print(row, flush=True)


if __name__ == "__main__":
    main()
