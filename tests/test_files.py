"""Which files are read, and how results reach the disk."""

import csv
import os
import re

import openpyxl
import pytest
import srt
import webvtt

import dyadscope
from dyadscope import InputError

PLAY = "[0:01 - 0:03] Mom: Good job, now sit down.\n[0:04 - 0:05] Child: No, thanks (whines)."


def names(*inputs):
    return [conversation.name for conversation in dyadscope.convert(*inputs).conversations]


def test_folders_and_wildcards(write, tmp_path):
    for name in ("a/week1/play.txt", "a/week2/play.txt", "b/other.txt", "b/other.cha", "b/~$lock.docx", "b/notes.png"):
        write(PLAY, name)
    assert names(tmp_path) == ["week1/play", "week2/play", "other.cha", "other.txt"]
    assert names(tmp_path / "a" / "*" / "*.txt", tmp_path / "a") == ["week1/play", "week2/play"]
    assert names(write(PLAY, "odd [1].txt")) == ["odd [1]"]
    with pytest.raises(InputError, match="no file of the right kind"):
        names(tmp_path / "*.vtt")


def test_an_rttm_pairs_with_the_transcript_of_its_name(write, tmp_path):
    write("1\n00:00:01,000 --> 00:00:02,000\nHi.\n", "play.srt")
    write("SPEAKER play 1 0.5 2 <NA> <NA> Mom <NA> <NA>", "play.rttm")
    assert [each.roles for each in dyadscope.convert(tmp_path).conversations] == [{"Mom": "parent"}]


def test_an_input_is_never_overwritten(write, tmp_path):
    path = write(PLAY)
    os.link(path, tmp_path / "link.txt")
    result = dyadscope.code(path)
    for target in (path, tmp_path / "link.txt", tmp_path):
        with pytest.raises(InputError, match="never overwritten"):
            result.write(target, to="text")
    assert path.read_text() == PLAY


def test_an_interrupted_write_leaves_the_old_file_and_no_other(code, write, tmp_path, monkeypatch):
    result, target = code(PLAY), write("old", "out.csv")

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        result.write(target)
    assert target.read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {"play.txt", "out.csv"}


def test_conversation_names_cannot_leave_the_folder(code, tmp_path):
    result = code("conversation,speaker,text\n../up,Mom,Hi\nCON,Mom,Hi\n.._up,Mom,Hi", "all.csv")
    assert [path.name for path in result.write(tmp_path / "out", to="chat")] == ["_up.cha", "CON_2.cha", "_up_3.cha"]
    with pytest.raises(InputError, match="--out FOLDER --to chat"):
        result.write(tmp_path / "one.cha")


@pytest.mark.parametrize("kind", ["elan", "textgrid", "vtt", "srt", "audacity", "boris", "datavyu"])
def test_timeline_formats_refuse_an_untimed_transcript(code, tmp_path, kind):
    with pytest.raises(InputError, match="no times"):
        code("Mom: Hi.").write(tmp_path / "out", to=kind)


def test_the_workbook_has_utterances_counts_and_method(code, tmp_path):
    workbook = openpyxl.load_workbook(code(PLAY).write(tmp_path / "out.xlsx")[0])
    assert workbook.sheetnames == ["utterances", "counts", "method"]
    counts = dict(zip(*workbook["counts"].values, strict=True))
    assert (counts["caregiver"], counts["up_n"], counts["dc_n"], counts["lp_n"]) == ("Mom", 1, 1, 0)
    assert "not yet trained coders" in dict(workbook["method"].values)["model"]


def test_boris_and_datavyu(code, tmp_path):
    result = code(PLAY)
    events = list(openpyxl.load_workbook(result.write(tmp_path / "a.xlsx", to="boris")[0]).active.values)
    assert events[:2] == [("time", "subject", "code", "modifier", "comment"), (1, "Mom", "UP", None, "Good job,")]
    lines = result.write(tmp_path / "a.csv", to="datavyu")[0].read_text().splitlines()
    assert lines[0] == "#4"
    assert re.fullmatch(r"00:00:01:000,00:00:01:\d{3},\(Mom,UP,Good job\\,\)", lines[2])


def test_subtitle_libraries_open_our_captions(code, tmp_path):
    result = code(PLAY)
    cue = webvtt.read(str(result.write(tmp_path / "a.vtt")[0]))[0]
    assert (cue.voice, cue.text) == ("Mom", "Good job, [UP]")
    assert next(srt.parse(result.write(tmp_path / "a.srt")[0].read_text())).content == "Mom: Good job, [UP]"


def test_the_summary_has_a_row_per_recording_and_a_full_dictionary(write, tmp_path):
    result = dyadscope.code(write(PLAY, "one.txt"), write("Mom: Hi.\nDad: Good job.", "two.txt"))
    result.write(tmp_path / "study.csv", to="summary")
    paths = result.write(tmp_path / "study.csv", to="summary")
    (one, two), dictionary = (list(csv.DictReader(path.read_text().splitlines())) for path in paths)
    assert [field["Variable / Field Name"] for field in dictionary] == list(one)
    assert next(iter(one)) == "record_id"
    assert all(re.fullmatch(r"[a-z][a-z0-9_]{0,25}", name) for name in one)
    assert (one["parent_up_n"], one["parent_lp_n"], one["parent2_up_n"], two["parent2_up_n"]) == ("1", "0", "", "1")
    assert two["child_pro_n"] == two["parent_up_rate"] == ""


def test_convert_needs_no_speakers_roles_or_english(command, write, tmp_path):
    done = command("convert", write("¿Dónde está el caballo?\nAquí."), "--out", "out.csv")
    assert (done.returncode, done.stdout) == (0, "")
    assert (tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines()[
        1
    ] == "play,,,,,¿Dónde está el caballo?,,,,"


@pytest.mark.parametrize(("name", "old", "new"), [("out.csv", ",UP,", ",LP,"), ("out.cha", "$UP", "$TA $UP")])
def test_a_file_that_a_person_corrected_is_not_overwritten(code, tmp_path, name, old, new):
    result = code(PLAY)
    result.write(tmp_path / name)
    (path,) = result.write(tmp_path / name)
    path.write_text(corrected := path.read_text().replace(old, new))
    with pytest.raises(InputError, match="a person's codes"):
        result.write(path)
    assert path.read_text() == corrected


def test_a_conversation_that_a_format_cannot_hold_stops_no_other(write, tmp_path):
    result = dyadscope.convert(write("Mom: Hi.", "untimed.txt"), write(PLAY))
    with pytest.raises(InputError, match=r"untimed\.txt"):
        result.write(tmp_path / "out", to="elan")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["play.eaf"]


def test_our_workbook_reads_back_as_its_utterances_alone(example, tmp_path):
    result = dyadscope.code(example)
    again = dyadscope.code(result.write(tmp_path / "out.xlsx"))
    assert again.to_csv() == result.to_csv() == dyadscope.code(result).to_csv()
    assert again.conversations[0].notices == ()


def test_what_a_format_cannot_hold_is_reported(code, tmp_path, caplog):
    code(PLAY, swap=True).write(tmp_path / "out.eaf")
    assert "no place for the roles that you chose" in caplog.text
