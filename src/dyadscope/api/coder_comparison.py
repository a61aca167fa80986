"""Compares ways to code lines: within one data set, across two, and with each test group's peers added."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from dyadscope.api.corpus import Corpus, list_some
from dyadscope.api.given_codes import find_codes, keep_learnable, keep_roles, load_base, to_cases
from dyadscope.api.plan import Plan
from dyadscope.api.rows import gather_pairs
from dyadscope.api.training import DEFAULT_TRAINING, SHIPPED, choose_trainer
from dyadscope.conversation import Conversation, InputError, Role
from dyadscope.learning.coded_lines import CodedLines, Guesses
from dyadscope.learning.comparison import BASELINE, Comparison, Predictions
from dyadscope.learning.folds import Index, Split, check_groups, hold_out_each, to_splits
from dyadscope.learning.search import INNER_FOLDS, Features, Pair, search
from dyadscope.learning.text_features import Texts, is_encoder
from dyadscope.learning.trainers import Base, Trainer
from dyadscope.methods.dpics import lin2023
from dyadscope.models.extras import require
from dyadscope.report import scores
from dyadscope.report.document import Part, Report, Table, Text

_TUNED = "fine-tuned"
_TEST_MARK = ""
"""The detail that marks a test conversation. No table's column has this name."""

_Method = Callable[[Sequence[Split]], Iterator[Guesses]]


@dataclass
class _Bench:
    """The methods, on one role's lines."""

    lines: CodedLines
    base: Base | None
    plan: Plan
    preset: bool
    corpus: Corpus

    @property
    def role(self) -> str:
        return str(self.lines.roles[0])

    @cached_property
    def before(self) -> list[str]:
        return [said.text if (said := self.lines.to_utterance(case, -1)) else "" for case in range(len(self.lines))]

    def _to_features(self, name: str) -> Features:
        texts = [said.text for said in self.lines.utterances]
        if self.plan.context:
            texts += self.before
        sides = 2 if self.plan.context else 1
        blocks = Texts(texts, self.plan.sources).to_blocks(name)
        by_side = (replace(each, inputs=own) for each in blocks for own in np.split(each.inputs, sides))
        return Features(name, tuple(by_side))

    @cached_property
    def pairs(self) -> list[Pair]:
        usual = [(features, learner) for features in ("bow", "tfidf") for learner in ("logistic", "svm")]
        default = lin2023.PAIRS if self.preset else usual
        return gather_pairs(default, self._to_features, self.plan, self.corpus, for_classes=True)

    @cached_property
    def trainer(self) -> Trainer:
        return choose_trainer(self.lines, self.base, replace(self.plan, fine_tune=False, encoder=None))

    def _tune(self, name: str, splits: Sequence[Split]) -> Iterator[Guesses]:
        require("torch", "--fine-tune")
        from dyadscope.learning.line_tuning import EPOCHS, Text, tune_lines

        plan = self.plan
        task = self.lines.to_task(self.role)
        names = task.classes
        folder = plan.sources.library.get_encoder(name)
        said = (each.text for each in self.lines.utterances)
        texts: list[Text] = list(zip(self.before, said, strict=True)) if plan.context else list(said)
        for train, test, _ in splits:
            own = [texts[case] for case in train]
            model = tune_lines(
                folder, own, task.truth[train], len(names), plan.seed, plan.epochs or EPOCHS, plan.progress
            )
            yield [dict(zip(names, row, strict=True)) for row in model.predict([texts[case] for case in test])]

    def _train(self, splits: Sequence[Split]) -> Iterator[Guesses]:
        for done, split in enumerate(splits):
            self.plan.progress("Cross-validating the default coder", done, len(splits))
            yield self.trainer.fit(split.train).guess(split.test)

    def _apply(self, base: Base, splits: Sequence[Split]) -> Iterator[Guesses]:
        return (self.lines.guess(lambda each: base.apply(each, base.predictor), split.test) for split in splits)

    @property
    def others(self) -> dict[tuple[str, str], _Method]:
        """The methods that are more than features and a learner."""
        plan = self.plan
        methods: dict[tuple[str, str], _Method] = {}
        if plan.fine_tune:
            named = [plan.encoder] if plan.encoder else list(filter(is_encoder, plan.features))
            for name in named or lin2023.FINE_TUNED:
                methods[name, _TUNED] = partial(self._tune, name)
        if not (plan.features or plan.learners):
            if not self.preset:
                methods[DEFAULT_TRAINING] = self._train
            if self.base:
                methods[SHIPPED] = partial(self._apply, self.base)
        return methods

    def run(self, splits: Sequence[Split], only: tuple[str, str] | None = None) -> Comparison:
        plan = self.plan
        pairs = [pair for pair in self.pairs if only in (None, (pair[0].name, pair[1].name))]
        found = search(self.lines.to_task(self.role), pairs, splits, mapper=plan.mapper, progress=plan.progress)
        rows = {row: list(work(splits)) for row, work in self.others.items() if only in (None, row)}
        rest = self.lines.compare(self.role, splits, rows)
        # The shipped model may give classes that nobody gave.
        size = len(rest.task.classes)
        wide = [
            each._replace(by_split=[np.pad(own, ((0, 0), (0, size - own.shape[1]))) for own in each.by_split])
            for each in found
        ]
        return replace(rest, methods=[*wide, *rest.methods])


