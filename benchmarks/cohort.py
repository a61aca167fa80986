"""Times a cohort of transcripts from `study add` to its export, and two workers against one. See docs/speed.md."""

import argparse
import shutil
from pathlib import Path
from random import Random

from common import COMMAND, ROOT, measure, show
from inputs import write_play

FOLDER = ROOT / "build" / "cohort-of-transcripts"
USUAL = 2000


def run(action: str, study: Path, *options: object) -> tuple[float, float]:
    return measure([*COMMAND, "study", action, str(study), *map(str, options)])


def time_cohort(size: int) -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    files, study = write_play(FOLDER / "in", size, 150, Random(size)), FOLDER / "study"
    print(f"{size:,} five-minute transcripts")
    steps = {
        "add": run("add", study, files),
        "run": run("run", study),
        "export": run("export", study, "--out", FOLDER / "all.csv"),
    }
    for name, (seconds, megabytes) in (steps | {"run, with nothing to do": run("run", study)}).items():
        show(f"study {name}", f"{seconds:.1f} s, {megabytes:.0f} MB")
    seconds, megabytes = sum(each[0] for each in steps.values()), max(each[1] for each in steps.values())
    most = 300 * max(size / USUAL, 1)
    show("In all", f"{seconds:.0f} s, {megabytes:.0f} MB", f"{most:.0f} s, 1.5 GB", seconds < most and megabytes < 1500)


def time_workers(size: int) -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    run("add", FOLDER / "1", write_play(FOLDER / "in", size, 150, Random(0)))
    shutil.copytree(FOLDER / "1", FOLDER / "2")
    print(f"study run on {size:,} transcripts, with one thread for each worker")
    one, two = (run("run", FOLDER / count, "--workers", count)[0] for count in "12")
    show("One worker; two", f"{one:.1f} s; {two:.1f} s")
    show("Two over one", f"{one / two:.2f}", ">= 1.8", one / two >= 1.8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[USUAL, 10 * USUAL])
    parser.add_argument("--workers", type=int, default=1000, help="transcripts for two workers against one; 0 skips it")
    options = parser.parse_args()
    for size in options.sizes:
        time_cohort(size)
    if options.workers:
        time_workers(options.workers)


if __name__ == "__main__":
    main()
