import pytest

import dyadscope
from dyadscope import Code, InputError


def test_a_persons_code_stays_and_counts(code):
    table = 'speaker,text,code,coder\nMom,"Good job. Sit down.",lp ,\nMom,Hm.,Negative talk,AB\nMom,Sit down.,,'
    result = code(table, "play.csv")
    first, second, third = (unit.code for unit in result.conversations[0].utterances)
    assert (first, second) == (Code("LP", "person"), Code("NTA", "AB"))
    assert third.by_model
    assert [result.sheets[0].counts[label] for label in ("LP", "NTA", "DC", "UP")] == [1, 1, 1, 0]


def test_several_codes_on_a_line_each_get_a_unit(units):
    table = 'speaker,text,code\nMom,"Good job, now put it in the box.",LP IC'
    assert units(table, "play.csv") == [("Good job,", "LP"), ("now put it in the box.", "IC")]


@pytest.mark.parametrize("classes", [8, 10])
def test_our_own_table_read_back_is_still_the_models(code, example, classes):
    table = dyadscope.code(example, classes=classes).to_csv()
    assert code(table, "play.csv", classes=classes).to_csv() == table


def test_a_code_changed_in_our_table_becomes_a_persons(code):
    table = code("Mom: Good job.").to_csv().replace(",UP,", ",NTA,")
    assert code(table, "play.csv").conversations[0].utterances[0].code == Code("NTA", "person")


def test_words_changed_in_our_table_are_coded_again(units, code):
    table = code("Mom: Good job.").to_csv().replace("Good job.", "Where is it?")
    assert units(table, "play.csv") == [("Where is it?", "IQ")]


def test_a_mistyped_code_is_named(code):
    with pytest.raises(InputError, match='line 2: "LPP" is not a DPICS code'):
        code("speaker,text,code\nMom,Good job.,LPP", "play.csv")


def test_another_schemes_codes_are_reported_and_not_counted(code):
    (conversation,) = code("speaker,text,code\nMom,Good job.,warmth\nMom,Sit.,control", "play.csv").conversations
    assert [unit.code.label for unit in conversation.utterances] == ["UP", "DC"]
    assert conversation.notices[0].lines == (2, 3)


def test_a_code_that_is_replaced_is_reported(code):
    table = code("Mom: Good job.").to_csv().replace("Good job.", "Where is it?")
    assert "Coded again" in code(table, "play.csv").conversations[0].notices[0].text


def test_a_code_and_its_response_in_one_cell(code):
    unit = code("speaker,text,code\nMom,Sit.,DC/CO", "play.csv").conversations[0].utterances[0]
    assert (unit.code.label, unit.response.label) == ("DC", "CO")
