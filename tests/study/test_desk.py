import io
import zipfile

import pytest

from dyadscope import InputError
from dyadscope.api.study import teaching
from dyadscope.api.targets import SUFFIXES, TABLES


def test_lines_that_depend_on_an_edit_are_coded_again(edit):
    assert edit.find("You made")["code"] == "RF"
    answer = edit("words", "I made", text="Where is my juice?")
    assert {"Where is my juice?", "You made a tower."} <= {unit["text"] for unit in answer["changed"]}
    assert edit.find("You made")["code"] != "RF"


def test_a_code_that_frees_the_chance_to_reflect_changes_the_next_line(study, write, editing):
    study.add(write("Child: I made a tower.\nMom: Good job!\nMom: You made a tower.\n", "in/late.txt"))
    study.run()
    edit = editing(study, 2)
    for label, reflects in (("BD", False), ("NONE", True), ("UP", True), ("TA", False)):
        edit("code", "Good job", label=label)
        assert (edit.find("You made")["code"] == "RF") == reflects


def test_split_merge_speaker_and_undo(edit):
    first = edit.view["units"]
    edit("split", "Thank you", text="Thank you for listening. Sit here.", at=24)
    assert [(unit["text"], unit["code"]) for unit in edit.view["units"][-2:]] == [
        ("Thank you for listening.", "LP"),
        ("Sit here.", "DC"),
    ]
    edit("speaker", "Sit here", name="Child")
    assert edit.find("Sit here")["code"] == "CM"
    edit("merge", "You made")
    assert edit.find("You made")["text"] == "You made a tower. Nice job stacking!"
    for _ in range(3):
        edit("undo")
    assert edit.view["units"] == first
    with pytest.raises(InputError, match="nothing to undo"):
        edit("undo")


def to_pdi(study, write, editing, lines):
    rows = "".join(f'{who},{start},{start + 2},"{text}"\n' for start, who, text in lines)
    study.add(write(f"speaker,start,end,text\nChild,0,1,Hi there.\n{rows}", "pdi.csv"))
    study.run()
    edit = editing(study, 2)
    edit("stretches", stretches=[{"situation": "plp", "start": "0:00"}])
    return edit


def test_pdi_chains_a_warning_and_a_time_out(study, write, editing):
    things = ("block", "truck", "cup", "horse")
    lines = [
        line
        for i, thing in enumerate(things[:3])
        for line in ((20 * i + 5, "Mom", f"Hand me the {thing}."), (20 * i + 15, "Mom", "Thank you for listening."))
    ]
    lines += [
        (70, "Mom", "Hand me the horse."),
        (80, "Mom", "If you don't hand me the horse, you will go to time-out."),
        (90, "Mom", "You didn't listen."),
    ]
    lines += [(100, "Mom", "Stay on the chair."), (270, "Mom", "I like green."), (478, "Mom", "This is fun.")]
    edit = to_pdi(study, write, editing, lines)
    for thing in things:
        edit("respond", f"Hand me the {thing}", label="NC" if thing == "horse" else "CO")
    edit("mark", "didn't listen", mark="time-out")
    card = edit("mark", "green", mark="resume")["cards"][0]
    assert (card["status"], card["check"][0]) == ("uncertain", edit.find("If you don't")["key"])
    card = edit("respond", "If you don't", label="NC")["cards"][0]
    assert [row[1] for row in card["tables"][0]["rows"]] == ["4", "4 of 4", "4 of 4"]
    assert card["tables"][1]["rows"][-1][1] == "DC → NC → warning → NC → time-out"
    assert card["status"] == "met"
    sheet = study.export().sheets[0]
    assert (sheet.verdict.status, sheet.counts["CMD"], sheet.observation.minutes) == ("met", 4, 5)
    edit("respond", "block", label="NC")
    assert edit("respond", "truck", label="NOC")["cards"][0]["status"] == "not met"


def test_an_intake_has_three_sheets(study, write, editing):
    edit = to_pdi(study, write, editing, [(start, "Mom", "Nice job stacking!") for start in range(10, 1500, 20)])
    cards = edit(
        "stretches",
        stretches=[
            {"situation": name, "start": f"{minute}:00", "minutes": "5"}
            for name, minute in (("clp", 5), ("plp", 15), ("cu", 20))
        ],
    )["cards"]
    assert [card["note"].split(";")[0] for card in cards] == ["Child-led play", "Parent-led play", "Clean-up"]
    assert [sheet.counts["LP"] for sheet in study.export().sheets[:3]] == [15] * 3
    with pytest.raises(InputError, match="nobody speaks"):
        edit("stretches", stretches=[{"situation": "clp", "start": "90:00"}])


