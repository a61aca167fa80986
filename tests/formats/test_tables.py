import gzip
from datetime import datetime, time, timedelta

import openpyxl
import pytest

import dyadscope
from dyadscope import Code, InputError

CLEAN = 'speaker,start,end,text\nMom,1.5,3,"Nice, tall tower!"\nChild,4,65.25,None\nMom,66,67,NA\n'
EXPECTED = [("Mom", 1500, 3000, "Nice, tall tower!"), ("Child", 4000, 65250, "None"), ("Mom", 66000, 67000, "NA")]


def rows(conversation):
    return [(said.speaker, said.start_ms, said.end_ms, said.text) for said in conversation.utterances]


def with_times(header, *times, separator=","):
    spoken = [("Mom", '"Nice, tall tower!"'), ("Child", "None"), ("Mom", "NA")]
    lines = [header, *((who, *pair, text) for (who, text), pair in zip(spoken, times, strict=True))]
    return "\n".join(separator.join(line) for line in lines)


HEADER = ("speaker", "start", "end", "text")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        gzip.compress(CLEAN.encode()),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        'Study "A, visit 1\n\n' + CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace("speaker,start,end,text", " Who ,Onset (s),OFFSET,Utterance"),
        CLEAN.replace("65.25", "6.525E+01"),
        CLEAN.replace('"', "").replace("Mom,66", "MOM,66"),
        "sep=;\n" + with_times(HEADER, ("1,5", "3"), ("4", "65,25"), ("66", "67"), separator=";"),
        with_times(HEADER, ("0:01.5", "0:03"), ("00:00:04", "1:05.25"), ("1:06", "1:07"), separator="\t"),
        with_times(
            ("Speaker", "start_ms", "end_ms", "Sentence"), ("1500", "3000"), ("4000", "65250"), ("66000", "67000")
        ),
        with_times(HEADER, ("1500", "3000"), ("4000", "65250"), ("66000", "67000")),
        with_times(HEADER, *((f"{a / 86400:.9f}", f"{b / 86400:.5E}") for a, b in ((1.5, 3), (4, 65.25), (66, 67)))),
        with_times(("speaker", "begin", "duration", "text"), ("1.5", "1.5"), ("4", "61.25"), ("66", "1")),
        with_times(("speaker", "timespan", "text"), ("0:01.5 - 0:03",), ("0:04-1:05.25",), ("1:06 - 1:07",)),
    ],
)
def test_tables_as_people_save_them(read, content):
    assert rows(read(content, "play.csv")) == EXPECTED


def test_minutes_that_excel_took_for_hours(read):
    conversation = read("speaker,time,text\nMom,0:05:00,a\nChild,0:09:00,b\nMom,1:05:00 AM,c", "play.csv")
    assert [said.start_ms for said in conversation.utterances] == [5000, 9000, 65000]
    assert "Excel" in conversation.notices[0].text


