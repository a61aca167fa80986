"""Times a cohort of transcripts from `study add` to its export, and two workers against one. See docs/speed.md."""

import argparse
import shutil
from pathlib import Path
from random import Random
from statistics import median

from common import COMMAND, ROOT, measure, show
from inputs import write_play

FOLDER = ROOT / "build" / "cohort-of-transcripts"
USUAL = 2000
REPEATS = 3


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
    run("add", FOLDER / "added", write_play(FOLDER / "in", size, 150, Random(0)))
    print(f"study run on {size:,} transcripts, with one thread for each worker")
    ratios = []
    for repeat in range(REPEATS):
        studies = {count: shutil.copytree(FOLDER / "added", FOLDER / f"{repeat}-{count}") for count in (1, 2)}
        one, two = (run("run", study, "--workers", count)[0] for count, study in studies.items())
        ratios.append(one / two)
        show("One worker; two; their ratio", f"{one:.1f} s; {two:.1f} s; {one / two:.2f}")
    show("The median ratio", f"{median(ratios):.2f}", ">= 1.8", median(ratios) >= 1.8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[USUAL, 10 * USUAL])
    parser.add_argument("--workers", type=int, default=USUAL, help="transcripts for two workers and one; 0 skips it")
    options = parser.parse_args()
    for size in options.sizes:
        time_cohort(size)
    if options.workers:
        time_workers(options.workers)


if __name__ == "__main__":
    main()
