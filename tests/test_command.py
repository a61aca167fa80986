import csv
import io
import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

import dyadscope
from dyadscope.cli import progress

HEADER = "conversation,speaker,role,start,end,text,code,confidence,runner_up,coder"


def test_the_example_shows_its_sheet(command, example):
    done = command("code", example)
    assert (done.returncode, done.stderr) == (0, "")
    for words in ("Mom is the parent (from the label)", "Labeled praise", "at least 10", "not yet trained coders"):
        assert words in done.stdout


def test_real_play_shows_its_sheet_but_no_verdict(command, shared):
    done = command("code", shared / "play" / "NewEngland-32-02.cha")
    assert done.returncode == 0
    assert "DPICS sheet for MOT" in done.stdout
    assert "Goals not scored" in done.stdout


def test_csv_json_and_frames_agree(command, example):
    table = command("code", example, "--format", "csv").stdout
    (conversation,) = json.loads(command("code", example, "--format", "json").stdout)["conversations"]
    result = dyadscope.code(example)
    codes = [row["code"] for row in csv.DictReader(io.StringIO(table))]
    assert table.splitlines()[0] == HEADER
    assert codes == [unit["code"] for unit in conversation["utterances"]] == list(result.to_frame()["code"])
    assert conversation["sheets"][0]["counts"]["LP"] == codes.count("LP") == result.to_sheet_frame()["lp_n"][0]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"", "play.txt", "empty"),
        (bytes(range(256)), "play.txt", "not text"),
        (b"Just some words.", "play.txt", "no speakers"),
        (b"Therapist: Hello there.", "play.txt", "no parent"),
        (b"speaker,stuff\nMom,Hi", "play.csv", 'no column "text"'),
        (b"text,start\nHello there,1", "play.csv", '"speaker" column'),
        (b"\x1f\x8b\x08broken", "play.csv.gz", "damaged"),
        (b"%PDF-1.4 words", "play.pdf", "Save it as"),
        (None, "missing.txt", "no such file"),
    ],
)
def test_bad_input_gets_one_message(command, write, content, name, message):
    done = command("code", name if content is None else write(content, name))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert name in done.stderr
    assert message in done.stderr


def test_a_bad_file_stops_no_other(command, write, example):
    done = command("code", write(b"", "empty.txt"), example, "--format", "csv")
    assert done.returncode == 1
    assert "empty.txt" in done.stderr
    assert "play,Mom,parent" in done.stdout


def test_users_text_does_nothing_in_a_terminal(command, write):
    done = command("code", write("Mom: [red]Good job\x1b[2J.\nChild: Hi.", "[bold]x.txt"), "--transcript")
    assert "\x1b" not in done.stdout
    assert "[red]Good job" in done.stdout
    assert "[bold]x" in done.stdout


def test_a_terminal_without_unicode_still_works(command, write):
    path, old = write("Mom: You found Zoë’s 🐄.\nChild: Hi."), os.environ | {"PYTHONIOENCODING": "ascii"}
    assert "DPICS sheet" in command("code", path, "--transcript", env=old).stdout
    assert "Zoë’s 🐄" in command("code", path, "--format", "csv", env=old).stdout


def test_coding_needs_no_torch_and_leaves_no_trace(example, tmp_path):
    script = (
        "import os, sys, dyadscope; dyadscope.code(sys.argv[1]);"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], {'torch', 'pandas', 'huggingface_hub'} & set(sys.modules))"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_", "CI"))}
    environment |= dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(tmp_path))
    done = subprocess.run([sys.executable, "-c", script, example], capture_output=True, text=True, env=environment)
    assert done.stdout == "1 set()\n"
    assert list(tmp_path.iterdir()) == []


def test_long_work_shows_its_share_and_the_time_left(monkeypatch, capsys):
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=iter([0, 0, 20]).__next__))
    with progress.show_progress() as tell:
        tell("Writing down the words", 0, 8)
        tell("Writing down the words", 2, 8)
    assert capsys.readouterr().err == "dyadscope: Writing down the words: 25%, about 1:00 left\n"
