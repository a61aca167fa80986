import pytest

from dyadscope.features.parsing import find_parser
from dyadscope.methods.personae.reading import parse
from dyadscope.methods.personae.relations import POSSESSION, RELATIONS
from dyadscope.models.library import Library


def read(*turns):
    return parse(([(who, who == "client", text) for who, text in turns], find_parser(Library())))


def find(text, who="client"):
    parsed = read((who, text))
    return {
        f"{parsed.strings[name]} {RELATIONS[relation]} {parsed.strings[word]}"
        for _, name, relation, word in parsed.tuples
        if relation != POSSESSION
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I was fired by my boss.", "self patient fire, boss agent fire"),
        ("My mom yelled at me and slammed the door.", "mother agent yell, mother agent slam, self patient yell"),
        ("My brother and I fought.", "brother agent fight, self agent fight"),
        ("You know, I feel tired and lonely.", "self attribute tired, self attribute lonely"),
        ("I am not happy, you know.", "self attribute not_happy"),
        ("I don't eat or sleep.", "self agent not_eat, self agent not_sleep"),
        ("I was hurt and ignored.", "self patient hurt, self patient ignore"),
        ("I'm going to give up.", "self agent give_up"),
        ("Sarah called me a liar.", "Sarah agent call, self patient call, self attribute liar"),
        ("My friend Tom is a nurse. He helped me.", "friend attribute nurse, friend agent help, self patient help"),
        ("My sister met my dad. She cried.", "sister agent meet, father patient meet, sister agent cry"),
        ("Hi, Sal. Sal likes it.", ""),
        ("I moved to Boston.", "self agent move"),
        ("You helped me a lot.", "other agent help, self patient help"),
        ("Do you know my sister?", "other agent know, sister patient know"),
    ],
)
def test_what_is_said_of_whom(text, expected):
    assert find(text) == set(expected.split(", ")) - {""}


@pytest.mark.parametrize(
    "text", ["When you lose someone, you never get over it.", "You just feel stuck.", "Thank you.", "I mean, you know."]
)
def test_a_you_that_means_anyone_is_left_out(text):
    assert find(text) == set()


def test_the_therapists_you_is_the_client():
    assert find("You just feel lonely.", "therapist") == {"other attribute lonely"}


def test_a_story_goes_on_across_a_listeners_murmur():
    parsed = read(
        ("therapist", "How are you feeling today?"),
        ("client", "I think I'm fine. Last week my sister came over."),
        ("therapist", "Mm-hmm."),
        ("client", "She shouted at me and I left."),
        ("therapist", "What would you like to do about that?"),
        ("client", "I want to sleep more."),
    )
    assert parsed.sentences[:, 3].tolist() == [0, 0, 1, 0, 1, 0, 0]
