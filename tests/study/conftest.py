import os
import shutil
import subprocess
import sys
from typing import NamedTuple

import pytest
import requests

import dyadscope
from dyadscope.api.study.desk import Desk

PLAY = """Child: I made a tower.
Mom: You made a tower. Nice job stacking!
Child: Here's the zebra.
Mom: Hand me the red block.
Child: No.
Mom: If you don't hand me the red block, you will have to sit on the time-out chair.
Child: Here.
Mom: Thank you for listening.
"""


@pytest.fixture
def play(write):
    return write(PLAY, "in/visit1.txt")


@pytest.fixture
def study(tmp_path, play, write):
    made = dyadscope.Study(tmp_path / "study")
    made.add(play, details=write("conversation,family,visit,minutes\nvisit1,F1,2026-03-01,5\n", "in/details.csv"))
    made.run()
    return made


class Editing:
    """One conversation, as a page would hold it."""

    def __init__(self, study, id=1):
        self.desk, self.id = Desk(study), id

    @property
    def view(self):
        return self.desk.open(self.id)

    def find(self, words):
        return next(unit for unit in self.view["units"] if words in unit["text"])

    def __call__(self, action, words=None, **values):
        values |= {"key": self.find(words)["key"]} if words else {}
        return self.desk.edit(self.id, self.view["revision"], action, "Kim", **values)


@pytest.fixture
def editing():
    return Editing


@pytest.fixture
def edit(study):
    return Editing(study)


class App(NamedTuple):
    process: subprocess.Popen
    link: str

    def to_url(self, path):
        return self.link.replace("/?", f"{path}?")

    def call(self, name, **values):
        return requests.post(self.to_url(f"/api/{name}"), json=values, timeout=60)


@pytest.fixture
def serve():
    """Starts the real command."""
    started = []

    def start(folder, **options):
        line = [sys.executable, "-m", "dyadscope", "review", str(folder), "--no-browser"]
        process = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)
        started.append(process)
        return App(process, process.stdout.readline().strip())

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture(scope="module")
def browser(need):
    from playwright.sync_api import sync_playwright

    program = need(shutil.which("chromium") or os.environ.get("CHROMIUM"), "Chromium")
    microphone = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=microphone)
