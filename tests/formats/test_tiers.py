import pympi
import pytest
from lxml import etree
from praatio import textgrid

import dyadscope
from dyadscope import Code, InputError


def rows(conversation):
    return [(said.speaker, said.start_ms, said.text, said.code) for said in conversation.utterances]


@pytest.fixture
def elan(tmp_path):
    """Made by another library: two speakers, a lab's own codes, and a tier beneath a dependent tier."""
    eaf = pympi.Eaf()
    eaf.add_linguistic_type("inside", "Included_In")
    eaf.add_linguistic_type("about", "Symbolic_Association", timealignable=False)
    eaf.add_tier("CHI")
    eaf.add_tier("Talk 1", part="Mom")
    eaf.add_tier("Gestures", part="Mom")
    eaf.add_tier("chunks", "inside", parent="Talk 1")
    eaf.add_tier("language", "about", parent="chunks")
    eaf.add_tier("DPICS", "about", parent="Talk 1", ann="AB")
    eaf.add_annotation("CHI", 3000, 4000, "Okay.")
    eaf.add_annotation("Talk 1", 0, 2000, "Good job, now sit down.")
    eaf.add_annotation("Talk 1", 5000, 6000, "Hm.")
    eaf.add_annotation("Gestures", 0, 500, "points")
    eaf.add_annotation("chunks", 0, 1000, "Good job")
    eaf.add_ref_annotation("language", "chunks", 500, "en")
    eaf.add_ref_annotation("DPICS", "Talk 1", 5500, "NTA")
    eaf.to_file(str(tmp_path / "play.eaf"))
    return tmp_path / "play.eaf"


def test_elan_gives_speech_in_order_with_its_codes(elan):
    (conversation,) = dyadscope.convert(elan).conversations
    assert rows(conversation) == [
        ("Mom", 0, "Good job, now sit down.", None),
        ("CHI", 3000, "Okay.", None),
        ("Mom", 5000, "Hm.", Code("NTA", "AB")),
    ]
    assert [notice.text.split('"')[1] for notice in conversation.notices] == ["Gestures", "chunks", "language"]


def test_tiers_can_be_chosen(elan):
    assert [said.text for said in dyadscope.convert(elan, tiers=["language"]).conversations[0].utterances] == ["en"]
    with pytest.raises(InputError, match="The tiers are"):
        dyadscope.convert(elan, tiers=["Dad"])


def test_an_elan_copy_adds_code_tiers_and_changes_nothing_else(elan, tmp_path):
    (copy,) = dyadscope.code(elan).write(tmp_path / "copy.eaf")
    eaf = pympi.Eaf(str(copy))
    assert [each[:3] for each in eaf.get_annotation_data_for_tier("code@Talk 1")] == [(0, 2000, "UP DC")]
    assert int(dict(eaf.properties)["lastUsedAnnotationId"]) == max(int(id_[1:]) for id_ in eaf.annotations)

    def elements(path):
        return {(each.tag, *sorted(each.items()), (each.text or "").strip()) for each in etree.parse(path).iter()}

    assert {each[0] for each in elements(elan) - elements(copy)} <= {"PROPERTY"}
    assert dyadscope.code(copy).write(tmp_path / "again.eaf")[0].read_bytes() == copy.read_bytes()


def test_a_code_corrected_in_elan_is_a_persons(elan, code, tmp_path):
    (copy,) = dyadscope.code(elan).write(tmp_path / "copy.eaf")
    corrected = code(copy.read_text().replace(">UP DC<", ">LP DC<"), "corrected.eaf").conversations[0]
    assert [unit.code for unit in corrected.utterances[:2]] == [Code("LP", "person"), Code("DC", "person")]


def test_xml_that_could_expand_is_refused(read):
    with pytest.raises(InputError, match="entities"):
        read('<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><ANNOTATION_DOCUMENT>&b;</ANNOTATION_DOCUMENT>')


@pytest.fixture(params=["long_textgrid", "short_textgrid"])
def grid(request, tmp_path):
    made = textgrid.Textgrid()
    tiers = {
        "Mom": [(0, 2, 'Say "please",\nLeo.')],
        "Mom - words": [(0, 1, "say")],
        "Mom - phones": [(0, 0.1, "s")],
        "Child words": [(3, 3.5, "yes"), (3.5, 4, "please")],
        "Mom code": [(0, 2, "DC")],
    }
    for name, entries in tiers.items():
        made.addTier(textgrid.IntervalTier(name, entries, 0, 5))
    made.addTier(textgrid.PointTier("pitch", [(1, "220")], 0, 5))
    made.save(str(tmp_path / "play.TextGrid"), request.param, includeBlankSpaces=True)
    return tmp_path / "play.TextGrid"


def test_a_textgrid_gives_each_word_once(grid):
    (conversation,) = dyadscope.convert(grid).conversations
    assert rows(conversation) == [("Mom", 0, 'Say "please", Leo.', Code("DC")), ("Child", 3000, "yes please", None)]
    assert len(conversation.notices) == 3


def test_a_textgrid_that_is_cut_short_is_refused(grid, read):
    with pytest.raises(InputError, match=r"cut short|damaged"):
        read(grid.read_text().split("yes")[0].rpartition("\n")[0])


def test_other_libraries_open_what_we_write(example, tmp_path):
    result = dyadscope.code(example)
    expected = [unit.code.label for unit in result.conversations[0].utterances if unit.speaker == "Mom"]
    grid = textgrid.openTextgrid(str(result.write(tmp_path / "a.TextGrid")[0]), includeEmptyIntervals=False)
    eaf = pympi.Eaf(str(result.write(tmp_path / "a.eaf")[0]))
    assert [interval.label for interval in grid.getTier("code@Mom").entries] == expected
    assert [each[2] for each in eaf.get_annotation_data_for_tier("code@Mom")] == expected
