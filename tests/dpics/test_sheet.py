import re

import pytest

from dyadscope import Code, InputError, Utterance
from dyadscope.methods.dpics.goals import Goals, judge


def to_table(counts, child_turns=12, seconds=None):
    """A table coded by a person, with the rows spread over `seconds`."""
    rows = [("Mom", label) for label, count in counts.items() for _ in range(count)]
    for turn in range(child_turns):
        rows.insert(2 * turn, ("Child", "PRO"))
    lines = ["speaker,text,code,start,end"]
    for i, (speaker, label) in enumerate(rows):
        start = None if seconds is None else i * (seconds - 1) / (len(rows) - 1)
        lines.append(f"{speaker},you have the blocks,{label}," + ("," if start is None else f"{start},{start + 1}"))
    return "\n".join(lines)


@pytest.fixture
def sheet(code):
    def to_sheet(counts=(), child_turns=12, seconds=None, **options):
        table = to_table({"LP": 10, "RF": 10, "BD": 10, **dict(counts)}, child_turns, seconds)
        return code(table, "play.csv", **options).sheets[0]

    return to_sheet


@pytest.mark.parametrize(
    ("counts", "status"),
    [
        ({}, "met"),
        ({"IQ": 1, "DC": 1, "NTA": 1}, "met"),
        ({"IQ": 1, "DQ": 1, "IC": 1, "NTA": 1}, "not met"),
        ({"QU": 2, "CMD": 2}, "not met"),
        ({"LP": 9, "UP": 20}, "not met"),
        ({"RF": 9}, "not met"),
        ({"BD": 9}, "not met"),
    ],
)
def test_goals(sheet, counts, status):
    assert sheet(counts, minutes=5).verdict.status == status


def test_goals_can_be_set(sheet):
    assert sheet({"LP": 8}, minutes=5, goals={"LP": "8"}).verdict.status == "met"


def test_a_quiet_child_lowers_the_reflection_goal(sheet):
    verdict = sheet({"RF": 6}, child_turns=8, minutes=5).verdict
    assert (verdict.status, verdict.criteria[1].goal) == ("met", 6)
    assert sheet({"RF": 5}, child_turns=8, minutes=5).verdict.status == "not met"


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, "length is unknown"),
        ({"minutes": 10}, "10:00"),
        ({"seconds": 600}, "--start 0:00 --minutes 5"),
        ({"seconds": 200}, "3:20"),
        ({"seconds": 200, "start": 0, "end": "5:00"}, "3:20"),
        ({"seconds": 400, "start": "3:00", "minutes": 5}, "3:40"),
        ({"minutes": 5, "situation": "Clean-up"}, "child-led"),
        ({"minutes": 5, "child_turns": 0}, "no child"),
    ],
)
def test_only_five_minutes_of_child_led_play_get_a_verdict(sheet, options, reason):
    verdict = sheet(**options).verdict
    assert verdict.status == "not scored"
    assert reason in verdict.reason


@pytest.mark.parametrize("options", [{"seconds": 297}, {"seconds": 270, "minutes": 5}])
def test_five_minutes_by_the_times_or_the_users_word(sheet, options):
    assert sheet(**options).verdict.status == "met"


def test_rates_need_a_length(sheet):
    assert sheet().rates["LP"] is None
    assert sheet(minutes=10).rates["LP"] == sheet(seconds=600).rates["LP"] == 5


def test_a_stretch_counts_only_its_units(sheet):
    first, second = sheet(seconds=600, end="5:00"), sheet(seconds=600, start=300, minutes=5)
    assert (first.counts["LP"], first.counts["BD"], second.counts["LP"], second.counts["BD"]) == (10, 0, 0, 10)
    assert first.verdict.status == second.verdict.status == "not met"


