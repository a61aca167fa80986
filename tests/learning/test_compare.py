import random
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

import dyadscope
from dyadscope import Conversation, InputError
from dyadscope.learning.comparison import Task
from dyadscope.learning.folds import Groups, find_groups, to_splits
from dyadscope.learning.learners import find_learner
from dyadscope.learning.metrics import Classes
from dyadscope.learning.search import Block, Features, on_processes, search, to_inner_splits, to_objects
from dyadscope.models import extras

QUICK = {"features": ["tfidf"], "learners": ["logistic"], "role": "therapist"}


@pytest.fixture(scope="module")
def research(need):
    need(find_spec("gensim") and find_spec("xgboost"), "the research extra")


@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(0, 2)), min_size=4).filter(
        lambda rows: len({group for group, _ in rows}) > 1
    )
)
def test_no_group_is_on_both_sides(rows):
    groups, classes = np.array(rows).T
    for train, test, _ in to_splits(groups, 5, 0, classes=classes):
        assert not set(groups[train]) & set(groups[test])
        assert len(train) + len(test) == len(rows)


def test_conversations_that_share_anyone_stay_together():
    people = [("T1", "007"), ("t1", "8"), ("T2", "7"), ("T3", "9")]
    conversations = [
        Conversation(str(i), (), (), details={"therapist": a, "client": b}) for i, (a, b) in enumerate(people)
    ]
    groups = find_groups(conversations)
    assert (list(groups.names), groups.by) == (["T1", "T1", "T1", "T3"], "therapist and client")
    assert find_groups(conversations, "Client ID").size == 3


