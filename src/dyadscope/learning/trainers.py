"""The three ways to train a coder. Each can be fitted to some cases, asked about others, and saved."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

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
        self.lines, self.encoder, self.acts, self.context = lines, encoder, acts, context
        design = describe_lines(lines.conversations, encoder, acts.read_states, context=context)
        rows = np.cumsum([0, *(len(each.utterances) for each in lines.conversations)])[lines.places[:, 0]]
        self.designs = {role: design.take((rows + lines.places[:, 1])[own]) for role, own in lines.by_role.items()}

    def fit(self, cases: Index) -> Fitted:
        lines, labels, models = self.lines, {}, {}
        for role, own in lines.by_role.items():
            task, train = lines.to_task(role), np.flatnonzero(np.isin(own, cases))
            if len(train) > 1:
                labels[role], models[role] = (
                    list(getattr(task.scale, "names", ())),
                    fit_role(self.designs[role], task, train),
                )

        def guess(test: Index) -> Guesses:
            found: dict[int, dict[str, float]] = {}
            for role, model in models.items():
                rows = np.flatnonzero(np.isin(lines.by_role[role], test))
                table = special.softmax(model.predict(self.designs[role].take(rows)), axis=1) if len(rows) else ()
                found |= zip(
                    lines.by_role[role][rows], (dict(zip(labels[role], row, strict=True)) for row in table), strict=True
                )
            return [found.get(case, {}) for case in test]

        def write(folder: Path) -> Card:
            write_linear(models, folder)
            self.encoder.copy_to(folder)
            self.acts.copy_to(folder)
            settings = {"context": self.context}
            return Card(
                "",
                labels,
                f"{SENTENCES.source} and {self.acts.coder.card.name}",
                "",
                "",
                settings=settings,
                kind="linear",
                readable_text=HASHED_TEXT,
            )

        return Fitted(guess, write)


class Adapter:
    """Adapts a network that already knows the scheme."""

    def __init__(self, lines: CodedLines, base: Base) -> None:
        self.lines, self.base = lines, base
        found: dict[str, list[Any]] = {}
        for number, conversation in enumerate([*lines.conversations, *base.anchors]):
            own = to_lines(conversation)
            places = np.array(list(own))
            for role, rows, *arrays in base.predictor.describe(list(own.values()), with_inputs=True) if own else ():
                found.setdefault(role, []).append((np.column_stack([[number] * len(rows), places[rows]]), *arrays))
        self.described = {role: [np.vstack(column) for column in zip(*own, strict=True)] for role, own in found.items()}

    def fit(self, cases: Index) -> Fitted:
        lines, coder, adaptation = self.lines, self.base.predictor.coder, {}
        given = {tuple(lines.places[case].tolist()): lines.labels[case] for case in cases}
        numbers = set(lines.places[cases, 0].tolist())
        for role, (places, *arrays) in self.described.items():
            every, keys = Lines(*arrays), [tuple(place) for place in places.tolist()]
            coded = [row for row, key in enumerate(keys) if key in given]
            others = [
                row
                for row, key in enumerate(keys)
                if key[0] >= len(lines.conversations) or (key[0] in numbers and key not in given)
            ]
            if coded:
                labels, parts = coder.card.labels[role], self.base.parts
                wanted = ([own] if own in labels else parts[own] for own in (given[keys[row]] for row in coded))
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

        self.lines, self.base, self.progress = lines, base, progress
        if base:
            card = base.predictor.coder.card
            self.labels = card.labels
            self.settings = Settings(card.base, card.settings["layers"], epochs, 64, 3e-5, 3e-4, seed=lines.seed)
        else:
            self.labels = {role: list(getattr(lines.to_task(role).scale, "names", ())) for role in lines.by_role}
            size = min(max(len(lines) * epochs // 300, 12), 48)
            rate = 1.5e-4 if "minilm" in encoder.lower() else 5e-5
            self.settings = Settings(encoder, None, epochs, size, rate, run_ons=None, seed=lines.seed)

    def _teach(self, conversation: Conversation, base: Base) -> Conversation:
        """The base model's probabilities stand in for missing codes, and split a merged code."""
        units, lines = list(conversation.utterances), to_lines(conversation)
        for i, shares in zip(lines, base.predictor.predict_labels(list(lines.values())), strict=True):
            if shares and (code := units[i].code):
                parts = [code.label] if code.label in shares else base.parts[code.label]
                shares = {part: (shares[part] + 1e-9) / sum(shares[each] + 1e-9 for each in parts) for part in parts}
            units[i] = replace(units[i], code=Code("", probabilities=shares) if shares else None)
        return replace(conversation, utterances=tuple(units))

    def fit(self, cases: Index) -> Fitted:
        from dyadscope.learning.export import write_model
        from dyadscope.learning.fine_tune import fine_tune

        base, conversations = self.base, self.lines.keep_codes(cases)
        if base:
            conversations = [self._teach(each, base) for each in (*conversations, *base.anchors)]
        labels = {Role(role): own for role, own in self.labels.items()}
        start = base.predictor.coder.folder if base else None
        network = fine_tune(conversations, labels, self.settings, start=start, progress=self.progress)

        def write(folder: Path) -> Card:
            write_model(network, folder)
            settings, heat = asdict(self.settings), base.predictor.coder.card.temperature if base else 1.0
            note = f"{_NO_TEXT} A fine-tuned model may still answer a little differently to lines that it has seen."
            return Card("", self.labels, Path(self.settings.base).name, "", "", heat, settings, readable_text=note)

        def guess(test: Index) -> Guesses:
            """From the exported model, since that is what will be used."""
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
                write(Path(name)).write(Path(name))
                predictor = Predictor(Coder(Path(name)))
            return self.lines.guess(lambda each: (base.apply if base else code_lines)(each, predictor), test)

        return Fitted(guess, write)
