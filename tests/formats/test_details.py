import pytest

from dyadscope import InputError
from dyadscope.api.corpus import Reader
from dyadscope.formats.excel import to_excel
from dyadscope.formats.visits import to_order

PLAY = "Mom: Nice tower!\nChild: Thanks.\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.csv", "conversation,family\n007,A\nb,B\n"),
        ("d.csv", "Our cohort\n\nConversation ID;Family_ID\n\n7;A\nB.TXT;B\n"),
        ("d.tsv", "File name\tFAMILY\nin\\007.txt\tA\nin/b.txt\tB\n".encode("utf-16")),
        ("d.xlsx", to_excel({"notes": [("Nothing",)], "ids": [("Recording", "Family"), (7, "A"), ("b", "B")]})),
    ],
    ids=range(4),
)
def test_a_table_as_people_save_it(write, name, content):
    files = [write(PLAY, "in/007.txt"), write(PLAY, "in/b.txt")]
    corpus = Reader(write(content, name)).read(files)
    assert [each.details["family"] for each in corpus.conversations] == ["A", "B"]
    assert corpus.notes == []


def test_rows_and_files_that_do_not_match_are_listed(write):
    table = write("conversation,family\na,A\nz,Z\n", "in/details.csv")
    corpus = Reader(table).read([write(PLAY, "in/a.txt").parent, write(PLAY, "in/b.txt")])
    assert corpus.notes == [
        "1 row(s) of details.csv match no conversation: z (line 3).",
        "1 conversation(s) have no row in details.csv: b.",
    ]
    assert not corpus.batch.failures


def test_the_table_can_name_the_files(write):
    write(PLAY, "in/a.txt")
    (conversation,) = Reader(write("conversation,file\nfirst visit,in/a.txt\n", "d.csv")).read([]).conversations
    assert conversation.name == "first visit"


def test_a_transcripts_own_columns_are_details(read):
    conversation = read("conversation,family,site,speaker,text\nv1,F3,north,Mom,Hi.\nv1,F3,north,Child,Hi.\n", "a.csv")
    assert (conversation.name, conversation.details) == ("v1", {"site": "north", "family": "F3"})


@pytest.mark.parametrize(
    "visits",
    [("2", "V3", "session 10"), ("02/03/2026", "13/03/2026", "1 April 2026"), ("3/2/26", "3/13/26", "2026-04-01")],
)
def test_visits_are_put_in_order(visits):
    assert tuple(sorted(set(visits), key=to_order(visits).get)) == visits


@pytest.mark.parametrize(
    ("visits", "message"),
    [(["02/03/2026"], "day or the month"), (["intake"], "neither"), (["2", "2026-01-01"], "one kind")],
)
def test_unclear_visits_are_named(visits, message):
    with pytest.raises(InputError, match=message):
        to_order(visits)
