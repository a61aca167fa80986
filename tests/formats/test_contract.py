"""What every reader and writer must do."""

import csv
import gzip
import io
import re
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dyadscope
from dyadscope import Code, Conversation, InputError, Speaker, Utterance
from dyadscope.api.targets import SUFFIXES
from dyadscope.formats.reading import READERS, detect
from dyadscope.formats.source import ReadOptions, Source

# What each format can hold, beside words, speakers and times.
HOLDS = {
    "csv": {"rows", "codes", "roles"},
    "tsv": {"rows", "codes", "roles"},
    "xlsx": {"rows", "codes", "roles"},
    "json": {"rows", "codes", "roles"},
    "elan": {"rows", "codes"},
    "textgrid": {"rows", "codes"},
    "text": {"rows"},
    "audacity": {"rows"},
    "chat": {"codes", "roles"},
    "vtt": set(),
    "srt": set(),
}
WRITE_ONLY = {"html", "boris", "datavyu", "summary"}
WORDS = ["the", "Cow", "Zoë", "don't", "3", "None", "犬"]
SIGNS = ['"hi"', "a,b;", "=1+2", "-", "@x", "&", "a<b", "so:", "\\", "(laughs)", "it.", "why?", "%", "*", "'"]


@st.composite
def conversations(draw, coded=True):
    speakers = [Speaker("Mom", dyadscope.Role.PARENT), Speaker("Lee, Zoë", dyadscope.Role.CHILD)]
    codes = st.sampled_from([None, Code("LP"), Code("QU", "A. B."), Code("TA", "model:test", 0.5, "RF")])
    utterances, at = [], draw(st.sampled_from([0, 3_590_000, 70_000_000]))
    for _ in range(draw(st.integers(1, 8))):
        words = [*draw(st.lists(st.sampled_from(WORDS + SIGNS), max_size=6)), draw(st.sampled_from(WORDS))]
        start = at + draw(st.integers(0, 70_000))
        at = start + draw(st.integers(10, 5000))
        name = draw(st.sampled_from(speakers)).name
        utterances.append(Utterance(name, " ".join(words), start, at, code=draw(codes) if coded else None))
    names = dict.fromkeys(said.speaker for said in utterances)
    return Conversation("play", tuple(next(s for s in speakers if s.name == name) for name in names), tuple(utterances))


def to_words(conversation):
    return [(said.speaker, word) for said in conversation.utterances for word in re.findall(r"[^\W_]+", said.text)]


def test_the_contract_covers_every_writer():
    assert HOLDS.keys() | WRITE_ONLY == SUFFIXES.keys()


@pytest.mark.parametrize("kind", HOLDS)
@given(data=st.data())
def test_writing_then_reading_loses_nothing_the_format_holds(kind, data):
    before = data.draw(conversations(coded="codes" in HOLDS[kind]))
    with tempfile.TemporaryDirectory() as folder:
        (path,) = dyadscope.convert(before).write(folder, to=kind)
        (after,) = dyadscope.convert(path.rename(Path(folder) / "play.unknown")).conversations
    assert to_words(after) == to_words(before)
    assert after.utterances[0].start_ms == before.utterances[0].start_ms
    assert after.utterances[-1].end_ms == before.utterances[-1].end_ms
    views = {
        "rows": lambda each: [(said.speaker, said.text, said.start_ms, said.end_ms) for said in each.utterances],
        "codes": lambda each: [
            (s.code.label, s.code.coder) for s in each.utterances if s.code and s.code.label != "NONE"
        ],
        "roles": lambda each: each.roles,
    }
    for name in HOLDS[kind]:
        assert views[name](after) == views[name](before)


