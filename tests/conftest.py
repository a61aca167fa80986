import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import dyadscope

ROOT = Path(__file__).parents[1]

settings.register_profile(
    "quick",
    max_examples=int(os.environ.get("EXAMPLES", "40")),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def need():
    """Skips a test that lacks something optional. In CI, nothing is optional."""

    def check(thing, what):
        if not thing:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
        return thing

    return check


@pytest.fixture(scope="session")
def shared(need):
    folder = ROOT.parent / "shared" / "data"
    need(folder.is_dir(), "../shared")
    return folder


@pytest.fixture(scope="session")
def example():
    return ROOT / "examples" / "play.txt"


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="play.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def read(write):
    """The one conversation in a file with this content."""

    def read_file(content, name="play.txt", **options):
        (conversation,) = dyadscope.convert(write(content, name), **options).conversations
        return conversation

    return read_file


@pytest.fixture
def code(write):
    return lambda content, name="play.txt", **options: dyadscope.code(write(content, name), **options)


@pytest.fixture
def units(code):
    """Each unit's words and code."""

    def to_units(content, name="play.txt", **options):
        (conversation,) = code(content, name, **options).conversations
        return [(unit.text, unit.code and unit.code.label) for unit in conversation.utterances]

    return to_units


@pytest.fixture
def command(tmp_path):
    def run(*arguments, **options):
        line = [sys.executable, "-m", "dyadscope", *map(str, arguments)]
        options.setdefault("env", os.environ | {"PYTHONUTF8": "1", "COLUMNS": "200"})
        return subprocess.run(line, capture_output=True, encoding="utf-8", cwd=tmp_path, **options)

    return run
