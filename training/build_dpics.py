"""Rebuilds the default DPICS model from the dialogues in training/data. See docs/model.md."""

import argparse
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path
from random import Random

import torch
from teaching import Teachers
from variation import vary

import dyadscope
from dyadscope import Conversation, Role
from dyadscope.cli.progress import show_progress
from dyadscope.features.context import SLOTS
from dyadscope.formats.delimited import to_delimited
from dyadscope.learning.card import Card
from dyadscope.learning.coder import Coder, Predictor
from dyadscope.learning.export import write_model
from dyadscope.learning.fine_tune import Settings, fine_tune
from dyadscope.methods.dpics.scheme import ANCHORS, DEFAULT_MODEL, LABELS

HERE = Path(__file__).resolve().parent
TEACHERS = {
    "minilm": Settings(epochs=3, run_ons=0, seed=1),
    "e5": Settings(base="intfloat/e5-small-v2", layers=6, epochs=3, encoder_rate=1.8e-4, run_ons=0, seed=2),
}
STUDENT = Settings(layers=4, epochs=5, encoder_rate=2.2e-4)
TEMPERATURE = 1.15
"""The best on the tuning half of the real families, as benchmarks/accuracy.py reports it."""

# A coach's lines get no code, but are context for the parent's.
ROLES = LABELS | {Role.THERAPIST: ()}

Rewrite = Callable[[Conversation, Random], Conversation]


def train(
    conversations: tuple[Conversation, ...], settings: Settings, rewrite: Rewrite, folder: Path, threads: int
) -> None:
    torch.set_num_threads(threads)
    lines = sum(len(conversation.utterances) for conversation in conversations)
    card = Card(
        name="dpics-1",
        labels={role.value: list(labels) for role, labels in ROLES.items()},
        base=settings.base,
        trained_on=f"{lines:,} lines of invented English dialogue, model-written and model-labelled; no real family's",
        checked_against="model-labelled transcripts, not yet trained coders",
        settings=asdict(settings) | {"second_view": list(SLOTS[:4])},
        readable_text=f"Its training text is invented. {ANCHORS} is a sample of it.",
    )
    with show_progress() as progress:
        write_model(fine_tune(conversations, ROLES, settings, vary=rewrite, progress=progress), folder)
    card.write(folder)


def write_anchors(conversations: tuple[Conversation, ...], folder: Path) -> None:
    """The openings of a spread of dialogues. An adapted model rehearses on them, so as not to forget."""
    whole = [each for each in conversations if len(each.utterances) >= 24]
    sample = whole[:: len(whole) // 90 + 1]
    rows = [(i, each.roles[said.speaker], said.text) for i, each in enumerate(sample) for said in each.utterances[:24]]
    (folder / ANCHORS).write_bytes(to_delimited([("conversation", "speaker", "text"), *rows]).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=DEFAULT_MODEL, help="the model folder (default: the package's)")
    parser.add_argument("--teachers", type=Path, default=HERE.parent / "build" / "teachers", help="where they go")
    parser.add_argument("--keep-teachers", action="store_true", help="use the teachers of the last run")
    parser.add_argument("--trial", action="store_true", help="a tiny run on 1%% of the data, to test the recipe")
    options = parser.parse_args()

    conversations = dyadscope.convert(sorted((HERE / "data").glob("dpics-*.csv"))).conversations
    conversations = conversations[:: 100 if options.trial else 1]
    shrink = {"epochs": 1, "layers": 1, "base": STUDENT.base} if options.trial else {}
    folders = {name: options.teachers / name for name in TEACHERS}
    cores = os.cpu_count() or 1
    if not options.keep_teachers:
        with ProcessPoolExecutor(len(TEACHERS), multiprocessing.get_context("spawn")) as pool:
            threads = max(cores // len(TEACHERS), 1)
            jobs = [
                pool.submit(train, conversations, replace(settings, **shrink), vary, folders[name], threads)
                for name, settings in TEACHERS.items()
            ]
            for job in jobs:
                job.result()
    teachers = Teachers([Predictor(Coder(folder), remembered=200_000) for folder in folders.values()], conversations)
    train(conversations, replace(STUDENT, **shrink), teachers.teach, options.out, cores)
    replace(Card.from_folder(options.out), temperature=TEMPERATURE).write(options.out)
    write_anchors(conversations, options.out)
    print(f"Wrote {options.out}. Run `python benchmarks/accuracy.py --write-card` to score it.")


if __name__ == "__main__":
    main()
