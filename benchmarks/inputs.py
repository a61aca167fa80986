"""Inputs of any size for timing, drawn at random from the benchmarks' data."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random

import numpy as np
from common import SHARED, WRITTEN, load
from render import RATE, write_wav

import dyadscope
from dyadscope.formats.delimited import to_delimited
from dyadscope.speech.audio import decode
from dyadscope.speech.progress import quiet

_RUN = 30


def write_table(path: Path, rows: Iterable[Sequence[object]]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(to_delimited(rows), encoding="utf-8", newline="")
    return path


def write_play(folder: Path, files: int, lines: int, random: Random) -> Path:
    """Runs of real play. A word is put into each longer line, so that a coder's memory of phrases can't help it."""
    rows = [row for own in load(SHARED / "play" / "speech-acts.csv").values() for row in own]
    words = sorted({word for row in rows for word in row["text"].split() if word.isalpha() and word.islower()})

    def vary(text: str) -> str:
        start, _, last = text.rpartition(" ")
        return f"{start} {random.choice(words)} {last}" if start else text

    for number in range(files):
        starts = [random.randrange(len(rows) - _RUN) for _ in range(lines // _RUN)]
        chosen = (row for start in starts for row in rows[start : start + _RUN])
        said = [(row["speaker"], 2 * i, vary(row["text"])) for i, row in enumerate(chosen)]
        write_table(folder / f"{folder.name}-{number:05}.csv", [("speaker", "start", "text"), *said])
    return folder


def write_codings(folder: Path, conversations: int, random: Random) -> tuple[Path, Path]:
    """Written therapy with its codes, and a second coding that differs on a tenth of the lines."""
    corpus = load(WRITTEN / "therapy.csv") | load(WRITTEN / "goal-line.csv")
    header, chosen = ("conversation", "speaker", "text", "code"), random.sample(sorted(corpus), conversations)
    rows = [[row[column] for column in header] for name in chosen for row in corpus[name]]
    other = [[*row[:3], "TA" if row[3] and row[1] == "parent" and random.random() < 0.1 else row[3]] for row in rows]
    return write_table(folder / "first.csv", [header, *rows]), write_table(folder / "second.csv", [header, *other])


def write_samples(folder: Path, files: int, random: Random) -> Path:
    """Speech samples of 70 sentences, about 750 words."""
    corpus = load(WRITTEN / "fmss" / "heldsingle.csv")
    texts = [row["text"] for rows in corpus.values() for row in rows if row["code"]]
    for number in range(files):
        rows = [("Interviewer", "Tell me about your child."), *(("Mother", text) for text in random.sample(texts, 70))]
        write_table(folder / f"{number}.csv", [("speaker", "text"), *rows])
    return folder


def write_therapy(folder: Path, files: int, random: Random) -> tuple[Path, Path]:
    """Support chats, and a table with a random rating of each."""
    pool, table = dyadscope.convert(SHARED / "alliance" / "esconv-utterances.csv.gz").conversations, []
    for number, chat in enumerate(random.sample(pool, files)):
        rows = [(said.speaker, said.text) for said in chat.utterances]
        write_table(folder / "in" / f"{number}.csv", [("speaker", "text"), *rows])
        table.append((number, f"t{number % 10}", random.randint(1, 7)))
    return folder / "in", write_table(folder / "ratings.csv", [("conversation", "therapist", "alliance"), *table])


def write_call(path: Path, seconds: int, random: Random) -> Path:
    """A stretch of a real call of two people, which is nearly all talk."""
    call = decode(SHARED / "speech" / "gecko-01.opus", quiet).samples.astype(np.float32) / 32768
    start = random.randrange(len(call) - seconds * RATE)
    return write_wav(path, call[start : start + seconds * RATE])