def test_every_format_is_exported(study, write, editing):
    desk = to_pdi(study, write, editing, [(5, "Mom", "=Nice job!")]).desk
    with pytest.raises(InputError, match="nobody has entered a rating"):
        desk.export("ratings", None)
    for kind in {*SUFFIXES, *TABLES} - {"ratings"}:
        name, content = desk.export(kind, None)
        assert zipfile.ZipFile(io.BytesIO(content)).namelist() if name.endswith(".zip") else content


def test_a_familys_visits_and_examples(edit):
    edit.desk.save_visit("f1", "a", {"date": "2026-02-20", "caregiver": "Mom", "LP": 1, "ecbi": 150}, 0)
    followed = edit.desk.follow("F1")
    assert [(visit["date"], visit["LP"]) for visit in followed["visits"]] == [("2026-02-20", 1), ("2026-03-01", 2)]
    edit.desk.save_visit("f1", "c", {"date": "2026-04-01", "minutes": 5, "LP": 10, "RF": 10, "BD": 10, "QU": 3}, 0)
    assert edit.desk.follow("F1")["visits"][-1]["goals"] == "met"
    assert followed["examples"]["Mom"]["RF"] == ["You made a tower."]
    with pytest.raises(InputError, match="changed elsewhere"):
        edit.desk.save_visit("f1", "a", {"date": "2026-02-21"}, 0)
    with pytest.raises(InputError, match="36 to 252"):
        edit.desk.save_visit("f1", "b", {"date": "2026-02-21", "ecbi": 15}, 0)


def test_blind_coding_and_settling(edit):
    desk = edit.desk
    desk.draw("Sam", 100)
    view = desk.open_blind(1)
    assert not {"code", "confidence", "response"} & {name for unit in view["units"] for name in unit}
    for words, label in (("You made", "RF"), ("Nice job", "UP")):
        desk.code_blind(1, edit.find(words)["key"], label)
    desk.finish_blind(1)
    before = desk.compare("Sam")
    assert "50.0% agreement on 2 units" in before["summary"][0]
    assert [(each["first"], each["second"], each["settled"]) for each in before["differences"]] == [("LP", "UP", False)]
    edit("code", "Nice job", label="UP")
    after = desk.compare("Sam")
    assert (after["summary"], after["differences"][0]["settled"]) == (before["summary"], "UP")
    with pytest.raises(InputError, match="finished"):
        desk.code_blind(1, edit.find("Nice job")["key"], "LP")


def test_a_speech_sample_is_corrected_and_rated(study, example, editing):
    study.add(example.with_name("twins.txt"))
    study.run()
    edit = editing(study, 2)

    def count(cards):
        return [dict(card["tables"][0]["rows"])["Positive comments"] for card in cards]

    ada, _ = count(edit.view["cards"])
    assert count(edit("about", "kindest", twin="t2")["cards"]) == [str(int(ada) - 1), "1"]
    edit.desk.rate(2, "Ada", "warmth", 5, "Kim")
    with pytest.raises(InputError, match="0 to 5"):
        edit.desk.rate(2, "Ada", "warmth", 6, "Kim")
    edit.desk.draw("Sam", 100)
    check = next(each["id"] for each in edit.desk.list_checks() if each["name"] == "twins")
    assert edit.desk.open_blind(check)["ratings"] == []
    edit.desk.rate(2, "Ada", "warmth", 3, check=check)
    edit.desk.finish_blind(check)
    assert edit.desk.compare("Sam")["differences"][0]["first"] == 5
    assert study.export_table("ratings").to_frame()[["rater", "blind", "warmth"]].to_numpy().tolist() == [
        ["Kim", 0, 5],
        ["Sam", 1, 3],
    ]


def test_learning_uses_only_what_people_gave(study, edit, write):
    with pytest.raises(InputError, match="only 0 unit"):
        teaching.teach(study.database, lambda *_: None)
    rows = "".join(f"v{i},Child,I have a car.,\nv{i},Mom,Okay.,NONE\nv{i},Mom,Where is it?,IQ\n" * 4 for i in range(6))
    study.add(
        write(f"conversation,speaker,text,code\n{rows}", "coded.csv"),
        write("Child: A big dog.\nMom: Okay.\n", "new.txt"),
    )
    study.run()
    name = teaching.teach(study.database, lambda *_: None)
    (model,) = edit.desk.list_models()["models"]
    assert (model["units"], model["before"], model["after"], model["blind"]) == (48, 0.5, 1, None)

    def find_new():
        study.run()
        return study.export().to_frame().query("conversation == 'new'").iloc[-1][["code", "coder"]].tolist()

    assert find_new() == ["TA", "model:dpics-1"]
    teaching.adopt(study.database, name)
    assert find_new() == ["NONE", "model:study-1"]
