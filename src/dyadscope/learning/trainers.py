"""The three ways to train a coder. Each can be fitted to some cases, asked about others, and saved."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from safetensors.numpy import save_file
from scipy import special

from dyadscope.conversation import Code, Conversation, Role
from dyadscope.features.sentence_vectors import SentenceEncoder
from dyadscope.features.turns import describe_lines
from dyadscope.learning.adaptation import Lines, fit_adaptation
from dyadscope.learning.card import Card
from dyadscope.learning.coded_lines import CodedLines, Guesses
from dyadscope.learning.coder import ADAPTATION, Coder, Predictor, code_lines, to_lines
from dyadscope.learning.folds import Index
from dyadscope.learning.linear import HASHED_TEXT, write_linear
from dyadscope.learning.metrics import Numbers
from dyadscope.learning.scheme_coder import fit_role
from dyadscope.models.catalogue import SENTENCES
from dyadscope.speech.progress import Progress

_NO_TEXT = "No training text is stored or can be read from its files, which hold only weights."

Apply = Callable[[Conversation, Predictor], Conversation]
"""Codes a conversation with a network, under a scheme's rules."""


class Fitted(NamedTuple):
    """`write` fills a folder, and returns the card, which the caller completes."""

    guess: Callable[[Index], Guesses]
    write: Callable[[Path], Card]


class Trainer(Protocol):
    def fit(self, cases: Index) -> Fitted: ...


class Base(NamedTuple):
    """A model to go on from. `anchors` are conversations of every kind that it knows."""

    predictor: Predictor
    apply: Apply
    anchors: Sequence[Conversation]
    parts: Mapping[str, Sequence[str]]
    """The labels that a merged code stands for."""


class LinearTrainer:
    """Learns any scheme, role by role. `acts` is a network that knows kinds of speech act."""

    def __init__(self, lines: CodedLines, encoder: SentenceEncoder, acts: Predictor, *, context: bool) -> None:
        self.lines = lines
        self.encoder = encoder
        self.acts = acts
        self.context = context
        design = describe_lines(lines.conversations, encoder, acts.read_states, context=context)
        firsts = np.cumsum([0, *(len(each.utterances) for each in lines.conversations)])
        numbers, places = lines.places.T
        rows = firsts[numbers] + places
        self.designs = {role: design.take(rows[own]) for role, own in lines.by_role.items()}

    def fit(self, cases: Index) -> Fitted:
        lines = self.lines
        labels, models = {}, {}
        for role, own in lines.by_role.items():
            train = np.flatnonzero(np.isin(own, cases))
            if len(train) > 1:
                task = lines.to_task(role)
                labels[role] = list(task.classes)
                models[role] = fit_role(self.designs[role], task, train)

        def guess(test: Index) -> Guesses:
            found: dict[int, dict[str, float]] = {}
            for role, model in models.items():
                rows = np.flatnonzero(np.isin(lines.by_role[role], test))
                if len(rows):
                    table = special.softmax(model.predict(self.designs[role].take(rows)), axis=1)
                    for case, shares in zip(lines.by_role[role][rows], table, strict=True):
                        found[case] = dict(zip(labels[role], shares, strict=True))
            return [found.get(case, {}) for case in test]

        def write(folder: Path) -> Card:
            write_linear(models, folder)
            self.encoder.copy_to(folder)
            self.acts.copy_to(folder)
            return Card(
                name="",
                labels=labels,
                base=f"{SENTENCES.source} and {self.acts.coder.card.name}",
                trained_on="",
                checked_against="",
                settings={"context": self.context},
                kind="linear",
                readable_text=HASHED_TEXT,
            )

        return Fitted(guess, write)


def _describe(conversations: Sequence[Conversation], predictor: Predictor) -> dict[str, tuple[Numbers, Lines]]:
    """By role: each line's conversation and place in it, and what the network makes of those lines."""
    found: dict[str, list[tuple[Numbers, Numbers, Numbers]]] = {}
    for number, conversation in enumerate(conversations):
        lines = to_lines(conversation)
        if not lines:
            continue
        places = np.array([(number, place) for place in lines])
        for role, rows, logits, inputs in predictor.describe(list(lines.values()), with_inputs=True):
            found.setdefault(role, []).append((places[rows], logits, inputs))
    described = {}
    for role, parts in found.items():
        places, logits, inputs = (np.vstack(column) for column in zip(*parts, strict=True))
        described[role] = places, Lines(logits, inputs)
    return described


