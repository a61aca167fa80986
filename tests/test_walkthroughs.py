"""The commands that the walk-throughs and the README tell people to paste."""

import re
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
import requests

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs" / "walkthroughs").glob("*.md"))
START = ["python", "start.py"]


def read_commands(page):
    """The words of each line in the page's sh blocks, less any comment."""
    blocks = re.findall(r"^ *```sh\n(.*?)^ *```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return [words for block in blocks for line in block.splitlines() if (words := line.partition("#")[0].split())]


def find_outputs(arguments):
    return [value for option, value in pairwise(arguments) if option in ("--out", "--report")]


def open_app(arguments, folder):
    line = [sys.executable, "-m", "dyadscope", *arguments, "--no-browser"]
    with subprocess.Popen(line, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            link = process.stdout.readline().strip()
            status = link and requests.get(link, timeout=30).status_code
        finally:
            process.kill()
            _, messages = process.communicate()
    assert status == 200, messages
    assert "Traceback" not in messages


@pytest.fixture
def follow(tmp_path, command):
    """Runs a command beside a copy of the examples."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")

    def run(arguments):
        if arguments[0] == "review":
            open_app(arguments, tmp_path)
            return
        done = command(*arguments)
        story = f"{' '.join(arguments)}\n{done.stderr}"
        assert done.returncode == 0, story
        assert "Traceback" not in done.stdout + done.stderr, story
        assert all((tmp_path / output).exists() for output in find_outputs(arguments)), story

    return run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_walkthrough_runs_in_order_and_writes_only_under_work(page, follow, tmp_path):
    for words in read_commands(page):
        assert words[:2] == START
        assert re.fullmatch(r"[\w./ -]+", " ".join(words)), "Windows' shells may read this line differently"
        follow(words[2:])
    assert {path.name for path in tmp_path.iterdir()} == {"examples", "work"}


def test_the_readmes_commands_run_on_the_examples(follow):
    commands = [words[2:] for words in read_commands(ROOT / "README.md") if words[:2] == START]
    on_examples = [arguments for arguments in commands if any(word.startswith("examples/") for word in arguments)]
    assert on_examples
    for arguments in on_examples:
        follow(arguments)
