import pytest

from dyadscope import InputError


@pytest.mark.parametrize(
    ("rows", "label"),
    [
        (["Mom,0,1,Put it in the box.,DC", "Child,2,3,Okay.,PRO"], None),
        (["Mom,0,1,Put it in the box.,DC", "Child,2,3,No!,NTA"], None),
        (["Mom,0,1,Put it in the box.,DC", "Mom,3,4,Sit down.,DC"], "NOC"),
        (["Mom,0,1,Put it in the box.,DC", "Mom,2,3,It's late.,TA", "Mom,4,5,Sit down.,DC"], "NOC"),
        (["Mom,0,1,Put it in the box.,DC", "Mom,7,8,Sit down.,DC"], None),
        (["Mom,,,Put it in the box.,DC", "Mom,,,Sit down.,DC"], None),
        (["Mom,0,3,Pick it up and put it away.,DC DC"], None),
        (["Mom,0,1,Be careful.,DC"], "NOC"),
        (["Mom,0,1,Noor!,IC"], "NOC"),
        (["Mom,0,1,Wash it tomorrow.,DC"], "NOC"),
        (["Mom,0,1,What is it?,IQ", "Child,2,3,A cow.,PRO"], "AN"),
        (["Mom,,,What is it?,IQ", "Child,,,A cow.,PRO"], "AN"),
        (["Mom,0,1,What is it?,IQ", "Mom,2,3,Hm?,IQ", "Child,4,5,A cow.,PRO"], "AN"),
        (["Mom,0,1,What is it?,IQ", "Child,9,10,A cow.,PRO"], None),
        (["Mom,0,1,What is it?,IQ", "Child,2,3,xxx,NONE"], None),
        (["Mom,0,1,What is it?,IQ", "Mom,2,3,It's a cow.,TA", "Child,4,5,A cow.,PRO"], "NOA"),
        (["Mom,,,What is it?,IQ", "Mom,,,It's a cow.,TA"], None),
    ],
)
def test_only_what_words_and_times_show_is_said(code, rows, label):
    first = code("\n".join(["speaker,start,end,text,code", *rows]), "play.csv").conversations[0].utterances[0]
    assert first.response.label == label
    assert first.response.reason


def test_compliance_comes_from_a_person_and_is_kept(code):
    rows = ["Mom,Sit.,DC,CO", "Mom,Stand.,DC,co", "Mom,Jump.,DC,NC", "Mom,Be good.,DC,"]
    result = code("\n".join(["speaker,text,code,response", *rows]), "play.csv", situation="cu")
    again = code(result.to_csv(), "again.csv", situation="cu")
    for sheet in (*result.sheets, *again.sheets):
        values = {each.name: each.value for each in sheet.composites}
        assert (values["alpha_compliance"], values["beta_compliance"], values["opportunity"]) == (2 / 3, 0.5, 0.75)


def test_a_response_that_does_not_fit_its_code_is_named(code):
    with pytest.raises(InputError, match='line 2: the response "CO"'):
        code("speaker,text,code,response\nMom,What is it?,IQ,CO", "play.csv")
