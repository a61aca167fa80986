import docx
import pytest
from docx.oxml import OxmlElement

import dyadscope

EXPECTED = [("Mom", 7000, "Nice tower!"), ("Child", 12000, "Mine.")]


@pytest.fixture
def read_document(tmp_path):
    def read(document):
        document.save(tmp_path / "play.docx")
        return dyadscope.convert(tmp_path / "play.docx").conversations[0]

    return read


def make(*paragraphs, table=()):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    if table:
        for row, texts in zip(document.add_table(len(table), len(table[0])).rows, table, strict=True):
            for cell, text in zip(row.cells, texts, strict=True):
                cell.text = text
    return document


@pytest.mark.parametrize(
    "document",
    [
        make("Visit 1", "[0:07] Mom: Nice tower!", "", "[0:12] Child: Mine."),
        make("Visit 1", "\nAna started transcription", "\nMom   0:07\nNice tower!", "\nChild   0:12\nMine."),
        make("Audio file", "Transcript", "00:00:07 Mom", "Nice tower!", "00:00:12 Child", "Mine."),
        make(
            "Visit 1", table=[("Time", "Who", "Utterance"), ("0:07", "Mom", "Nice\ntower!"), ("0:12", "Child", "Mine.")]
        ),
        make("Visit 1", table=[("1", "0:07", "Mom:", "Nice tower!"), ("2", "0:12", "Child", "Mine.")]),
    ],
    ids=["typed", "Teams", "Transcribe", "table", "table with no header"],
)
def test_layouts(read_document, document):
    conversation = read_document(document)
    assert [(said.speaker, said.start_ms, said.text) for said in conversation.utterances] == EXPECTED
    assert any(1 in notice.lines for notice in conversation.notices)


def test_tracked_changes_are_read_as_accepted(read_document):
    document = make("Mom: Nice ")
    paragraph = document.paragraphs[0]
    for tag, text in (("w:del", "house!"), ("w:ins", "tower!")):
        run, change = paragraph.add_run(text)._r, OxmlElement(tag)
        if tag == "w:del":
            run[0].tag = run[0].tag.removesuffix("t") + "delText"
        run.addnext(change)
        change.append(run)
    document.sections[0].header.paragraphs[0].text = "Confidential"
    conversation = read_document(document)
    assert conversation.utterances[0].text == "Nice tower!"
    assert "header" in conversation.notices[0].text
