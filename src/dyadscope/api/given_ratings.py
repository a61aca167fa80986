"""Joins a table's ratings to the subjects that they are about."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from dyadscope.api.corpus import Corpus, list_some
from dyadscope.api.plan import Plan
from dyadscope.api.subjects import Settings, Subjects
from dyadscope.conversation import InputError
from dyadscope.formats import visits
from dyadscope.formats.records import Record, Records, to_key
from dyadscope.learning.coded_lines import MOST_CODES, to_spelling_key
from dyadscope.learning.comparison import Task
from dyadscope.learning.folds import find_groups
from dyadscope.learning.metrics import Classes, Ratings
from dyadscope.learning.rater import Target
from dyadscope.methods.emotion.measures import to_class
from dyadscope.methods.emotion.scheme import SCALE, WARMTH_CLASSES

LEAST_RATED = 10


@dataclass
class Rated:
    """`given` has each subject's ratings, one per rater. `previous` is the client's rating before, or NaN."""

    subjects: Subjects
    target: Target
    given: list[list[float]]
    previous: list[float]

    @property
    def names(self) -> list[str]:
        pairs = zip(self.subjects.conversations, self.subjects.children, strict=True)
        return [to_subject_name(each.name, child) for each, child in pairs]


def to_subject_name(conversation: str, child: str) -> str:
    return f"{conversation}: {child}" if child else conversation


def _to_visits(table: Records) -> list[list[tuple[float, list[Record]]]]:
    """Each client's visits in order, with their rows."""
    dated = [row for row in table.rows if row.cells.keys() >= {"client", "visit"}]
    order = visits.to_order(row.cells["visit"] for row in dated)
    clients: dict[str, dict[float, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for row in dated:
        clients[to_key(row.cells["client"])][order[row.cells["visit"]]].append(row)
    return [sorted(own.items(), key=lambda visit: visit[0]) for own in clients.values()]


def _find_neighbours(table: Records, plan: Plan) -> tuple[dict[int, list[Record]], dict[int, list[Record]]]:
    """By a row's line: the rows with its visit's rating, and those with the rating of the visit before."""
    rated_before = plan.timing == "before"
    if rated_before and not {"client", "visit"} <= set(table.columns):
        raise InputError('--timing before needs the columns "client" and "visit".', file=table.path)
    own = {row.line: [] if rated_before else [row] for row in table.rows}
    earlier: dict[int, list[Record]] = defaultdict(list)
    for client in _to_visits(table):
        for (one, first), (two, second) in pairwise(client):
            # After a visit that has no row, a rating is about that one.
            follows = two - one <= 1 or visits.to_number(first[0].cells["visit"]) is None
            if rated_before and follows:
                own |= {row.line: second for row in first}
            earlier |= {row.line: second if rated_before else first for row in second}
    return own, earlier


def _keep_about(rows: Sequence[Record], child: str, *, only_subject: bool) -> list[Record]:
    """The only subject of a conversation has all its rows, but for those that name another child."""
    return [
        row
        for row in rows
        if row.cells.get("child", "").casefold() == child.casefold()
        or (only_subject and not (child and "child" in row.cells))
    ]


def _to_categories(
    rows: Sequence[Sequence[Record]], column: str, known: Sequence[str]
) -> tuple[Sequence[str], list[int]]:
    names = {to_spelling_key(name): name for name in known}
    chosen = []
    for own in rows:
        votes = Counter(names.setdefault(to_spelling_key(row.cells[column]), row.cells[column]) for row in own)
        (first, most), *others = votes.most_common()
        if others and others[0][1] == most:
            raise own[-1].error(f'its raters are evenly split between "{first}" and "{others[0][0]}". Settle it.')
        chosen.append(first)
    for own, name in zip(rows, chosen, strict=True):
        if not known and chosen.count(name) == 1:
            problem = f'no other case has the {column} "{own[0].cells[column]}"'
            raise own[0].error(f"{problem}, so it can't be learned. Correct or clear it.")
    if len(names) > MOST_CODES:
        problem = f'the column "{column}" has {len(names)} different words, so it is not a rating.'
        raise InputError(problem, file=rows[0][0].path)
    classes = list(names.values())
    return classes, [classes.index(name) for name in chosen]


def _to_classes(numbers: Sequence[float], plan: Plan, known: Sequence[str]) -> tuple[Sequence[str], list[int]]:
    if plan.cuts:
        between = (f"{low:g} to under {high:g}" for low, high in pairwise(plan.cuts))
        ranges = [f"under {plan.cuts[0]:g}", *between, f"{plan.cuts[-1]:g} or more"]
        names = WARMTH_CLASSES if len(plan.cuts) == 2 else ranges
        return names, [to_class(number, plan.cuts) for number in numbers]
    levels = [int(np.floor(number + 0.5)) for number in numbers]
    every = list(dict.fromkeys([*map(int, known), *sorted(set(levels))]))
    return [str(level) for level in every], [every.index(level) for level in levels]


def join_ratings(corpus: Corpus, subjects: Subjects, plan: Plan, settings: Settings | None = None) -> Rated:
    """Several raters' numbers are averaged. Whatever is left out is named. `settings` are a saved rater's."""
    table = corpus.table
    assert table is not None and plan.target is not None
    column = table.find_column(plan.target, "--target")
    numeric = table.is_numeric(column)
    if numeric:
        usual_scale = SCALE if column in ("warmth", "negativity") and subjects.kind == "samples" else ()
        table.check_scale(column, plan.scale or usual_scale)
    own, earlier = _find_neighbours(table, plan)
    unrated = f"no {column} is given at the next visit" if plan.timing == "before" else f"no {column} is given"
    cases = []
    rows = []
    before = []
    left_out = defaultdict(list)
    conversations, children = subjects.conversations, subjects.children
    counts = Counter(each.name for each in conversations)
    for case, (conversation, child) in enumerate(zip(conversations, children, strict=True)):
        about = _keep_about(corpus.rows.get(conversation.name, ()), child, only_subject=counts[conversation.name] == 1)
        found = list({each.line: each for row in about for each in own[row.line] if column in each.cells}.values())
        problem = subjects.find_problem(case, settings) if found else unrated
        if problem:
            left_out[problem.partition(":")[0]].append(to_subject_name(conversation.name, child))
            continue
        last = [each.to_number(column) or 0 for each in earlier[about[0].line] if numeric and column in each.cells]
        cases.append(case)
        rows.append(found)
        before.append(float(np.mean(last)) if last else np.nan)
    for problem, names in left_out.items():
        corpus.note(f"Left out, {len(names)} in all ({problem}): {list_some(names, 30)}.")
    least = 2 if settings else LEAST_RATED
    if len(cases) < least:
        raise InputError(
            f"only {len(cases)} case(s) have a {column} and enough speech, and {least} are needed.",
            file=table.path,
        )
    subjects = subjects.take(cases)
    known = settings["classes"] if settings else ()
    given = [[row.to_number(column) or 0 for row in each] if numeric else [] for each in rows]
    numbers = np.array([np.mean(each) for each in given]) if numeric else None
    task = Task(np.array(numbers), Ratings(), find_groups(subjects.conversations, plan.group), plan.seed)
    if numbers is None or plan.cuts or plan.levels:
        if numbers is None:
            classes, truth = _to_categories(rows, column, known)
        else:
            classes, truth = _to_classes(numbers.tolist(), plan, known)
        scale = Classes(classes, "weighted_f1" if numeric else "macro_recall")
        task = task._replace(truth=np.array(truth), scale=scale)
    if len(set(task.truth.tolist())) < 2 and not settings:
        raise InputError(f"every {column} is the same, or in one class, so there is nothing to learn.", file=table.path)
    return Rated(subjects, Target(task, numbers), given, before)