@pytest.mark.parametrize("name", ["logistic", "svm", "xgboost"])
def test_the_grid_gives_what_grid_search_gives(research, name):
    chance = random.Random(0)
    truth = np.array([chance.randrange(3) for _ in range(90)])
    texts = to_objects([" ".join(f"w{chance.randrange(12) + 3 * label}" for _ in range(4)) for label in truth])
    task, learner = (
        Task(truth, Classes("abc"), Groups(np.arange(90) // 6, "")),
        find_learner(name, for_classes=True, seed=0),
    )
    splits = to_splits(task.groups.names, 2, 0)
    (ours,) = search(task, [(Features("", (Block(texts, TfidfVectorizer()),)), learner)], splits, mapper=on_processes)
    for (train, test, _), scores in zip(splits, ours.by_split, strict=True):
        pipeline, inner = (
            Pipeline([("words", TfidfVectorizer()), ("learner", learner.estimator)]),
            [each[:2] for each in to_inner_splits(task, train)],
        )
        theirs = GridSearchCV(pipeline, {f"learner__{learner.setting}": learner.values}, scoring="f1_macro", cv=inner)
        assert list(scores.argmax(axis=1)) == list(theirs.fit(texts[train], truth[train]).predict(texts[test]))


def test_shuffled_labels_give_chance(lessons, table, who):
    rows = [row for row in lessons[1:] if row[2] == "teacher"]
    kappas = []
    for seed in range(5):
        codes = random.Random(seed).sample([row[4] for row in rows], len(rows))
        path = table([lessons[0], *((*row[:4], code) for row, code in zip(rows, codes, strict=True))])
        kappas.append(dyadscope.compare(path, roles={"teacher": "therapist"}, **QUICK).to_frame()["kappa"][1])
    assert abs(np.mean(kappas)) < 0.1
    assert dyadscope.compare(table(lessons), **who, **QUICK).to_frame()["kappa"][1] > 0.9


def test_a_code_that_only_the_family_gives_away_is_not_learned(table):
    rows = [
        (f"c{n}", f"f{n // 3}", "therapist", f"word{n // 3} and {k}", "ab"[n // 3 % 2])
        for n in range(24)
        for k in range(4)
    ]
    path = table([("conversation", "family", "speaker", "text", "code"), *rows])
    honest, leaky = (
        dyadscope.compare(path, group=group, **QUICK).to_frame().iloc[1] for group in (None, "conversation")
    )
    assert (honest["grouped_by"], leaky["grouped_by"]) == ("family", "conversation")
    assert honest["accuracy"] <= 0.6 < 0.8 < leaky["accuracy"]


def test_the_report_has_every_part(lessons, table, command, tmp_path):
    rows = [(*row[:4], row[4].replace("praise", "<b>$x^$")) for row in lessons] + [
        ("lesson0", "f0", "teacher", "=Draw a poem now.", "ask")
    ]
    done = command(
        "compare",
        table(rows),
        "--speaker",
        "teacher=therapist",
        "--role",
        "therapist",
        "--features",
        "bow",
        "--out",
        "out",
        "--format",
        "csv",
    )
    assert done.stdout.startswith("features,learner,role,accuracy"), done.stderr
    assert "baseline,commonest class" in done.stdout
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    for part in (
        "Confusion matrix",
        "ROC curves",
        "Calibration",
        "Learning curve",
        "Worst errors",
        "Class counts",
        "The seed was 0",
        "scikit-learn 1",
    ):
        assert part in page
    assert "<b>" not in page
    assert "'=Draw" in (tmp_path / "out" / "therapist-errors.csv").read_text(encoding="utf-8-sig")


def test_another_data_set_and_each_family_before_and_after(lessons, table, who):
    train = table([row for row in lessons[:97] if row[4] != "praise"])
    test = table([lessons[0], *lessons[97:]], "test.csv")
    report = dyadscope.compare(train, test=test, boost=True, **who, **QUICK)
    families = report.to_frame("therapist-groups")
    assert list(families["Family"]) == ["f3", "f4", "f5"]
    assert (families["Accuracy after"] > families["Accuracy before"]).all()
    with pytest.raises(InputError, match="share a family"):
        dyadscope.compare(table(lessons, "all.csv"), test=test, **who, **QUICK)


def test_the_papers_features(research, lessons, table, who, write):
    vectors = write("what 1 0\nwhy 1 0\ncan 1 0\nopen 0 1\nwrite 0 1\ndraw 0 1\n", "vectors.txt")
    options = who | {"role": "therapist", "learners": ["logistic"], "folds": 2, "context": True}
    names = ["word2vec", "glove", "specialtime", "fasttext"]
    scores = dyadscope.compare(table(lessons), features=names, vectors={"fasttext": str(vectors)}, **options).to_frame()
    assert list(scores["features"]) == ["baseline", *names]
    assert (scores["accuracy"][1:] > 0.7).all()


def test_any_encoder_is_read_and_fine_tuned(torch_extra, lessons, table, who):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    options = who | {"role": "therapist", "learners": ["svm"], "folds": 2, "fine_tune": True}
    scores = dyadscope.compare(table(lessons), features=[name], **options).to_frame()
    assert list(scores["learner"][1:]) == ["svm", "fine-tuned"]
    assert (scores["accuracy"][1:] > 0.8).all()


def test_a_preset_goes_on_without_an_extra(monkeypatch, example):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    coded = dyadscope.compare
    written = example.parents[1] / "benchmarks" / "data" / "goal-line.csv"
    report = coded(written, preset="lin2023", classes=8, folds=2, mapper=map)
    assert set(report.to_frame()["features"]) == {"baseline", "bow", "tfidf", "glove", "specialtime", "shipped model"}
    assert 'pip install "gensim' in " ".join(report.summary)
    assert "IQ" not in set(report.to_frame("parent-counts")["Class"])
    with pytest.raises(InputError, match="needs the torch extra"):
        coded(written, features=["roberta"])


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda rows: [rows[0], *((*row[:4], "ask") for row in rows[1:])], {}, "one class"),
        (lambda rows: rows[:9], {}, "only 4 coded line"),
        (lambda rows: [rows[0], *((row[0], "f0", *row[2:]) for row in rows[1:])], {}, "only one group"),
        (lambda rows: [row[:4] for row in rows], {}, 'column "code"'),
        (
            lambda rows: [*rows, (*rows[1][:4], "prasie")],
            {},
            'line 194: the code "prasie" looks like a slip for "praise"',
        ),
        (lambda rows: rows, {"group": "school"}, "conversation, family"),
        (lambda rows: rows, {"features": ["bag"]}, "not a kind of features"),
    ],
)
def test_bad_input_is_named(lessons, table, who, change, options, message):
    with pytest.raises(InputError, match=message):
        dyadscope.compare(table(change(lessons)), **who, **QUICK | options)
