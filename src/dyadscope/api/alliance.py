"""`compare --preset martinez2019`: whether personae predict the alliance, beside what else does."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import stats
from sklearn.impute import SimpleImputer

from dyadscope.api.batch import Input
from dyadscope.api.corpus import Reader
from dyadscope.api.given_ratings import Rated, join_ratings
from dyadscope.api.narratives import parse_all
from dyadscope.api.plan import Plan
from dyadscope.api.rater_comparison import predict_by_default
from dyadscope.api.rater_training import choose_splits
from dyadscope.api.subjects import read_subjects
from dyadscope.conversation import InputError
from dyadscope.formats.records import to_key
from dyadscope.learning.comparison import Comparison
from dyadscope.learning.folds import check_groups, hold_out_each
from dyadscope.learning.learners import find_learner
from dyadscope.learning.metrics import Numbers, Ratings
from dyadscope.learning.mixed_models import PERMUTATIONS, compare_effects, to_dummies
from dyadscope.learning.search import Block, Features, Pair, search, to_objects
from dyadscope.methods.personae import martinez2019
from dyadscope.methods.personae.bags import Selection, find_characters
from dyadscope.methods.personae.martinez2019 import PAIRINGS, SLOT_NAMES, PersonaFeatures
from dyadscope.report import scores
from dyadscope.report.document import Part, Report, Table, to_p

_PREVIOUS = "the client's previous rating"


def _choose_pairs(rated: Rated, block: Block, plan: Plan) -> list[Pair]:
    svr, ridge = (find_learner(name, for_classes=False, seed=plan.seed) for name in ("svr", "ridge"))
    pairs = [(Features(name, (block,), columns), svr.untuned()) for name, columns in martinez2019.ROWS.items()]
    pairs += [(rated.subjects.to_features(name), svr.untuned()) for name in martinez2019.NGRAMS]
    pairs += [(rated.subjects.to_features(name), ridge) for name in dict.fromkeys(("length", "tfidf", *plan.features))]
    if not np.isnan(rated.previous).all():
        filled = Block(np.array(rated.previous)[:, None], SimpleImputer(keep_empty_features=True))
        pairs.append((Features(_PREVIOUS, (filled,)), ridge))
    return pairs


def _to_t_tests(comparison: Comparison) -> Table:
    """As in the paper, on the folds' errors. Pairing them is more exact than its unpaired test."""
    paper = comparison.scores[1]
    rows = []
    for score in comparison.scores:
        errors = score.by_split["mse"]
        gaps = errors - paper.by_split["mse"]
        t, p = stats.ttest_1samp(gaps, 0) if np.ptp(gaps) > 1e-12 else (np.nan, np.nan)
        rows.append((score.predictions.name, errors.mean(), errors.std(ddof=1), t, to_p(p)))
    note = (
        f"Paired t-tests over {len(comparison.splits)} folds, against the paper's own row, uncorrected. "
        "A positive t is a larger error."
    )
    return Table("t-tests", "Error by fold, as the paper gives it", ("Method", "Mean MSE", "SD", "t", "p"), rows, note)


def _to_models(found: Numbers) -> Iterator[tuple[str, Numbers]]:
    """A character with too few words is a level of its own, so that every model has the same cases."""
    dummies = [to_dummies(own) for own in found.T]
    yield from zip(SLOT_NAMES, dummies, strict=True)
    for one, two in PAIRINGS:
        yield f"{SLOT_NAMES[one]} + {SLOT_NAMES[two]}", np.hstack([dummies[one], dummies[two]])
        yield f"{SLOT_NAMES[one]} × {SLOT_NAMES[two]}", to_dummies(found[:, one] * 1000 + found[:, two])


