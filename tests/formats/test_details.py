from datetime import date, datetime

import openpyxl
import pytest

from dyadscope import InputError
from dyadscope.api.corpus import Reader
from dyadscope.api.study.details import tidy_details
from dyadscope.formats.details import read_details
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


@pytest.mark.parametrize("cell", [date(2026, 3, 31), datetime(2026, 3, 31, 14, 30), 46112, 46112.6, "31.03.2026"])
def test_a_date_as_excel_holds_it(tmp_path, cell):
    workbook = openpyxl.Workbook()
    workbook.active.append(["conversation", "date", "minutes"])
    workbook.active.append(["a", cell, "4.5E+00"])
    workbook.save(tmp_path / "d.xlsx")
    (row,) = read_details(tmp_path / "d.xlsx").rows
    assert tidy_details([row.cells]) == [{"conversation": "a", "date": "2026-03-31", "minutes": "4.5"}]


@pytest.mark.parametrize(
    ("visits", "message"),
    [(["02/03/2026"], "day or the month"), (["intake"], "neither"), (["2", "2026-01-01"], "one kind")],
)
def test_unclear_visits_are_named(visits, message):
    with pytest.raises(InputError, match=message):
        to_order(visits)


@pytest.mark.parametrize("table", ["conversation,client\n{0}/session{1},{0}\n", "Client ID,Session\n{0},{1}\n"])
def test_a_row_joins_only_the_file_in_its_own_folder(write, tmp_path, table):
    for name in ("CL01/session1", "CL02/session1", "CL02/session2"):
        write("Therapist: How was it?\nClient: Fine.\n", f"in/{name}.txt")
    header, row = table.splitlines()
    rows = [row.format(client, number) for client, number in (("cl01", 1), ("cl02", 1), ("cl02", 2), ("cl01", 2))]
    corpus = Reader(write("\n".join([header, *rows]), "details.csv")).read([tmp_path / "in"])
    assert [each.details["client"] for each in corpus.conversations] == ["cl01", "cl02", "cl02"]
    assert "1 row(s) of details.csv match no conversation" in corpus.notes[0]


def test_a_lost_decimal_point_is_refused(write):
    rows = "".join(f"{number},{rating}\n" for number, rating in enumerate([5.5, 6, 4, 7, 55, 5, 6, 4.5, 6, 5]))
    with pytest.raises(InputError, match="line 6: the wai 55 is far above"):
        read_details(write(f"conversation,wai\n{rows}", "ratings.csv")).check_scale("wai")
