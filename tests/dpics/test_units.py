import json

import pytest
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(
    "parts",
    [
        ["Good job,", "now put it in the box."],
        ["good job", "now put it in the box"],
        ["You found it!", "Where does it go?", "Show me."],
        ["Yes,", "that one is a giraffe."],
        ["No,", "that's a cow."],
        ["Pick up the crayons", "and put them on the shelf."],
        ["You're rolling the dough", "and you're cutting out a star."],
        ["I like your tower,", "but don't throw the blocks."],
        ["You're drawing a house.", '"Hello," says the pig.'],
        ["Okay, now put it in the box."],
        ["No more juice today."],
        ["No, you're not."],
        ["Yes, honey."],
        ["No, no, no."],
        ["Look! Look!"],
        ["Put it on the shelf so the baby can't reach it."],
        ["We need to clean up. Because it's time to go."],
        ["I have a red one and a blue one."],
        ["That's the barn, isn't it?"],
        ["Give Mr. Bear 2.5 cookies."],
        ["You're putting the... red one on top."],
        ["(laughs) You did it! (claps)", "Where's the lid?"],
    ],
    ids=" | ".join,
)
def test_a_turn_is_cut_into_complete_thoughts(units, parts):
    assert [text for text, _ in units(f"Mom: {' '.join(parts)}")] == parts


def test_a_sentence_resumed_on_the_next_line_is_one_unit(units):
    text = "Mom: You're putting the...\nChild: (nods)\nMom: ...red one on top."
    assert units(text) == [("You're putting the... ...red one on top.", "BD"), ("(nods)", "NONE")]


def test_a_sentence_is_not_resumed_across_the_childs_words(units):
    assert len(units("Mom: You're putting the...\nChild: Mine.\nMom: ...red one on top.")) == 3


@pytest.mark.parametrize(("second_start", "expected"), [(0.6, ["Look look"]), (3.0, ["Look", "look"])])
def test_two_seconds_part_a_repeated_word(units, second_start, expected):
    words = [{"word": "Look", "start": 0, "end": 0.5}, {"word": "look", "start": second_start, "end": 3.5}]
    segment = {"start": 0, "end": 3.5, "text": "Look look", "speaker": "Mom", "words": words}
    assert [text for text, _ in units(json.dumps({"segments": [segment]}), "play.json")] == expected


def test_units_keep_their_line_and_share_its_time(code):
    table = 'speaker,start,end,text\nChild,0,1,Done.\nMom,2,5,"Good job, now put it in the box."'
    _, praise, command = code(table, "play.csv").conversations[0].utterances
    assert (praise.line, command.line) == (3, 3)
    assert 2000 == praise.start_ms < praise.end_ms == command.start_ms < command.end_ms == 5000


def test_given_units_are_left_alone(units):
    assert len(units("Mom: Good job. Now put it in,\nMom: please.", units="given")) == 2


def test_a_long_unpunctuated_turn_is_cut_to_its_end(units):
    found = units("Mom: " + "you're stacking the blocks i love how you are sharing with me " * 12)
    assert [label for _, label in found] == ["BD", "LP"] * 12


PIECES = ["good job", "put it in", "no", "yes", "and", "because", "(laughs)", "[inaudible]", "Mr.", "oh", "the cow"]
MARKS = [" ", ", ", ". ", "? ", "... ", " -- ", '! "', "; ", "\nMom: ", ",\nMom: ", "\nChild: "]


@given(st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(MARKS)), min_size=1, max_size=30))
def test_cutting_loses_and_adds_nothing(code, read, pairs):
    text = "Mom: you " + "".join(piece + mark for piece, mark in pairs) + "it"
    for speaker in ("Mom", "Child"):
        before, after = (
            sorted("".join(said.text for said in each.utterances if said.speaker == speaker).replace(" ", ""))
            for each in (read(text), code(text).conversations[0])
        )
        assert after == before