def _to_mixed_models(rated: Rated, block: Block, plan: Plan) -> tuple[str, Table]:
    task = rated.target.task
    conversations = rated.subjects.conversations
    named = [column for column in ("therapist", "client") if any(column in each.details for each in conversations)]
    groupings = [np.array([to_key(each.details.get(column, each.name)) for each in conversations]) for column in named]
    plan.progress("Fitting mixed models", 0, 1)
    found = block.transformer.fit(block.inputs).assign(block.inputs)
    effects = compare_effects(task.truth, dict(_to_models(found)), groupings or [task.groups.names], plan.seed)
    by_ratio = sum(each.p < 0.05 for each in effects)
    by_permutation = sum(each.p_permuted < 0.05 for each in effects)
    header = ("Fixed effects", "AIC", "Chi-square", "df", "p", "p by permutation")
    rows = (
        (name, round(aic, 1), round(chi2, 1), freedom or None, to_p(p), to_p(permuted))
        for name, aic, chi2, freedom, p, permuted in effects
    )
    note = (
        f"Fitted to all cases, with random intercepts for {' and '.join(named) or task.groups.by}. "
        "× is with the interaction. Both p's have Holm's correction. "
        f"With many parameters the chi-square finds effects in noise, so trust the {PERMUTATIONS:,} permutations. "
        "A model with nearly as many parameters as cases is left out. "
        "Having too few words for a persona counts as a level, so an effect may be one of how much was said."
    )
    summary = (
        f"Of {len(effects) - 1} mixed models, {by_ratio} pass the paper's likelihood-ratio test, "
        f"and {by_permutation} pass the permutation check."
    )
    return summary, Table("mixed-models", "Mixed models", header, rows, note, brief=True)


def compare_alliance(files: Sequence[Input], reader: Reader, plan: Plan) -> Report:
    corpus, subjects = read_subjects(files, reader, plan, "dyads")
    if getattr(subjects, "roles", None) != list(martinez2019.ROLES):
        raise InputError('this preset needs a therapist and a client. Name them with --speaker "NAME=therapist".')
    rated = join_ratings(corpus, subjects, plan)
    task = rated.target.task
    conversations = rated.subjects.conversations
    if not isinstance(task.scale, Ratings):
        raise InputError("this preset predicts a number. Give a column of numbers, with no --cuts or --levels.")
    if plan.timing is None and not np.isnan(rated.previous).all():
        corpus.note(
            "Each rating was taken to follow its own row's visit. "
            "If it was taken before that visit, add --timing before."
        )
    check_groups(task.groups)
    by_therapist = "therapist" in task.groups.by and not plan.folds
    splits = hold_out_each(task.groups.names) if by_therapist else choose_splits(rated.target, plan)
    parses = enumerate(zip(conversations, parse_all(conversations, plan), strict=True))
    characters = [list(find_characters(number, *pair, Selection(all_speech=True))) for number, pair in parses]
    block = Block(to_objects(characters), PersonaFeatures(plan.personae, plan.topics, plan.seed))
    methods = search(task, _choose_pairs(rated, block, plan), splits, mapper=plan.mapper, progress=plan.progress)
    comparison = Comparison(task, splits, [*methods, predict_by_default(rated, splits, plan)])
    mixed, mixed_table = _to_mixed_models(rated, block, plan)
    summary = [scores.summarise(comparison), f"The paper's method: {scores.summarise(comparison, methods[0])}", mixed]
    parts: list[Part] = [
        *scores.to_tables(comparison, "scores", "Held-out error"),
        _to_t_tests(comparison),
        mixed_table,
    ]
    parts += scores.to_class_parts(comparison, comparison.best, "best", brief=False)
    folds = f"Each of {len(splits)} groups was left out in turn" if by_therapist else f"There were {len(splits)} folds"
    design = (
        f"{folds}. Personae were learned from all speech of each training part, with one short chain per role. "
        "The SVRs were linear and untuned, as in the paper; ridge penalties were chosen inside the training part. "
        "A first visit has the mean as its previous rating."
    )
    parts.append(scores.describe_methods(comparison, design))
    table = Table.from_records("comparison", scores.to_records(comparison))
    return corpus.to_report(f"What predicts {plan.target}", summary + corpus.notes, table, parts)