def _choose_splits(lines: CodedLines, tested: Index | None, plan: Plan) -> list[Split]:
    check_groups(lines.groups)
    if tested is None:
        folds = plan.folds or 5
        return to_splits(lines.groups.names, folds, plan.seed, classes=lines.labels, repeats=plan.repeats or 1)
    train = np.setdiff1d(np.arange(len(lines)), tested)
    if not (len(train) and len(tested)):
        side = "test" if len(train) else "training"
        raise InputError(f"the {side} files have no coded line of the {lines.roles[0]}.")
    if both := sorted(set(lines.groups.names[train].tolist()) & set(lines.groups.names[tested].tolist())):
        raise InputError(
            f"the training and test files share a {lines.groups.by}, or a copy of a conversation: {list_some(both)}. "
            "Take it out of one, or choose another --group."
        )
    return [Split(train, tested)]


def _describe(bench: _Bench, comparison: Comparison, held_out: bool) -> str:
    plan = bench.plan
    if held_out:
        design = "Methods were trained on one data set and tested on another."
    else:
        runs = plan.repeats or 1
        design = f"Methods were compared by {len(comparison.splits) // runs}-fold cross-validation, run {runs} time(s)."
    context = "with the line before it" if plan.context else "alone"
    sentences = [
        design,
        f"Each line was read {context}, except by dyadscope's own models.",
        "Vocabularies, weights and scaling were fitted inside each training part.",
    ]
    if grids := {learner.name: learner for _, learner in bench.pairs if learner.values}:
        searched = "; ".join(f"{name}: {each.setting} in {list_some(each.values)}" for name, each in grids.items())
        sentences.append(f"Settings were chosen there by {INNER_FOLDS} grouped folds ({searched}).")
    if names := {features.name for features, _ in bench.pairs} & {"word2vec", "glove", "fasttext"}:
        vectors = (
            f"{name}: {plan.sources.vectors.get(name, 'trained on the training part')}" for name in sorted(names)
        )
        sentences.append(f"Word vectors were {'; '.join(vectors)}.")
    if plan.fine_tune:
        sentences.append(f"Encoders were fine-tuned for {plan.epochs or 3} epochs under two dense layers.")
    return " ".join(sentences)


def _to_parts(bench: _Bench, comparison: Comparison) -> Iterator[Part]:
    role = bench.role
    best = comparison.best
    yield Text(f"The {role}'s codes")
    yield from scores.to_tables(comparison, role, f"Scores: {role}")
    yield scores.to_counts(comparison, role)
    if best.features == BASELINE:
        return
    yield from scores.to_class_parts(comparison, best, role, brief=False)
    quick = [
        each for each in comparison.scores[1:] if each.predictions.learner != _TUNED and each.predictions[:2] != SHIPPED
    ]
    if quick:
        shown = max(quick, key=lambda score: score.values["macro_f1"]).predictions

        def rerun(splits: Sequence[Split]) -> Predictions:
            return bench.run(splits, shown[:2]).methods[0]

        yield scores.to_learning_curve(comparison, shown.name, role, rerun)
    yield scores.to_worst_errors(comparison, best, bench.lines, role)
    yield from scores.to_other_matrices(comparison, role)


def _mark_tested(conversations: Sequence[Conversation], training_size: int) -> list[Conversation]:
    training, tested = conversations[:training_size], conversations[training_size:]
    # Two data sets may use one name for different conversations.
    taken = {each.name for each in training}
    marked = []
    for each in tested:
        name = f"test/{each.name}" if each.name in taken else each.name
        marked.append(replace(each, name=name, details={**each.details, _TEST_MARK: ""}))
    return [*training, *marked]


def compare_coders(corpus: Corpus, test: Corpus | None, plan: Plan, *, preset: bool, boost: bool) -> Report:
    if boost and not test:
        raise InputError("--boost adds the other test families to training, so it needs --test FILE.")
    corpora = [corpus, test] if test else [corpus]
    conversations, dpics = find_codes([conversation for each in corpora for conversation in each.conversations])
    conversations = _mark_tested(conversations, len(corpus.conversations))
    every = to_cases(conversations, dpics=dpics, group=plan.group, classes=plan.classes, seed=plan.seed)
    if plan.role and plan.role not in every.by_role:
        raise InputError(f'--role is "{plan.role}", but the coded lines are the {" and the ".join(every.by_role)}\'s.')
    role = plan.role or (Role.PARENT if dpics and Role.PARENT in every.by_role else None)
    every = keep_learnable(keep_roles(every, [role]) if role else every, corpus)
    base = load_base() if dpics else None
    summary = []
    records = []
    parts: list[Part] = []
    for role in every.by_role:
        lines = keep_roles(every, [role])
        in_test = np.array([_TEST_MARK in each.details for each in lines.conversations])[lines.places[:, 0]]
        bench = _Bench(lines, base, plan, preset, corpus)
        tested = np.flatnonzero(in_test) if test else None
        comparison = bench.run(_choose_splits(lines, tested, plan))
        summary.append(f"The {role}'s codes: {scores.summarise(comparison)}")
        records += scores.to_records(comparison, role=role, **({"stage": "before"} if boost else {}))
        parts += _to_parts(bench, comparison)
        if boost:
            after = bench.run(hold_out_each(lines.groups.names, tested))
            records += scores.to_records(after, role=role, stage="after")
            parts += scores.to_tables(after, f"{role}-after", "With the other test groups added to training")
            parts.append(scores.to_group_table(comparison, after, role))
    parts.append(scores.describe_methods(comparison, _describe(bench, comparison, bool(test))))
    if preset and not plan.fine_tune:
        summary.append("The paper's two fine-tuned rows are slow without a graphics card. Add --fine-tune for them.")
    notes = dict.fromkeys(note for each in corpora for note in each.notes)
    return Report(
        "Comparison of coders",
        [*summary, *notes],
        Table.from_records("comparison", records),
        parts,
        inputs=[path for each in corpora for path in each.batch.inputs],
        failures=[error for each in corpora for error in each.batch.failures],
    )
