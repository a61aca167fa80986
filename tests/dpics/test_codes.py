import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dyadscope


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Stop banging the table.", "NTA"),
        ("Hand me the green peg.", "DC"),
        ("Could you move the ladder?", "IC"),
        ("I love how you fixed the bridge.", "LP"),
        ("Wonderful!", "UP"),
        ("Which boat is yours?", "IQ"),
        ("Is that the garage?", "DQ"),
        ("You're threading the beads.", "BD"),
        ("My boat has a sail.", "TA"),
        ("Vroom vroom!", "NONE"),
        ("[inaudible]", "NONE"),
        ("(laughs)", "NONE"),
    ],
)
def test_parent_codes(units, text, label):
    assert units(f"Mom: {text}") == [(text, label)]


@pytest.mark.parametrize(
    ("text", "label"),
    [("You're stupid!", "NTA"), ("Give me the truck.", "CM"), ("Where's my hat?", "QU"), ("I made a boat.", "PRO")],
)
def test_child_codes(units, text, label):
    assert units(f"Mom: I have the blocks.\nChild: {text}")[1] == (text, label)


@pytest.mark.parametrize(
    ("before", "text", "label"),
    [
        ("Child: I'm painting the fence.", "You're painting the fence.", "RF"),
        ("Child: Grandpa has a boat.", "You're painting the fence.", "BD"),
        ("Child: The wheel came off.", "The wheel came off.", "RF"),
        ("Child: The wheel came off.", "The wheel came off?", "DQ"),
        ("Child: What was that noise?", "The wheel came off.", "TA"),
        ("Child: The wheel came off.\nChild: I need tape.", "The wheel came off.", "RF"),
        ("Child: The wheel came off.\nMom: Oh.", "The wheel came off.", "RF"),
        ("Child: The wheel came off.\nTherapist: Reflect that.", "The wheel came off.", "RF"),
        ("Child: The wheel came off.\nMom: I'll find some glue.", "The wheel came off.", "TA"),
        ("Child: The wheel came off.\nMom: The wheel came off.", "The wheel came off.", "TA"),
        ("Child: Big twuck.", "A big truck.", "RF"),
        ("Child: Am I clever?", "No.", "NTA"),
        ("Child: Am I ugly?", "No.", "TA"),
        ("Child: I am kind.", "No, you're not.", "NTA"),
        ("Child: I am useless.", "No, you're not.", "TA"),
        ("Child: Can I use the stamps?", "You can use the stamps.", "TA"),
        ("Child: My dog is brown.", "You can use the stamps.", "IC"),
    ],
)
def test_context_decides(units, before, text, label):
    assert units(f"{before}\nMom: {text}")[-1] == (text, label)


def codes_of(result):
    return [unit.code for unit in result.conversations[0].utterances]


@pytest.mark.parametrize(
    "edit",
    [str.upper, str.lower, lambda text: text.replace("'", "’"), lambda text: re.sub(r"\.$", "", text, flags=re.M)],
)
def test_typing_habits_change_no_code(code, example, edit):
    assert codes_of(code(edit(example.read_text()))) == codes_of(dyadscope.code(example))


def test_no_punctuation_gives_nearly_the_same_sheet(code, example):
    bare = code(re.sub(r"[.,?!']", "", example.read_text().lower())).sheets[0].counts
    clean = dyadscope.code(example).sheets[0].counts
    assert all(abs(bare[label] - clean[label]) <= 1 for label in ("LP", "RF", "BD", "QU", "CMD", "NTA"))


def test_other_files_in_the_run_change_no_code(example, write):
    other = write("Dad: Where is the big red fire engine?\nChild: I want the tractor.\nDad: You want it.", "other.txt")
    together = dyadscope.code(other, example).conversations[1]
    assert together.utterances == dyadscope.code(example).conversations[0].utterances


@given(st.lists(st.tuples(st.sampled_from(["Mom", "Child"]), st.text("abeo '?.([", max_size=12)), max_size=8))
def test_every_code_has_a_confidence_and_a_runner_up(code, lines):
    result = code("Mom: what is that? you have the big one\n" + "\n".join(f"{who}: {text}" for who, text in lines))
    for each in codes_of(result):
        assert 0 < each.confidence <= 1
        assert each.runner_up not in (None, each.label)


def test_eight_classes_merge_questions_and_commands(code):
    text = "Mom: What is it? Is it a cow? Put it down. Can you sit here?\nChild: Why?"
    ten, eight = codes_of(code(text)), codes_of(code(text, classes=8))
    assert [each.label for each in eight] == ["QU", "QU", "CMD", "CMD", "QU"]
    assert all(merged.confidence >= part.confidence for merged, part in zip(eight, ten, strict=True))
    assert all(each.runner_up not in ("IQ", "DQ", "DC", "IC", each.label) for each in eight)


def test_real_play_is_coded_well(shared):
    truth = dyadscope.convert(shared / "play" / "coded.csv").to_frame()
    hidden = [
        dyadscope.Conversation(
            each.name, each.speakers, tuple(dyadscope.Utterance(said.speaker, said.text) for said in each.utterances)
        )
        for each in dyadscope.convert(shared / "play" / "coded.csv").conversations
    ]
    found = dyadscope.code(hidden, units="given").to_frame()
    labelled = truth["code"].notna()
    assert labelled.sum() == 1408
    assert (found["code"] == truth["code"])[labelled].mean() > 0.92
