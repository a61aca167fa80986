import pytest

from dyadscope import InputError
from dyadscope.conversation.labels import role_from_label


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
    result = code("Mom: Hi.\nChild: Good job.", speakers={"mom": "child", "CHILD": "parent"})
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
        ("Mom: Hi.", {"speakers": {"Mum": "parent"}}, "the speakers are: Mom"),
        ("Mom: Hi.", {"speakers": {"Mom": "boss"}}, "not a role"),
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
