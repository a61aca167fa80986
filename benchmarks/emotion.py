"""Expressed emotion on held-out written samples, and voice features on EmoDB beside openSMILE. See docs/accuracy.md."""

import argparse
import csv
import logging
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import SHARED, WRITTEN, load, show, to_conversation
from render import FOLDER, RATE, write_wav
from scipy import signal, stats

import dyadscope
from dyadscope.features.prosody import describe_prosody
from dyadscope.features.smile import FUNCTIONALS, SETS, describe_with_smile
from dyadscope.features.text import to_tokens
from dyadscope.methods.emotion.scheme import NEGATIVE, POSITIVE
from dyadscope.speech.audio import decode
from dyadscope.speech.progress import quiet

HELD, EMODB = WRITTEN / "fmss", SHARED / "emotion-voice"


def to_interview(name: str, rows: list[dict[str, str]], *, bare: bool = False) -> dyadscope.Conversation:
    """Each turn is one line, with no codes. A `bare` one also loses its capitals and punctuation."""
    turns: list[tuple[str, str]] = []
    for row in rows:
        text = " ".join(token.word for token in to_tokens(row["text"])) if bare else row["text"]
        same = turns and turns[-1][0] == row["speaker"]
        turns.append((row["speaker"], f"{turns.pop()[1]} {text}" if same else text))
    return to_conversation(name, turns)


def score_ratings() -> None:
    corpus, ratings = load(HELD / "heldsingle.csv"), load(HELD / "heldsingle-ratings.csv")
    truth = {name: [float(own[0][name]) for own in ratings.values()] for name in ("warmth", "negativity")}
    for name, labels in (("positive_comments", POSITIVE), ("negative_comments", NEGATIVE)):
        truth[name] = [sum(row["code"] in labels for row in rows) for rows in corpus.values()]
    for bare in (False, True):
        print(f"{len(corpus)} held-out written samples, as whole turns" + " with no capitals or punctuation" * bare)
        found = dyadscope.emotion([to_interview(name, rows, bare=bare) for name, rows in corpus.items()]).to_frame()
        for name, given in truth.items():
            rho, error = stats.spearmanr(found[name], given).statistic, np.abs(found[name] - given).mean()
            show(f"{name}: Spearman; mean error", f"{rho:.3f}; {error:.2f}", ">= 0.85", rho >= 0.85)
        inside = [
            (found[f"{name}_low"] <= truth[name]) & (found[f"{name}_high"] >= truth[name])
            for name in ("warmth", "negativity")
        ]
        show("Ratings inside their 90% interval", f"{np.mean(inside):.0%}")
        critical = [any(row["code"] == "CRIT" for row in rows) for rows in corpus.values()]
        bonds = found["magana_relationship"] == [own[0]["relationship"] for own in ratings.values()]
        show(
            "Right on any criticism; on the relationship",
            f"{((found['magana_criticisms'] > 0) == critical).mean():.0%}; {bonds.mean():.0%}",
        )


def score_twins(file: str) -> None:
    corpus, ratings, right = load(HELD / f"{file}.csv"), load(HELD / f"{file}-ratings.csv"), {}
    for name, rows in corpus.items():
        interview = to_conversation(name, ((row["speaker"], row["text"]) for row in rows))
        # A line that a person coded is never cut, so each sentence keeps its row.
        whole = replace(
            interview, utterances=tuple(replace(said, code=dyadscope.Code("NEU")) for said in interview.utterances)
        )
        found = (
            dyadscope.emotion(whole, children=[row["child"] for row in ratings[name]])
            .to_frame("sentences")["speaker"]
            .str.split("-")
            .str[1]
        )
        children = {f"t{number}": row["child"] for number, row in enumerate(ratings[name], 1)}
        for row, child in zip(rows, (children.get(tag, tag) for tag in found), strict=True):
            right.setdefault((row["speaker"], row["child"] == "both"), []).append(row["child"] == child)
    print(f"{file}: {len(corpus)} held-out written twin interviews, with names and no tags")
    single, both = right["parent", False], right["parent", True]
    for name, own in (("The caregiver's sentences about one twin", single), ("With those about both", single + both)):
        show(f"{name} ({len(own)})", f"{np.mean(own):.1%}", ">= 90%", np.mean(own) >= 0.9)