def test_a_workbook_with_a_title_and_excels_times(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (
        ["Visit 1"],
        [],
        [None, "Who", "Onset", "Offset", "Utterance"],
        [None, "Mom", time(0, 0, 1, 500_000), timedelta(seconds=3), "Nice, tall tower!"],
        [None, "Child", datetime(2026, 3, 31, 0, 0, 4), time(0, 1, 5, 250_000), 3],
    ):
        workbook.active.append(row)
    workbook.create_sheet("Notes").append(["Seen in room 2"])
    workbook.save(tmp_path / "play.xlsx")
    (conversation,) = dyadscope.convert(tmp_path / "play.xlsx").conversations
    assert rows(conversation) == [EXPECTED[0], ("Child", 4000, 65250, "3")]
    assert [said.line for said in conversation.utterances] == [4, 5]
    assert ["title" in conversation.notices[0].text, '"Notes"' in conversation.notices[1].text] == [True, True]


def test_a_workbook_that_would_fill_memory_is_refused(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["XFD1048576"] = "text", "x"
    workbook.save(tmp_path / "play.xlsx")
    with pytest.raises(InputError, match="20,000,000 cells"):
        dyadscope.convert(tmp_path / "play.xlsx")


def test_other_headers_can_be_mapped(read):
    conversation = read("Wer,Was,text\nMom,Hi.,x", "play.csv", columns={"speaker": "wer", "text": "Was"})
    assert rows(conversation) == [("Mom", None, None, "Hi.")]


def test_playlogues_labels(read):
    table = "sentence,speaker,final_rating,rating1,rating2\nGood job.,parent,UP,UP,LP"
    assert read(table, "play.csv").utterances[0].code == Code("UP", "person")
    assert read(table, "play.csv", columns={"code": "rating2"}).utterances[0].code == Code("LP", "person")


def test_a_speaker_named_only_at_each_change(read):
    conversation = read("speaker,text\nMom,a\n,b\nChild,c\nMom,\n", "play.csv")
    assert [said.speaker for said in conversation.utterances] == ["Mom", "Mom", "Child"]
    assert sorted(notice.lines for notice in conversation.notices) == [(3,), (5,)]


def test_one_table_can_hold_several_conversations(write):
    table = write("conversation,speaker,text\na,Mom,x\nb,Dad,y\na,Child,z", "all.csv")
    assert [(each.name, len(each.utterances)) for each in dyadscope.convert(table).conversations] == [
        ("a", 2),
        ("b", 1),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('speaker,text\nMom,"Hi\nChild,Ho\n', "line 2: a quotation mark"),
        ("speaker,text,code\nMom,Hi, you,TA\n", "line 2: this row has more cells"),
        ("speaker,start,text\nMom,soon,Hi\n", 'line 2: "soon" is not a time'),
        ("speaker,start,end,text\nMom,5,2,Hi\n", "line 2: this ends before it starts"),
        ('speaker,start,text\nMom,1.5,Hi\nMom,"1,234",Ho\n', "two ways"),
        ("speaker,text,text\nMom,Hi,Ho\n", "two columns"),
        ("speaker,role,text\nAna,parent,Hi\nAna,child,Ho\n", "line 3"),
        ("Mom,Hi\nChild,Ho\n", "no header row"),
        ("speaker,text\n", "no speech"),
    ],
)
def test_what_is_ambiguous_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, "play.csv")


@pytest.mark.parametrize("text", ["=SUM(1,2)", "+1 more", "- oh", "@home", "'=quoted", "'tis"])
def test_a_formula_stays_text_and_reads_back(write, tmp_path, text):
    result = dyadscope.convert(write(f"Mom: {text}"))
    (table,), (workbook,) = result.write(tmp_path / "out.csv"), result.write(tmp_path / "out.xlsx")
    cell = openpyxl.load_workbook(workbook)["utterances"]["F2"]
    assert (cell.value, cell.data_type) == (text, "s")
    assert table.read_text().splitlines()[1].split(",", 5)[5].lstrip('"')[0] == "'"
    for path in (table, workbook):
        assert dyadscope.convert(path).conversations[0].utterances[0].text == text


def test_a_column_per_speaker(read):
    conversation = read("Time,Parent,Child\n0:01,Hi.,\n0:05,,Ho.", "play.csv")
    assert rows(conversation) == [("Parent", 1000, None, "Hi."), ("Child", 5000, None, "Ho.")]


def test_rows_sorted_by_speaker_are_put_in_order_of_time(read):
    conversation = read("speaker,start,text\nMom,1,a\nMom,90,c\nChild,5,b", "play.csv")
    assert [said.text for said in conversation.utterances] == ["a", "b", "c"]


def test_two_families_in_one_session_stay_apart(write):
    table = write("Subject,Session,Who,Utterance\n101,1,Mom,a\n101,1,Child,b\n102,1,Mom,c\n102,1,Child,d", "all.csv")
    assert [each.name for each in dyadscope.convert(table).conversations] == ["101/1", "102/1"]


def test_one_slip_among_many_times_is_reported(read):
    conversation = read("speaker,start,text\n" + "Mom,1,a\n" * 60 + "Mom,0:09:025,b", "play.csv")
    assert (conversation.utterances[-1].start_ms, conversation.notices[0].lines) == (None, (62,))


def test_a_row_of_totals_is_no_speaker(read):
    conversation = read("speaker,text\nChild,Look.\nMom,Nice tower!\nTOTAL,see tally\n", "play.csv")
    assert [speaker.name for speaker in conversation.speakers] == ["Child", "Mom"]
