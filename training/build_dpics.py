"""Rebuilds the default DPICS model from the dialogues in training/data. See docs/model.md."""

import argparse
import logging
from dataclasses import asdict, replace
from pathlib import Path

from variation import vary

import dyadscope
from dyadscope.learning.card import Card
from dyadscope.learning.export import write_model
from dyadscope.learning.fine_tune import Settings, fine_tune
from dyadscope.methods.dpics.scheme import DEFAULT_MODEL, LABELS

DATA = Path(__file__).parent / "data"
SETTINGS = Settings(layers=4, epochs=4, encoder_rate=2.2e-4)
TEMPERATURE = 1.0
"""The best on the tuning half of the real families, as benchmarks/accuracy.py reports it."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=DEFAULT_MODEL, help="the model folder (default: the package's)")
    parser.add_argument("--trial", action="store_true", help="one pass over 1%% of the data, to test the recipe")
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("dyadscope").setLevel(logging.INFO)

    conversations = dyadscope.convert(sorted(DATA.glob("dpics-*.csv"))).conversations
    settings = SETTINGS
    if options.trial:
        conversations, settings = conversations[::100], replace(SETTINGS, epochs=1)
    # A coach's lines get no code, but teach the model to tell that role.
    labels = LABELS | {dyadscope.Role.THERAPIST: ()}
    network = fine_tune(conversations, labels, settings, vary=vary)
    lines = sum(len(conversation.utterances) for conversation in conversations)
    card = Card(
        name="dpics-1",
        labels={role.value: list(own) for role, own in labels.items()},
        base=settings.base,
        trained_on=f"{lines:,} lines of invented English dialogue, model-written and model-labelled; no real family's",
        checked_against="model-labelled transcripts, not yet trained coders",
        temperature=TEMPERATURE,
        settings=asdict(settings),
    )
    write_model(network, card, options.out)
    print(f"Wrote {options.out}. Run `python benchmarks/accuracy.py --write-card` to score it.")


if __name__ == "__main__":
    main()