def test_a_few_early_times_do_not_give_the_length(code):
    text = "[0:00] Mom: Hello.\n[4:58] Child: Hi.\n" + "Mom: You have the blocks.\nChild: Yes.\n" * 10
    assert code(text).sheets[0].observation.minutes is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seconds": 600, "minutes": 5}, "longer than --minutes 5"),
        ({"start": 60}, "no times"),
        ({"seconds": 100, "start": 200}, "nobody speaks"),
        ({"start": 60, "end": 30}, "after --start"),
        ({"start": 0, "end": 60, "minutes": 5}, "Give two"),
        ({"start": "soon"}, "Give seconds"),
        ({"minutes": 0}, "--minutes"),
        ({"minutes": float("nan")}, "--minutes"),
        ({"situation": "bath"}, "not a situation"),
        ({"goals": {"praise": 3}}, "Names: lp"),
        ({"goals": {"lp": -1}}, "whole number"),
    ],
)
def test_options_that_cannot_hold_are_refused(sheet, options, message):
    with pytest.raises(InputError, match=message):
        sheet(**options)


def test_composites_follow_the_manual(sheet):
    counts = {"LP": 1, "RF": 2, "BD": 3, "UP": 4, "TA": 5, "IQ": 6, "DQ": 7, "DC": 8, "IC": 9, "NTA": 5, "NONE": 3}
    values = {each.name: each.value for name in ("clp", "plp") for each in sheet(counts, 0, situation=name).composites}
    assert values == {
        "do_skills": 6,
        "dont_skills": 35,
        "total_commands": 17,
        "direct_ratio": 8 / 17,
        "total_praise": 5,
        "praise_share": 5 / 50,
        "negative_talk_share": 5 / 50,
        "positive_following": 10 / 50,
        "positive_leading": 18 / 50,
        "negative_leading": 27 / 50,
        "parent_prosocial": 10,
        "parent_inappropriate": 18,
        "child_inappropriate": 0,
    } | dict.fromkeys(("alpha_compliance", "beta_compliance", "opportunity", "answered"))


@pytest.mark.parametrize(
    ("label", "runner_up", "goals", "status"),
    [
        ("LP", "UP", {"lp": 1}, "uncertain"),
        ("UP", "LP", {"lp": 1}, "uncertain"),
        ("TA", "DQ", {"avoid": 0}, "uncertain"),
        ("IQ", "DQ", {"avoid": 1}, "met"),
        ("UP", "LP", {"lp": 2}, "not met"),
        ("UP", "LP", {"lp": 1, "bd": 1}, "not met"),
    ],
)
def test_doubtful_units_are_listed_only_if_they_could_change_the_verdict(label, runner_up, goals, status):
    unit = Utterance("Mom", "Hm.", code=Code(label, "model:test", 0.6, runner_up))
    verdict = judge([unit], 20, Goals(**{"lp": 0, "rf": 0, "bd": 0} | goals))
    assert (verdict.status, verdict.to_check) == (status, (unit,) * (status == "uncertain"))


@pytest.mark.parametrize("options", [{}, {"minutes": 5}])
def test_times_that_start_again_get_no_verdict(code, example, options):
    verdict = code(example.read_text() * 2, **options).sheets[0].verdict
    assert (verdict.status, "go back from 4:55 to 0:02" in verdict.reason) == ("not scored", True)


def test_words_of_an_unknown_speaker_put_the_verdict_in_doubt(code):
    verdict = (
        code(to_table({"LP": 10, "RF": 10, "BD": 10}) + "\nUnknown Speaker,No. Stop. Sit. Now.,,,", "a.csv", minutes=5)
        .sheets[0]
        .verdict
    )
    assert (verdict.status, [unit.speaker for unit in verdict.to_check]) == ("uncertain", ["Unknown Speaker"])


def test_a_child_who_cannot_be_made_out_is_not_quiet(code):
    verdict = code("Child: xxx\nMom: Wow.\n" * 10, minutes=5).sheets[0].verdict
    assert verdict.criteria[1].goal == 10


def test_a_caregiver_outside_the_stretch_gets_no_sheet(code):
    sheets = code("[0:01] Mom: Hi.\n[4:55] Child: Hi.\n[5:10] Dad: Hi.", start=0, minutes=5).sheets
    assert [sheet.caregiver for sheet in sheets] == ["Mom"]


def test_goals_are_never_plainly_met_without_punctuation(code, example):
    bare = re.sub(r"[.,?!]", "", example.read_text())
    goals = {"lp": 5, "rf": 5, "bd": 5, "avoid": 9}
    assert [code(text, goals=goals).sheets[0].verdict.status for text in (example.read_text(), bare)] == [
        "met",
        "uncertain",
    ]
