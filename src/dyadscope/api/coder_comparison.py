"""Compares ways to code lines: within one data set, across two, and with each test group's peers added."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from dyadscope.api.corpus import Corpus, list_some
from dyadscope.api.given_codes import find_codes, keep_learnable, keep_roles, load_base, to_cases
from dyadscope.api.plan import Plan
from dyadscope.api.rows import gather_pairs
from dyadscope.api.training import SHIPPED, choose_trainer
from dyadscope.conversation import InputError, Role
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

_DEFAULT_TRAINING = ("dyadscope train", "")
_TUNED = "fine-tuned"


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
        texts = [said.text for said in self.lines.utterances] + self.before * bool(self.plan.context)
        blocks, sides = Texts(texts, self.plan.sources).to_blocks(name), 1 + bool(self.plan.context)
        return Features(
            name, tuple(replace(each, inputs=own) for each in blocks for own in np.split(each.inputs, sides))
        )

    @cached_property
    def pairs(self) -> list[Pair]:
        default = (
            lin2023.PAIRS if self.preset else [(one, two) for one in ("bow", "tfidf") for two in ("logistic", "svm")]
        )
        return gather_pairs(default, self._to_features, self.plan, self.corpus, for_classes=True)

    @cached_property
    def trainer(self) -> Trainer:
        return choose_trainer(self.lines, self.base, replace(self.plan, fine_tune=False, encoder=None))

    def _tune(self, name: str, splits: Sequence[Split]) -> Iterator[Guesses]:
        require("torch", "--fine-tune")
        from dyadscope.learning.line_tuning import EPOCHS, Text, tune_lines

        plan, task = self.plan, self.lines.to_task(self.role)
        names, folder = getattr(task.scale, "names", ()), plan.sources.library.get_encoder(name)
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
    def others(self) -> dict[tuple[str, str], Callable[[Sequence[Split]], Iterator[Guesses]]]:
        """The methods that are more than features and a learner."""
        plan, base = self.plan, self.base
        tuned = [plan.encoder] if plan.encoder else list(filter(is_encoder, plan.features)) or lin2023.FINE_TUNED
        rows = {(name, _TUNED): partial(self._tune, name) for name in tuned if plan.fine_tune}
        chosen = plan.features or plan.learners
        own: dict[tuple[str, str], Callable[[Sequence[Split]], Iterator[Guesses]]] = (
            {} if chosen or self.preset else {_DEFAULT_TRAINING: self._train}
        )
        if base and not chosen:
            own[SHIPPED] = partial(self._apply, base)
        return {**rows, **own}

    def run(self, splits: Sequence[Split], only: tuple[str, str] | None = None) -> Comparison:
        plan, pairs = self.plan, [pair for pair in self.pairs if only in (None, (pair[0].name, pair[1].name))]
        found = search(self.lines.to_task(self.role), pairs, splits, mapper=plan.mapper, progress=plan.progress)
        rows = {row: list(work(splits)) for row, work in self.others.items() if only in (None, row)}
        rest = self.lines.compare(self.role, splits, rows)
        # The shipped model may give classes that nobody gave.
        size = len(getattr(rest.task.scale, "names", ()))
        wide = [
            each._replace(by_split=[np.pad(own, ((0, 0), (0, size - own.shape[1]))) for own in each.by_split])
            for each in found
        ]
        return replace(rest, methods=[*wide, *rest.methods])


def _choose_splits(lines: CodedLines, tested: Index | None, plan: Plan) -> list[Split]:
    check_groups(lines.groups)
    if tested is None:
        return to_splits(
            lines.groups.names, plan.folds or 5, plan.seed, classes=lines.labels, repeats=plan.repeats or 1
        )
    train = np.setdiff1d(np.arange(len(lines)), tested)
    if not (len(train) and len(tested)):
        raise InputError(
            f"the {'test' if len(train) else 'training'} files have no coded line of the {lines.roles[0]}."
        )
    if both := sorted(set(lines.groups.names[train].tolist()) & set(lines.groups.names[tested].tolist())):
        problem = (
            f"the training and test files share a {lines.groups.by}, or a copy of a conversation: {list_some(both)}."
        )
        raise InputError(f"{problem} Take it out of one, or choose another --group.")
    return [Split(train, tested)]


def _describe(bench: _Bench, comparison: Comparison, held_out: bool) -> str:
    plan, grids = bench.plan, {learner.name: learner for _, learner in bench.pairs if learner.values}
    searched = "; ".join(f"{name}: {each.setting} in {list_some(each.values)}" for name, each in grids.items())
    names = {features.name for features, _ in bench.pairs} & {"word2vec", "glove", "fasttext"}
    vectors = (f"{name}: {plan.sources.vectors.get(name, 'trained on the training part')}" for name in sorted(names))
    folds = f"{len(comparison.splits) // (plan.repeats or 1)}-fold cross-validation, run {plan.repeats or 1} time(s)"
    sentences = [
        "Methods were trained on one data set and tested on another."
        if held_out
        else f"Methods were compared by {folds}.",
        f"Each line was read {'with the line before it' if plan.context else 'alone'}, except by "
        "dyadscope's own models.",
        "Vocabularies, weights and scaling were fitted inside each training part.",
        f"Settings were chosen there by {INNER_FOLDS} grouped folds ({searched})." * bool(grids),
        f"Word vectors were {'; '.join(vectors)}." * bool(names),
        f"Encoders were fine-tuned for {plan.epochs or 3} epochs under two dense layers." * plan.fine_tune,
    ]
    return " ".join(filter(None, sentences))


def _to_parts(bench: _Bench, comparison: Comparison) -> Iterator[Part]:
    role, best = bench.role, comparison.best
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


def compare_coders(corpus: Corpus, test: Corpus | None, plan: Plan, *, preset: bool, boost: bool) -> Report:
    if boost and not test:
        raise InputError("--boost adds the other test families to training, so it needs --test FILE.")
    conversations, dpics = find_codes([*corpus.conversations, *(test.conversations if test else ())])
    # Two data sets may use one name for different conversations.
    marked = [replace(each, details={**each.details, "": ""}) for each in conversations[len(corpus.conversations) :]]
    names = {each.name for each in corpus.conversations}
    marked = [replace(each, name=f"test/{each.name}") if each.name in names else each for each in marked]
    every = to_cases(
        [*conversations[: len(corpus.conversations)], *marked],
        dpics=dpics,
        group=plan.group,
        classes=plan.classes,
        seed=plan.seed,
    )
    if plan.role and plan.role not in every.by_role:
        raise InputError(f'--role is "{plan.role}", but the coded lines are the {" and the ".join(every.by_role)}\'s.')
    role = plan.role or (Role.PARENT if dpics and Role.PARENT in every.by_role else None)
    every = keep_learnable(keep_roles(every, [role]) if role else every, corpus)
    base, summary, records = load_base() if dpics else None, [], []
    parts: list[Part] = []
    for role in every.by_role:
        lines = keep_roles(every, [role])
        in_test = np.array(["" in each.details for each in lines.conversations])[lines.places[:, 0]]
        bench, tested = _Bench(lines, base, plan, preset, corpus), np.flatnonzero(in_test) if test else None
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
    batches = [corpus.batch, *([test.batch] if test else [])]
    inputs, failures = (
        [path for each in batches for path in each.inputs],
        [error for each in batches for error in each.failures],
    )
    notes = list(dict.fromkeys(corpus.notes + (test.notes if test else [])))
    return Report(
        "Comparison of coders", summary + notes, Table.from_records("comparison", records), parts, inputs, failures
    )