@pytest.fixture(scope="module")
def samples(example, tmp_path_factory):
    """A small file for every reader."""
    folder = tmp_path_factory.mktemp("samples")
    (folder / "short.txt").write_text("".join(example.read_text().splitlines(keepends=True)[:6]))
    result = dyadscope.code(folder / "short.txt")
    files = {kind: result.write(folder / kind, to=kind)[0].read_bytes() for kind in HOLDS}
    document, file = docx.Document(), io.BytesIO()
    document.add_paragraph((folder / "short.txt").read_text())
    document.save(file)
    segment = (
        b'{"start": 1, "end": 2, "text": "Hi.", "speaker": "Mom", "words": [{"word": "Hi.", "start": 1, "end": 2}]}'
    )
    rttm = b"SPEAKER a 1 0.5 1.0 <NA> <NA> Mom <NA> <NA>\n"
    return files | {"word": file.getvalue(), "whisper": b'{"segments": [%s]}' % segment, "rttm": rttm}


def test_the_samples_cover_every_reader(samples, write):
    assert {detect(Source(write(content), "play", ReadOptions())) for content in samples.values()} == READERS.keys()


def damage(content, data):
    for _ in range(data.draw(st.integers(1, 4))):
        start = data.draw(st.integers(0, len(content)))
        junk = data.draw(
            st.sampled_from([b"", b"\n", b'"', b"\t", b":", b"-", b"9" * 30, b"[", b"<", b"\xff", b"null"])
        )
        content = content[:start] + junk + content[start + data.draw(st.sampled_from([0, 1, 5, 40, 10**6])) :]
    return content


@pytest.mark.parametrize("kind", [*HOLDS, "word", "whisper", "rttm"])
@given(data=st.data())
def test_a_damaged_file_gives_a_result_or_a_message(samples, write, kind, data):
    path = write(damage(samples[kind], data))
    with tempfile.TemporaryDirectory() as folder, suppress(InputError):
        result = data.draw(st.sampled_from([dyadscope.convert, dyadscope.code]))(path)
        assert all(each.utterances for each in result.conversations)
        assert result.write(folder, to=data.draw(st.sampled_from(list(SUFFIXES))))


@pytest.mark.parametrize(
    "head", ["", "Mom: ", "WEBVTT\n\n00:01.000 --> 00:02.000\n", "@Begin\n*MOT:\t", "speaker,text\nMom,"]
)
@pytest.mark.parametrize("piece", ["[", "(", "<", "<v ", " ", "1:", "\n", "a [/] ", "*a ", "no ", ".", "\x15", "'"])
def test_repetitive_input_does_not_hang(write, tmp_path, head, piece):
    with suppress(InputError):
        assert dyadscope.convert(write(f"{head}the {piece * 30_000}end")).write(tmp_path / "out.cha")


@pytest.mark.parametrize("kind", ["gzip", "zip", "plain"])
def test_input_past_the_limit_is_refused(tmp_path, kind):
    path, block = tmp_path / "big", bytes(1_000_000)
    with (
        path.open("wb") as file,
        zipfile.ZipFile(tmp_path / "zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        if kind == "plain":
            file.truncate(201_000_000)
        elif kind == "gzip":
            file.write(gzip.compress(block) * 201)
        else:
            archive.writestr("word/document.xml", block * 201)
    with pytest.raises(InputError, match="more than 200 MB"):
        dyadscope.convert(tmp_path / "zip" if kind == "zip" else path)


def test_every_shared_sample_gives_its_words_and_speakers(shared):
    rejoined = {"vtt/zoom_meeting.vtt", "srt/empty_cue.srt"}
    for row in csv.DictReader((shared / "formats" / "SOURCES.csv").read_text(encoding="utf-8").splitlines()):
        (conversation,) = dyadscope.convert(shared / "formats" / row["file"]).conversations
        pieces = sum(len(said.words) or 1 if row["file"] in rejoined else 1 for said in conversation.utterances)
        assert pieces == int(row["utterances"] or pieces) > 0, row["file"]
        named = [speaker for speaker in conversation.speakers if speaker.name]
        assert len(named) == int(row["speakers"] or len(named)), row["file"]


def test_every_shared_play_file_gives_all_its_lines(shared):
    for path in (shared / "play").iterdir():
        text = path.read_text(encoding="utf-8")
        lines = text.count("\n*") if path.suffix == ".cha" else text.count("\n") - 1
        assert sum(len(each.utterances) for each in dyadscope.convert(path).conversations) == lines, path.name
