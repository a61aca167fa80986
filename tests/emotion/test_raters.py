import random
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dyadscope
from dyadscope import InputError
from dyadscope.features.prosody import describe_prosody
from dyadscope.features.smile import describe_with_smile
from dyadscope.formats.delimited import to_delimited

GOOD = ["She is so kind.", "I love being with her.", "She's very clever.", "We are really close.", "She's a joy."]
PLAIN = [
    "She is five.",
    "She has toast most days.",
    "School starts at nine.",
    "She has a blue bike.",
    "We live upstairs.",
]


@pytest.fixture
def cohort(write, wav, hum):
    """Eight pairs of twins. The warmer the rating, the more praise and the higher the voice."""
    chance, ratings = random.Random(0), [("file", "child", "rater", "warmth")]
    for family in range(8):
        levels, rows = [family % 6, (family + 3) % 6], [("speaker", "start", "end", "text")]
        for twin, level in enumerate(levels):
            text = " ".join(chance.sample(GOOD, level) + chance.choices(PLAIN, k=10))
            rows.append((f"mum-t{twin + 1}-general", twin, twin + 1, text))
            ratings += [(f"f{family}.csv", f"t{twin + 1}", rater, level) for rater in "ab"]
        write(to_delimited(rows), f"f{family}.csv")
        wav(f"f{family}.wav", np.concatenate([hum(150 + 25 * level, 1, family) for level in levels]))
    return lambda change=list: {"ratings": write(to_delimited(change(ratings)), "ratings.csv"), "target": "warmth"}


def test_a_labs_own_rater(cohort, tmp_path, command):
    report = dyadscope.train(out=tmp_path / "rater", features=["text"], **cohort())
    scores = report.to_frame().set_index("metric")
    assert (scores.loc[["spearman", "weighted_kappa", "icc"], "value"] > 0.8).all()
    assert (scores["groups"] == 8).all()
    assert "between the people" in " ".join(report.summary)
    done = command("rate", "f2.csv", "--model", "rater", "--format", "csv")
    assert done.stdout.startswith("conversation,warmth,child,warmth_low,warmth_high,raised_most_by"), done.stderr
    low, high = dyadscope.rate(tmp_path / "f2.csv", model=tmp_path / "rater").to_frame().itertuples()
    assert low.warmth_low <= low.warmth < high.warmth - 2
    assert high.raised_most_by in GOOD
    assert dyadscope.evaluate(model=tmp_path / "rater", ratings=cohort()["ratings"]).to_frame()["value"][0] < 0.5


@pytest.mark.parametrize(("options", "expected"), [({"cuts": (4, 5)}, ["low", "high"]), ({"levels": True}, ["2", "5"])])
def test_ordered_classes_from_voice_and_text(shared, cohort, tmp_path, options, expected):
    dyadscope.train(out=tmp_path / "rater", folds=2, **cohort(), **options)
    assert list(dyadscope.rate(tmp_path / "f2.csv", model=tmp_path / "rater").to_frame()["warmth"]) == expected
    (tmp_path / "f2.wav").unlink()
    assert "no recording" in dyadscope.rate(tmp_path / "f2.csv", model=tmp_path / "rater").to_frame()["note"][0]


def test_the_papers_tables_and_a_rerun(cohort, tmp_path):
    names = ["prosody", "tfidf-pun", "prosody+measures"]
    options = cohort() | {
        "preset": "mirheidari2022",
        "features": names,
        "learners": ["logistic", "neighbours"],
        "repeats": 2,
        "cache": tmp_path / "cache",
    }
    report = dyadscope.compare(**options)
    assert {"voice", "text", "voice-and-text", "t-tests", "scores-counts", "best-confusion"} < report.tables.keys()
    rows = report.to_frame()
    assert rows[["mean_over_repeats", "sd_over_repeats", "ungrouped_mean"]].notna().all(axis=None)
    assert (rows["groups"] == 8).all()
    kept = {path: path.stat().st_mtime_ns for path in (tmp_path / "cache").iterdir()}
    assert dyadscope.compare(**options).to_csv() == report.to_csv()
    assert kept == {path: path.stat().st_mtime_ns for path in (tmp_path / "cache").iterdir()} != {}


def test_missing_and_impossible_ratings_are_named(cohort):
    options = {"features": ["tfidf"], "folds": 2}
    report = dyadscope.compare(**cohort(lambda rows: rows[:-2]), **options)
    assert "(no warmth is given): f7: t2." in report.summary[-1]
    with pytest.raises(InputError, match="line 34: the warmth 7 is off the scale of 0 to 5"):
        dyadscope.compare(**cohort(lambda rows: [*rows, ("f0.csv", "t1", "c", 7)]), **options)


@given(st.integers(0, 40_000), st.sampled_from([0, 1, 3000, 30_000]), st.lists(st.integers(0, 40_000), max_size=4))
def test_hiss_and_dropouts_give_no_nan(size, hiss, dropouts):
    sound = np.random.default_rng(0).integers(-hiss, hiss + 1, size).astype(np.int16)
    for start in dropouts:
        sound[start : start + 8000] = 0
    features = describe_prosody([sound])
    assert np.isfinite(features).all()
    assert features.shape == describe_prosody([]).shape


def test_opensmiles_sets_and_a_config(need, hum):
    need(find_spec("opensmile"), "the opensmile extra")
    import opensmile

    clips = [hum(200, 0.6), np.zeros(4000, np.int16)]
    assert [
        len(describe_with_smile(clips, name, None)) for name in ("egemaps", "egemaps-functionals", "is10-functionals")
    ] == [50, 88, 1582]
    config = opensmile.Smile(opensmile.FeatureSet.IS09).config_path
    assert (describe_with_smile(clips, "avec13", config) == describe_with_smile(clips, "is09", None)).all()


def test_the_shipped_model_is_checked_against_a_labs_raters(example, tmp_path):
    samples = example.with_name("samples")
    dyadscope.emotion(samples / "transcripts").write(tmp_path / "model.csv")
    agreed = dyadscope.agree(samples / "ratings.csv", tmp_path / "model.csv", target="warmth").to_frame().iloc[0]
    scores = dyadscope.evaluate(samples / "transcripts", ratings=samples / "ratings.csv", target="warmth").to_frame()
    assert agreed["icc"] > 0.5
    assert scores.set_index("metric")["value"]["icc"] == pytest.approx(agreed["icc"], abs=0.02)
