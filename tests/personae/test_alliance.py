import random

import pytest

import dyadscope
from dyadscope import InputError
from dyadscope.formats.delimited import to_delimited

VERBS = [["cried", "waited", "failed", "suffered"], ["laughed", "travelled", "won", "danced"]]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Four therapists, twelve clients and three visits each. The rating follows the kind of story."""
    folder, chance = tmp_path_factory.mktemp("alliance"), random.Random(0)
    rows, details = (
        [("conversation", "speaker", "text")],
        [("conversation", "therapist", "client", "visit", "wai", "noise")],
    )
    for number in range(36):
        kind = chance.randrange(2)
        for _ in range(4):
            told = [
                "{} {} and {}.".format(who, *chance.sample(VERBS[kind], 2))
                for who in ("Yesterday I", "Then I", "You", "Then you")
            ]
            rows += [(f"s{number}", "client", " ".join(told[:2])), (f"s{number}", "therapist", " ".join(told[2:]))]
        details.append(
            (
                f"s{number}",
                f"t{number % 4}",
                f"c{number % 12}",
                number // 12 + 1,
                3 + 3 * kind + chance.randrange(2),
                chance.randint(1, 7),
            )
        )
    (folder / "talk.csv").write_text(to_delimited(rows))
    (folder / "details.csv").write_text(to_delimited(details))
    return folder


def test_personae_and_their_report(corpus, tmp_path):
    options = {"details": corpus / "details.csv", "personae": 2, "topics": 2, "cache": corpus / "cache"}
    report = dyadscope.personae(corpus / "talk.csv", save=tmp_path / "model", **options)
    rows = report.to_frame().set_index(["speaker", "character"]).sort_index()
    assert list(report.table.header[:5]) == ["conversation", "speaker", "character", "persona", "probability"]
    assert set(rows.loc[("client", "self"), "persona"]) == {"C1", "C2"}
    assert rows.loc[("client", "other"), "persona"].isna().all()
    assert {
        "client-personae",
        "client-examples",
        "repertoires",
        "pairs",
        "similarity",
        "paths",
        "stories",
    } < report.tables.keys()
    assert (
        report.to_frame("similarity").iloc[0]["Similarity"]
        > report.to_frame("similarity").iloc[0]["With random partners"] + 0.1
    )
    assert len(report.write(tmp_path / "out")) > 5
    applied = dyadscope.personae(corpus / "talk.csv", model=tmp_path / "model", cache=corpus / "cache").to_frame()
    assert applied["persona"].equals(report.to_frame()["persona"])


def test_a_small_corpus_of_one_speaker_by_story(write, command):
    told = "Last week I lost my job and I cried. My sister called me and she helped me and fed me."
    path = write(f"Client: {told} It is a problem. It is hard. That is all. Yesterday I ran, I swam and I slept.\n")
    done = command("personae", path, "--by-story", "--format", "csv")
    assert "lowered to 2 personae" in done.stderr
    assert [(row.split(",")[2], row.split(",")[6]) for row in done.stdout.splitlines()[1:]] == [
        ("self", "1"),
        ("sister", "1"),
        ("self", "2"),
    ]


def test_no_usable_words_give_no_persona(write):
    with pytest.raises(InputError, match="too little is said"):
        dyadscope.personae(write("Therapist: Hello.\nClient: Mm-hmm.\n"))


@pytest.mark.parametrize(
    ("target", "opening", "passed"), [("wai", "beats always giving the mean", True), ("noise", "Nothing", False)]
)
def test_the_first_sentence_says_whether_anything_beats_the_mean(corpus, target, opening, passed):
    options = {
        "ratings": corpus / "details.csv",
        "target": target,
        "cache": corpus / "cache",
        "personae": 2,
        "topics": 2,
    }
    report = dyadscope.compare(
        corpus / "talk.csv", preset="martinez2019", group="client", folds=3, mapper=map, **options
    )
    assert opening in report.summary[0]
    assert ("and 0 pass the permutation" in report.summary[2]) is not passed
    assert {"baseline", "story similarity", "length", "tfidf", "bigrams:client", "the client's previous rating"} < set(
        report.to_frame()["features"]
    )


def test_a_rating_taken_before_a_visit_joins_the_visit_before(corpus, write):
    rows = [line.split(",") for line in (corpus / "details.csv").read_text().splitlines()]
    late = [rows[0], *([*row[:4], rows[i - 12][4] if i > 12 else "", ""] for i, row in enumerate(rows) if i)]
    options = {"ratings": write(to_delimited(late), "late.csv"), "target": "wai", "features": ["tfidf"]}
    right, wrong = (
        dyadscope.compare(corpus / "talk.csv", timing=timing, **options).to_frame() for timing in ("before", "after")
    )
    assert right["mse"][1] < 0.6 < 1.5 < wrong["mse"][1]
    assert right["grouped_by"][1] == "therapist and client"


def test_a_rater_names_the_turns_that_moved_it(corpus, write, tmp_path):
    dyadscope.train(corpus / "talk.csv", ratings=corpus / "details.csv", target="wai", out=tmp_path / "rater")
    new = write("Client: Yesterday I laughed and danced.\nTherapist: You won.\nClient: Then I cried and suffered.\n")
    report = dyadscope.rate(new, write("Client: I cried.\n", "alone.txt"), model=tmp_path / "rater")
    rated, alone = report.to_frame().itertuples()
    assert rated.wai_low < rated.wai < rated.wai_high
    assert rated.lowered_most_by == "Then I cried and suffered."
    assert alone.note == "no therapist says anything in it"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace(",t1,", ",t0,").replace(",t2,", ",t0,").replace(",t3,", ",t0,"), "only one group"),
        (lambda text: text.replace("\ns", "\nx"), "none of its rows names a conversation"),
        (lambda text: text + "s0,t0,c0,1,99,1\n", "99 is far from all the others"),
    ],
)
def test_bad_tables_are_named(corpus, write, change, message):
    ratings = write(change((corpus / "details.csv").read_text()), "bad.csv")
    with pytest.raises(InputError, match=message):
        dyadscope.compare(corpus / "talk.csv", ratings=ratings, target="wai", preset="martinez2019")
