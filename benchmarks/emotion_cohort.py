"""Runs `compare --preset mirheidari2022` on rendered twin interviews: short, and then at the paper's size."""

import argparse
import csv
import json
import shutil
from pathlib import Path

import numpy as np
from common import COMMAND, ROOT, WRITTEN, load, measure, show
from render import FOLDER, RATE, Spoken, render, write_wav

from dyadscope.formats.delimited import to_delimited
from dyadscope.speech.audio import decode
from dyadscope.speech.progress import quiet

VOICES = {"parent": "mother", "interviewer": "therapist"}
WORDS = 70


def render_interviews() -> list[tuple[Path, list[Spoken], list[dict[str, str]]]]:
    """The first 70 words or so about each twin of the held-out interviews. Each line's speaker is its tag."""
    found, ratings = [], load(WRITTEN / "fmss" / "heldtwins-ratings.csv")
    for seed, (name, rows) in enumerate(load(WRITTEN / "fmss" / "heldtwins.csv").items()):
        path = FOLDER / "interviews" / f"{name}.wav"
        if not path.exists():
            lines, tags = [], []
            for twin, rating in enumerate(ratings[name], 1):
                own = [row for row in rows if row["child"] == rating["child"]]
                ends = np.cumsum([len(row["text"].split()) * (row["speaker"] == "parent") for row in own])
                for row in own[: np.searchsorted(ends, WORDS) + 1]:
                    lines.append((VOICES[row["speaker"]], row["text"]))
                    tags.append(f"{'mum' if row['speaker'] == 'parent' else 'int'}-t{twin}-general")
            sound, spoken = render(lines, seed)
            write_wav(path, sound).with_suffix(".json").write_text(
                json.dumps([(tag, *line[1:]) for tag, line in zip(tags, spoken, strict=True)])
            )
        found.append(
            (path, [Spoken(*line) for line in json.loads(path.with_suffix(".json").read_text())], ratings[name])
        )
    return found


def make_cohort(folder: Path, families: int, minutes: float | None) -> None:
    """With `minutes`, each interview is repeated to that much for each twin, and has its transcript. Without, it is
    a recording and its tags alone. No two files are the same, so that nothing is computed once for both."""
    shutil.rmtree(folder, ignore_errors=True)
    interviews, table, random = render_interviews(), [("file", "child", "warmth")], np.random.default_rng(0)
    texts = [row["text"] for rows in load(WRITTEN / "fmss" / "heldsingle.csv").values() for row in rows if row["code"]]
    for family in range(families):
        path, lines, ratings = interviews[family % len(interviews)]
        sound = decode(path, quiet).samples / 32768
        length = len(sound) / RATE
        times = round(2 * minutes * 60 / length) if minutes else 1
        path = write_wav(folder / f"f{family}.wav", np.tile(sound, times) + random.normal(0, 1e-3, times * len(sound)))
        if minutes:
            rows = [
                (tag, start + k * length, end + k * length, random.choice(texts) if k and tag[0] == "m" else text)
                for k in range(times)
                for tag, start, end, text in lines
            ]
            (path := path.with_suffix(".csv")).write_text(
                to_delimited([("speaker", "start", "end", "text"), *rows]), encoding="utf-8"
            )
        else:
            path.with_suffix(".txt").write_text(
                "".join(f"{start:.3f}\t{end:.3f}\t{tag}\n" for tag, start, end, _ in lines)
            )
        table += [(path.name, row["child"], row["warmth"]) for row in ratings]
    (folder / "ratings.csv").write_text(to_delimited(table), encoding="utf-8")


def run_preset(folder: Path, runs: tuple[str, ...], *options: str) -> None:
    command = [
        *COMMAND,
        "compare",
        "--preset",
        "mirheidari2022",
        "--ratings",
        str(folder / "ratings.csv"),
        "--target",
        "warmth",
    ]
    for name in runs:
        seconds, megabytes = measure([*command, "--out", str(folder / "out"), *options])
        rows = list(csv.DictReader((folder / "out" / "comparison.csv").read_text(encoding="utf-8-sig").splitlines()))
        show(
            f"{name}: {len(rows)} rows, {rows[0]['cases']} samples",
            f"{seconds:.0f} s, {megabytes:.0f} MB",
            "< 4 GB",
            megabytes < 4000,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("short", "full"))
    parser.add_argument("--repeats", default="5", help="of the five folds")
    options, folder = parser.parse_args(), ROOT / "build" / "cohort"
    if options.only != "full":
        print("Six short interviews, from recordings and tags alone")
        make_cohort(folder / "short", 6, None)
        run_preset(folder / "short", ("First run",), "--repeats", "1")
    if options.only != "short":
        print(f"37 interviews of five minutes for each twin, with transcripts; {options.repeats} repeats")
        make_cohort(folder / "full", 37, 5)
        run_preset(folder / "full", ("First run", "Rerun"), "--repeats", options.repeats)


if __name__ == "__main__":
    main()
