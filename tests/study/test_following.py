import pytest

import dyadscope
from dyadscope.api.study.caregivers import join_caregivers
from dyadscope.api.study.desk import Desk

TALK = "Child: I made a tower.\n{}: (smiling) Nice job stacking the blocks!\n"


@pytest.fixture
def add(write, tmp_path):
    """A study of one visit for each row of details."""

    def add_visits(header, *rows, speakers=("Mom",) * 9):
        for number, _ in enumerate(rows):
            write(TALK.format(speakers[number]), f"in/{number}.txt")
        lines = [f"file;{header}", *(f"{number}.txt;{row}" for number, row in enumerate(rows))]
        study = dyadscope.Study(tmp_path / "study")
        study.add(details=write("\n".join(lines), "in/details.csv"))
        study.run()
        return study

    return add_visits


def test_one_mother_under_several_spellings_has_one_line_of_visits_in_order(add):
    rows = "Muñoz;25/03/2026;5 min", "MUNOZ;1 April 2026;5:00", "muñoz;04/03/2026;5,0"
    followed = Desk(add("Family;Session date;Minutes", *rows, speakers=("Mom", "Mamá", "Parent"))).follow("Munoz")
    assert [(each["date"], each["caregiver"], each["minutes"]) for each in followed["visits"]] == [
        (date, "Mom", 5) for date in ("2026-03-04", "2026-03-25", "2026-04-01")
    ]
    assert followed["examples"]["Mom"]["LP"] == ["Nice job stacking the blocks!"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["F;05/03/2026;5", "F;02/04/2026;5"], "day or the month first"),
        (["F;25/03/2026;5", "F;3/18/2026;5", "F;3/4/2026;5"], '"3/4/2026" has the day or the month'),
        (["F;2026-03-05;about five"], 'minutes "about five"'),
    ],
)
def test_a_detail_that_could_be_misread_is_refused(add, rows, message):
    with pytest.raises(dyadscope.InputError, match=message):
        add("family;date;minutes", *rows)


def test_visits_that_have_no_order_say_so(add):
    assert "intake" in Desk(add("family;visit", "F;2", "F;intake")).follow("F")["disorder"]


@pytest.mark.parametrize(
    ("visits", "expected"),
    [
        ([["Speaker 1"], ["Speaker 2"]], ["Parent", "Parent"]),
        ([["Mom"], ["Dad"], ["P"], ["Mother"]], ["Mom", "Dad", "P", "Mom"]),
        ([["Mom", "Speaker 3"]], ["Mom", "Speaker 3"]),
        ([["Inés"], ["ines"], ["Speaker 1"]], ["Inés"] * 3),
    ],
)
def test_labels_are_joined_only_where_they_must_be_one_person(visits, expected):
    labels = [label for visit in visits for label in visit]
    joined = join_caregivers(labels, map(set, visits))
    assert [joined[label] for label in labels] == expected


def test_play_that_gets_no_sheet_is_named_until_it_is_mended(write, tmp_path):
    study = dyadscope.Study(tmp_path / "study")
    talk = write("[0:02] Child: I made a tower.\n[4:55] Mom: Nice job stacking!\n", "in/visit.txt")
    study.add(talk, details=write("conversation,family,minutes\nvisit,F,3\n", "in/details.csv"))
    assert "it has no sheet: its times run for 4:53" in study.run().failed["visit"]
    desk = Desk(study)
    assert "4:53" in desk.list_conversations()["conversations"][0]["problem"]
    desk.edit(1, desk.open(1)["revision"], "stretches", "Kim", stretches=[{"situation": "clp", "start": "0:00"}])
    assert study.status() == (1, {}, 0)