class Adapter:
    """Adapts a network that already knows the scheme."""

    def __init__(self, lines: CodedLines, base: Base) -> None:
        self.lines = lines
        self.base = base
        self.described = _describe([*lines.conversations, *base.anchors], base.predictor)

    def fit(self, cases: Index) -> Fitted:
        lines = self.lines
        coder = self.base.predictor.coder
        given = {tuple(lines.places[case].tolist()): lines.labels[case] for case in cases}
        numbers = set(lines.places[cases, 0].tolist())
        first_anchor = len(lines.conversations)
        adaptation = {}
        for role, (places, every) in self.described.items():
            keys = [tuple(place) for place in places.tolist()]
            coded = [row for row, key in enumerate(keys) if key in given]
            others = [
                row
                for row, (number, place) in enumerate(keys)
                if number >= first_anchor or (number in numbers and (number, place) not in given)
            ]
            if coded:
                labels = coder.card.labels[role]
                codes = [given[keys[row]] for row in coded]
                wanted = [[code] if code in labels else self.base.parts[code] for code in codes]
                allowed = np.array([[label in own for label in labels] for own in wanted], np.float32)
                adaptation[role] = fit_adaptation(every.take(coded), allowed, every.take(others))
        predictor = self.base.predictor.adapted(adaptation)

        def write(folder: Path) -> Card:
            predictor.copy_to(folder)
            save_file(adaptation, folder / ADAPTATION)
            return replace(
                coder.card,
                base=coder.card.name,
                settings={**coder.card.settings, "adapted": True},
                readable_text=_NO_TEXT,
            )

        return Fitted(lambda test: lines.guess(lambda each: self.base.apply(each, predictor), test), write)


class Tuner:
    """Fine-tunes an encoder, or the `base` model if there is one. Needs the torch extra."""

    def __init__(self, lines: CodedLines, base: Base | None, encoder: str, epochs: int, progress: Progress) -> None:
        from dyadscope.learning.fine_tune import Settings

        self.lines = lines
        self.base = base
        self.progress = progress
        if base:
            card = base.predictor.coder.card
            self.labels = card.labels
            self.settings = Settings(
                base=card.base,
                layers=card.settings["layers"],
                epochs=epochs,
                batch_lines=64,
                encoder_rate=3e-5,
                head_rate=3e-4,
                seed=lines.seed,
            )
        else:
            self.labels = {role: list(lines.to_task(role).classes) for role in lines.by_role}
            self.settings = Settings(
                base=encoder,
                epochs=epochs,
                batch_lines=min(max(len(lines) * epochs // 300, 12), 48),
                encoder_rate=1.5e-4 if "minilm" in encoder.lower() else 5e-5,
                run_ons=None,
                seed=lines.seed,
            )

    def _teach(self, conversation: Conversation, base: Base) -> Conversation:
        """The base model's probabilities stand in for missing codes, and split a merged code."""
        units = list(conversation.utterances)
        lines = to_lines(conversation)
        for i, shares in zip(lines, base.predictor.predict_labels(list(lines.values())), strict=True):
            if shares and (code := units[i].code):
                parts = [code.label] if code.label in shares else base.parts[code.label]
                shares = {part: (shares[part] + 1e-9) / sum(shares[each] + 1e-9 for each in parts) for part in parts}
            units[i] = replace(units[i], code=Code("", probabilities=shares) if shares else None)
        return replace(conversation, utterances=tuple(units))

    def fit(self, cases: Index) -> Fitted:
        from dyadscope.learning.export import write_model
        from dyadscope.learning.fine_tune import fine_tune

        base = self.base
        conversations = self.lines.keep_codes(cases)
        if base:
            conversations = [self._teach(each, base) for each in (*conversations, *base.anchors)]
        labels = {Role(role): own for role, own in self.labels.items()}
        start = base.predictor.coder.folder if base else None
        network = fine_tune(conversations, labels, self.settings, start=start, progress=self.progress)

        def write(folder: Path) -> Card:
            write_model(network, folder)
            note = f"{_NO_TEXT} A fine-tuned model may still answer a little differently to lines that it has seen."
            return Card(
                name="",
                labels=self.labels,
                base=Path(self.settings.base).name,
                trained_on="",
                checked_against="",
                temperature=base.predictor.coder.card.temperature if base else 1.0,
                settings=asdict(self.settings),
                readable_text=note,
            )

        def guess(test: Index) -> Guesses:
            """From the exported model, since that is what will be used."""
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
                folder = Path(name)
                card = write(folder)
                card.write(folder)
                predictor = Predictor(Coder(folder))
            apply = base.apply if base else code_lines
            return self.lines.guess(lambda each: apply(each, predictor), test)

        return Fitted(guess, write)