def to_tape(sound: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Wow and flutter, a narrow band, saturation, hiss 15 dB down, mains hum, and a dropout every two seconds."""
    time = np.arange(len(sound)) / RATE
    drift = 0.003 * np.sin(2 * np.pi * 0.8 * time + random.uniform(0, 6)) + 0.001 * np.sin(2 * np.pi * 9 * time)
    sound = np.interp(np.cumsum(1 + drift), np.arange(len(sound)), sound)
    sound = signal.sosfilt(signal.butter(3, (120, 5000), "bandpass", fs=RATE, output="sos"), sound)
    sound = np.tanh(sound / sound.std() * 0.3)
    for start in random.integers(0, len(sound), len(sound) // (2 * RATE)):
        sound[start : start + random.integers(300, 1500)] *= 0.03
    noise = random.normal(size=len(sound)) + 0.4 * np.sin(2 * np.pi * 50 * time)
    return (sound + noise * sound.std() * 10 ** (-15 / 20)) * 0.4


def make_tapes() -> Path:
    folder, random, rows = FOLDER / "emodb-tape", np.random.default_rng(0), [["file", "speaker", "emotion"]]
    for row in csv.DictReader((EMODB / "labels.csv").read_text().splitlines()):
        path = (folder / row["file"]).with_suffix(".wav")
        write_wav(path, to_tape(decode(EMODB / row["file"], quiet).samples / 32768, random))
        rows.append([path.name, row["speaker"], row["emotion"]])
    (folder / "labels.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    return folder


def score_voice() -> None:
    theirs = [name + end for name in SETS for end in ("", FUNCTIONALS)]
    for title, folder in (("EmoDB", EMODB), ("EmoDB with tape-like noise", make_tapes())):
        print(f"{title}: unweighted recall, each speaker held out in turn, logistic regression")
        options = {"target": "emotion", "group": "speaker", "folds": 10, "cache": FOLDER / "features"}
        names = ["voice", "prosody", *theirs]
        report = dyadscope.compare(ratings=folder / "labels.csv", features=names, learners=["logistic"], **options)
        recall = report.to_frame().set_index("features")["macro_recall"]
        best, least = recall[theirs].idxmax(), 0.85 if folder == EMODB else 0
        show(
            "Default voice features",
            f"{recall['voice']:.3f}",
            ">= 0.85, " * bool(least) + "> best",
            recall["voice"] > max(recall[best], least),
        )
        show("Their prosody and spectrum alone", f"{recall['prosody']:.3f}")
        show(f"The best openSMILE set: {best}", f"{recall[best]:.3f}")


def time_prosody() -> None:
    print("Prosody and spectrum beside eGeMAPS, on one thread")
    clips = [decode(path, quiet).samples for path in sorted(EMODB.glob("*.opus"))[::4]]
    call = decode(SHARED / "speech" / "gecko-01.opus", quiet).samples[: 300 * RATE]
    for name, sounds in ((f"{len(clips)} sentences", clips), ("Five minutes of a call", [call])):
        seconds = []
        for describe in (describe_prosody, lambda own: describe_with_smile(own, f"egemaps{FUNCTIONALS}", None)):
            describe(clips[:1])
            start = time.process_time()
            for sound in sounds:
                describe([sound])
            seconds.append(time.process_time() - start)
        ratio = seconds[1] / seconds[0]
        show(
            f"{name}: ours; openSMILE; ratio",
            f"{seconds[0]:.2f} s; {seconds[1]:.2f} s; {ratio:.1f}",
            ">= 2",
            ratio >= 2,
        )


def main() -> None:
    parts = {
        "ratings": score_ratings,
        "twins": lambda: [score_twins(file) for file in ("heldlast", "heldpairs", "heldtwins")],
        "speed": time_prosody,
        "voice": score_voice,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    logging.disable(logging.WARNING)
    for name in parser.parse_args().only:
        parts[name]()


if __name__ == "__main__":
    main()
