"""Ratings on ESConv and CaSiNo, the story detector, and personae at the paper's scale. See docs/accuracy.md."""

import argparse
import logging
import shutil
from random import Random

import numpy as np
from common import COMMAND, ROOT, SHARED, WRITTEN, load, measure, show

import dyadscope
from dyadscope.api.corpus import Reader
from dyadscope.api.narratives import parse_all
from dyadscope.api.plan import Plan
from dyadscope.formats.delimited import to_delimited

BUILD, ANNOMI = ROOT / "build" / "alliance", SHARED / "counselling" / "annomi.csv.gz"
SETS = {"esconv": ("empathy", None, 0.35), "casino": ("liking", "dialogue", 0.55)}


def score_ratings(name: str) -> None:
    target, group, least = SETS[name]
    files = [SHARED / "alliance" / f"{name}-{part}" for part in ("utterances.csv.gz", "ratings.csv")]
    report = dyadscope.compare(
        files[0], ratings=files[1], target=target, group=group, preset="martinez2019", cache=BUILD / "cache"
    )
    report.write(BUILD / f"{name}.html")
    print(f"{name}, {target}: MSE; Spearman (95% interval)", *report.summary[:3], sep="\n  ")
    for row in report.to_frame().fillna({"learner": ""}).itertuples():
        figures, ours = (
            f"{row.mse:.3f}; {row.spearman:.3f} ({row.spearman_low:.2f} to {row.spearman_high:.2f})",
            row.features == "dyadscope train",
        )
        show(f"{row.features} {row.learner}", figures, f">= {least}" * ours, row.spearman >= least if ours else None)


def score_stories() -> None:
    labels, conversations = load(WRITTEN / "annomi-stories.labels"), Reader().read([ANNOMI]).conversations
    parses, cases = parse_all(conversations, Plan(cache=BUILD / "cache")), []
    for conversation, parsed in zip(conversations, parses, strict=True):
        told = set(parsed.sentences[parsed.sentences[:, 3] > 0, 0].tolist())
        cases += [
            (int(conversation.name) % 2, row["story"] == "1", int(row["turn"]) in told)
            for row in labels.get(conversation.name, ())
        ]
    odd, truth, found = np.array(cases, bool).T
    print("Story detector on model-labelled AnnoMI turns: precision; recall; accuracy (always no)")
    for name, own in (("All", odd | ~odd), ("Odd-numbered conversations", odd)):
        hits = (truth & found)[own].sum()
        figures = (
            f"{hits / found[own].sum():.2f}; {hits / truth[own].sum():.2f}; {(truth == found)[own].mean():.2f} "
            f"({1 - truth[own].mean():.2f})"
        )
        show(f"{name}: {truth[own].sum()} stories in {own.sum()} turns", figures)


def time_scale(size: int) -> None:
    """Each conversation is 7,000 words: runs of turns drawn from AnnoMI and ESConv."""
    folder, random = BUILD / "scale", Random(0)
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "in").mkdir(parents=True)
    pool = [
        each.utterances
        for each in dyadscope.convert(ANNOMI, SHARED / "alliance" / "esconv-utterances.csv.gz").conversations
    ]
    details = [("conversation", "therapist", "client", "visit")]
    for number in range(size):
        rows, words = [("speaker", "text")], 0
        while words < 7000:
            own = random.choice(pool)
            start = random.randrange(len(own))
            run = [(said.speaker, said.text) for said in own[start : start + 20]]
            rows += run
            words += sum(len(text.split()) for _, text in run)
        (folder / "in" / f"s{number}.csv").write_text(to_delimited(rows), encoding="utf-8")
        details.append((f"s{number}", f"t{number % 386 % 40}", f"c{number % 386}", str(number // 386 + 1)))
    (folder / "details.csv").write_text(to_delimited(details))
    command = [
        *COMMAND,
        "personae",
        str(folder / "in"),
        "--details",
        str(folder / "details.csv"),
        "--out",
        str(folder / "out"),
    ]
    print(f"{size:,} conversations of 7,000 words, all speech, from text to report")
    for name in ("First run", "Rerun"):
        seconds, megabytes = measure([*command, "--all-speech"])
        show(name, f"{seconds:.0f} s, {megabytes:.0f} MB", "< 900 s, 4 GB", seconds < 900 and megabytes < 4000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("stories", *SETS, "scale"), nargs="+", default=["stories", *SETS, "scale"])
    parser.add_argument("--size", type=int, default=1235, help="the number of conversations, for scale")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    for name in options.only:
        score_ratings(name) if name in SETS else score_stories() if name == "stories" else time_scale(options.size)


if __name__ == "__main__":
    main()
