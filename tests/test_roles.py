from dataclasses import replace

import pytest

from dyadscope import InputError
from dyadscope.conversation.labels import role_from_label
from dyadscope.roles import assign_roles


def roles(result):
    return {speaker.name: (speaker.role, speaker.basis) for speaker in result.conversations[0].speakers}


@pytest.mark.parametrize(
    ("label", "role"),
    [
        *((label, "parent") for label in ("Mom", "MOT", "Grandpa", "parent_1", "Child's mother", "Ana (mum)")),
        *((label, "child") for label in ("CHI", "Child 2", "Target_Child")),
        ("Coach", "therapist"),
        ("INV", "other"),
        *((label, None) for label in ("Ana", "Speaker 1", "M", "Mom's friend", "Chidi")),
    ],
)
def test_labels(label, role):
    assert role_from_label(label) == role


@pytest.mark.parametrize(("mom", "child"), [("Ana", "Leo"), ("Speaker 2", "Speaker 1"), ("C", "M")])
def test_roles_come_from_talk_when_labels_say_nothing(code, example, mom, child):
    text = example.read_text().replace("Mom:", f"{mom}:").replace("Child:", f"{child}:")
    assert roles(code(text)) == {mom: ("parent", "talk"), child: ("child", "talk")}


def test_an_unnamed_coach_is_found_and_not_coded(code, example):
    coaching = ["Nice labeled praise, Mom.", "Go ahead and describe what he's doing.", "That was a great reflection."]
    result = code(example.read_text() + "".join(f"Robin: {line}\n" for line in coaching))
    assert roles(result)["Robin"] == ("therapist", "talk")
    assert [unit.code for unit in result.conversations[0].utterances[-3:]] == [None] * 3
    assert len(result.sheets) == 1


def test_the_user_has_the_last_word(code):
    result = code("Mom: Hi.\nChild: Good job.", roles={"mom": "child", "CHILD": "parent"})
    assert roles(result) == {"Mom": ("child", "user"), "Child": ("parent", "user")}


def test_each_caregiver_gets_a_sheet(code):
    sheets = code("Mom: Good job.\nDad: Sit down.\nObserver: Good job.\nChild: Okay.").sheets
    assert [(each.caregiver, each.counts["UP"], each.counts["DC"]) for each in sheets] == [("Mom", 1, 0), ("Dad", 0, 1)]


def test_an_initial_joins_the_label_it_talks_like(code, example):
    assert list(roles(code(example.read_text().replace("Mom:", "M:", 12)))) == ["Child", "Mom"]
    assert list(roles(code(example.read_text().replace("Child:", "M:")))) == ["Mom", "M"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Therapist: How are you?\nClient: Fine.", {}, "no parent"),
        ("Child: I want the farm.", {}, "no parent"),
        ("You want the farm.\nIt is big.", {}, "no speakers"),
        ("Mom: Hi.", {"roles": {"Mum": "parent"}}, "the speakers are: Mom"),
        ("Mom: Hi.", {"roles": {"Mom": "boss"}}, "not a role"),
        ("Mom: ¿Dónde está el caballo? Ponlo en la granja, por favor.\nChild: Aquí está.", {}, "not English"),
        ("Mom: Wo ist das Pferd? Stell es bitte in den Stall.\nChild: Da ist es.", {}, "not English"),
        ("Mom: 马在哪里？请把它放进农场。\nChild: 在这里。", {}, "not English"),
    ],
)
def test_what_is_not_english_play_is_refused(code, text, options, message):
    with pytest.raises(InputError, match=message):
        code(text, **options)


def test_a_toddlers_nouns_are_english(code):
    assert code("Child: Ball. Truck. Dog. Milk. Shoe.\nMom: Ball. Red truck. Dog. Cold milk. Shoe.").sheets


def test_other_words_for_one_caregiver_are_one_speaker(code):
    assert list(roles(code("Mother: Hi.\nMom: Hi.\nMum: Hi.\nMommy: Hi.\nChild: Hi."))) == ["Mom", "Mommy", "Child"]


def test_a_swap_exchanges_the_two_main_speakers(code):
    found = roles(code("Mom: You have the cow.\nChild: I have the cow.\nCoach: Good.", swap=True))
    assert [role for role, _ in found.values()] == ["child", "parent", "therapist"]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (
            "How have you been feeling this week? It sounds like you want to cut down.",
            "I don't know, I just drink when my boss gets to me. I guess I should stop.",
            ["therapist", "client"],
        ),
        (
            "Can you tell me about Sam in your own words? How do the two of you get on?",
            "He's a lovely boy, he really is. He can be stubborn at bedtime, like his dad.",
            ["interviewer", "parent"],
        ),
    ],
)
def test_therapy_and_interviews_are_told_from_play(read, first, second, expected):
    assert list(assign_roles(read(f"Ana: {first}\nBea: {second}"), {}).roles.values()) == expected


def test_a_deep_voice_is_no_child(read):
    conversation = read("Ana: The cow.\nBea: The cow.")
    for pitches, expected in (((320, 110), ["child", "parent"]), ((110, 320), ["parent", "child"])):
        speakers = tuple(replace(each, pitch_hz=hz) for each, hz in zip(conversation.speakers, pitches, strict=True))
        assert list(assign_roles(replace(conversation, speakers=speakers), {}).roles.values()) == expected


def test_a_coach_inside_the_parents_voice_withholds_the_verdict(read, example):
    coaching = "Mom: Nice labeled praise, Mom. Go ahead and describe what he's doing.\n"
    coaching += "Mom: Great reflection. Give her a labeled praise.\n"
    for extra, doubted in (("", False), (coaching, True)):
        conversation = read(example.read_text() + extra)
        speakers = tuple(replace(speaker, pitch_hz=200) for speaker in conversation.speakers)
        assert bool(assign_roles(replace(conversation, speakers=speakers, length_ms=300_000), {}).doubt) is doubted
