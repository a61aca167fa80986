import pytest
from hypothesis import given
from hypothesis import strategies as st

import dyadscope
from dyadscope import Code, InputError, Utterance
from dyadscope.learning.matching import match_units

TRAINER = """speaker,text,code
child,Look at my tower.,
parent,Nice job stacking!,LP
parent,Put it here.,DC
parent,Is it tall?,DQ
parent,You have a red one.,BD
parent,I like red.,TA
"""


@pytest.fixture
def agree(write):
    def run(one, two, **options):
        report = dyadscope.agree(write(one, "a.csv"), write(two, "b.csv"), **options)
        return report, report.to_frame().set_index(report.table.header[0])

    return run


def test_two_people(agree):
    report, scores = agree(TRAINER, TRAINER.replace("BD", "ta ").replace("LP", "L P").replace(",", ";"))
    assert list(scores.loc[["LP", "TA", "BD", "all"], "agreement"]) == [1, 0.5, 0, 0.8]
    assert scores.loc["all", "kappa"] == pytest.approx(0.75)
    assert scores.loc["all", "meets_criterion"]
    assert report.to_frame("parent-disagreements").iloc[0].tolist()[2:] == [
        "parent: Is it tall?",
        "You have a red one.",
        "BD",
        "TA",
    ]


def test_units_that_were_cut_and_typed_differently(agree):
    joined = TRAINER.replace("stacking!,LP\nparent,Put it here.,DC", "stackin put it here,DC")
    report, scores = agree(TRAINER, joined)
    assert list(scores.loc[["LP", "DC", "all"], "agreement"]) == [0, 1, 0.8]
    assert "cut by one coder only" in report.summary[1]


def test_blank_lines_and_eight_classes(agree):
    _, scores = agree(TRAINER, TRAINER.replace("DC", "CMD").replace("BD", ""))
    assert scores.loc["all", ["count_a", "agreement"]].tolist() == [4, 1]


@given(st.lists(st.integers(1, 29), unique=True), st.lists(st.integers(1, 29), unique=True))
def test_every_unit_is_paired_once_however_it_was_cut(first, second):
    def cut(places):
        edges = [0, *sorted(places), 30]
        return [
            Utterance("p", " ".join(f"w{k}" for k in range(edges[i], edges[i + 1])), code=Code("TA"))
            for i in range(len(edges) - 1)
        ]

    pairs = match_units(cut(first), cut(second)).pairs
    for side, places in zip(zip(*pairs, strict=True), (first, second), strict=True):
        assert sorted(i for i in side if i is not None) == list(range(len(places) + 1))


def test_a_person_and_the_model(write, command):
    done = command("agree", write(TRAINER, "a.csv"), "model", "--format", "csv")
    assert done.stdout.splitlines()[-1].startswith("all,5,5,"), done.stderr


@pytest.mark.parametrize(
    "sheet",
    [
        "conversation,LP,RF,DC\nv1,8,4,0\n",
        "Tally sheet\n\nRecording ID;Labeled praise;reflection;dc\nV1;8;4;\n",
        "code,count\nlp,8\nRF,4\nTotal,12\n",
        "LP,RF,DC\n8,4,0\n",
    ],
)
def test_tallies(agree, sheet):
    _, scores = agree("conversation,LP,RF,DC\nv1,10,3,2\n", sheet)
    assert scores.loc["all", "agreement"] == pytest.approx(11 / 16)
    assert not scores.loc["all", "meets_criterion"]


def test_a_tally_against_units_and_our_own_summary(agree, example, tmp_path):
    assert agree(TRAINER, "conversation,LP,CMD,QU\nv1,2,1,1\n")[1].loc["all", "agreement"] == 0.75
    result = dyadscope.code(example)
    files = result.write(tmp_path / "summary.csv", to="summary")[0], result.write(tmp_path / "units.csv")[0]
    assert set(dyadscope.agree(*files).to_frame()["agreement"].dropna()) == {1}


def test_no_column_of_a_tally_is_dropped_unsaid(agree):
    report, scores = agree("Session,LP,RF,Q,Smiles\n1,5,5,0,2\n", "Session,LP,RF,Questions\n1,5,5,10\n")
    assert scores.loc["all", "agreement"] == 0.5
    assert "not compared: smiles" in " ".join(report.summary)


def test_a_conversation_that_one_coder_left_blank_is_not_a_row_of_zeros(agree):
    head = "conversation,LP,RF\n"
    report, scores = agree(head + "v1,4,\nv2,6,3\nv3,0,0\n", head + "v1,4,-\nv2,n/a,\nv3,1,\n")
    assert scores.loc["all", "agreement"] == pytest.approx(4 / 5)
    assert "Not compared, since a side has no number for them: v2." in report.summary
    with pytest.raises(InputError, match="no conversation has counts in both"):
        agree(head + "v1,4,1\nv2,,\n", head + "v1,,\nv2,4,1\n")


def test_a_code_for_missing_is_not_a_rating(agree):
    one = "conversation,wai\n" + "".join(f"{i},{3 + i % 3}\n" for i in range(9))
    with pytest.raises(InputError, match="line 11: the wai -9 is far"):
        agree(one, one + "9,-9\n10,-9\n")


def test_ratings(agree):
    one = "conversation,child,warmth,notes\n1,Ada,5,ok\n1,Bo,2,\n2,Cy,3,\n3,Di,0,\n"
    report, scores = agree(one, "Conversation;Child;Warmth\n1;ada;5\n1;Bo;3,0\n2;Cy;4\n4;Ed;1\n")
    assert scores.loc["warmth", ["cases", "bias"]].tolist() == pytest.approx([3, 2 / 3])
    assert scores.loc["warmth", "icc_type"].startswith("ICC(2,1)")
    assert "Only A has the warmth of '3: Di', so that was not compared." in report.summary


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (TRAINER.replace("BD", "BDD"), "line 6"),
        ("speaker,text,code\nchild,Hi.,\nparent,Something else entirely was said.,TA\n", "differ too much"),
        ("conversation,LP,RF\nv1,many,2\n", '"many" in the column "lp" is not a number'),
    ],
)
def test_bad_input_is_named(agree, other, message):
    with pytest.raises(InputError, match=message):
        agree(TRAINER, other)


def test_commands_stay_apart_when_only_questions_are_merged(write):
    one, two = (write(f"code,count\nQ,4\nDC,{n}\nIC,{6 - n}\n", f"{n}.csv") for n in (6, 0))
    assert dyadscope.agree(one, two).to_frame().set_index("code")["agreement"]["all"] == 4 / 16


def test_a_spreadsheets_lost_zeros_still_match_a_child(write):
    one, two = (
        write("conversation,child,warmth\n" + "".join(f"{n:{width}},Ada,{n}\n" for n in range(1, 5)), f"{width}.csv")
        for width in ("03", "01")
    )
    assert dyadscope.agree(one, two).to_frame()["icc"][0] == 1


def test_ratings_that_a_spreadsheet_wrote_with_exponents_are_compared(agree):
    head = "conversation,warmth,negativity\n"
    _, scores = agree(head + "1,5E+00,0\n2,2E+00,3\n3,0E+00,4\n", head + "1,5,0\n2,2,3\n3,0,5\n")
    assert scores.loc["warmth", ["cases", "bias"]].tolist() == [3, 0]
