"""Nothing leaves the computer. strace sees what libraries do in native code, too."""

import re
import shutil
import subprocess
import sys

import pytest

import dyadscope


@pytest.fixture
def trace(need, tmp_path):
    """Runs Python, and gives each call that it or a child made to an internet address, a name server included."""
    program, log = need(shutil.which("strace"), "strace"), tmp_path / "calls.log"

    def run(*arguments):
        line = [program, "--follow-forks", "--seccomp-bpf", "--trace=connect,sendto,sendmsg,sendmmsg", "--output", log]
        subprocess.run([*line, sys.executable, *arguments], check=True, capture_output=True, cwd=tmp_path)
        return re.findall(r".*AF_INET.*", log.read_text())

    return run


def test_the_trace_sees_a_connection(trace):
    script = "import socket; own = socket.create_server(('127.0.0.1', 0)); socket.create_connection(own.getsockname())"
    assert len(trace("-c", script)) == 1


@pytest.mark.parametrize(("command", "file"), [("code", "play.txt"), ("emotion", "twins.txt")])
def test_a_transcript_opens_no_connection(trace, example, tmp_path, command, file):
    assert trace("-m", "dyadscope", command, example.with_name(file), "--out", "report.html") == []
    assert (tmp_path / "report.html").is_file()


def test_a_recording_opens_no_connection_once_its_models_are_fetched(trace, shared, tmp_path):
    dyadscope.fetch()
    roles = ["--speaker", "Speaker 1=parent", "--speaker", "Speaker 2=child"]
    assert trace("-m", "dyadscope", "code", shared / "speech" / "bank-03.opus", *roles, "--out", "codes.csv") == []
    assert "model:" in (tmp_path / "codes.csv").read_text()
