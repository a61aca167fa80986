import pytest

import dyadscope
from dyadscope import InputError

PLAIN = "She is six and she goes to the school on the corner. She has her tea at five. " * 2
WARM = "She is so kind and funny, and I love being with her. "


def test_twins_are_split_and_rated(twins, command):
    done = command("emotion", twins, "--child", "Ada", "--child", "Bella", "--format", "csv")
    header, *rows = done.stdout.splitlines()
    assert header.startswith("conversation,child,warmth,negativity,positive_comments,negative_comments,"), done.stderr
    assert all("words only" in row and "no real ratings" in row for row in rows)
    ada, bella = dyadscope.emotion(twins).to_frame().itertuples()
    assert (ada.child, bella.child) == ("Ada", "Bella")
    assert ada.warmth_low <= ada.warmth <= ada.warmth_high
    assert (ada.warmth > bella.warmth + 2, bella.negativity > ada.negativity + 2) == (True, True)
    assert (ada.magana_initial_statement, ada.magana_criticism, bella.magana_criticism) == (
        "positive",
        "borderline",
        "high",
    )
    assert bella.positive_comments == 0


def test_a_split_can_be_corrected_and_read_back(twins, tmp_path):
    first = dyadscope.emotion(twins)
    first.write(tmp_path / "out")
    labels = tmp_path / "out" / "twins.tags.txt"
    for path in (labels, tmp_path / "out" / "sentences.csv"):
        again = dyadscope.emotion(path, children=["Ada", "Bella"]).to_frame()
        assert again[["warmth", "words"]].equals(first.to_frame()[["warmth", "words"]])
    labels.write_text(corrected := labels.read_text().replace("mum-t1-general: I miss", "mum-t2-away: I miss"))
    assert dyadscope.emotion(labels).to_frame()["words"][1] == first.to_frame()["words"][1] + 4
    first.write(tmp_path / "out")
    assert labels.read_text() == corrected


@pytest.mark.parametrize(
    "sentence",
    [
        "Her teacher is absolutely wonderful.",
        "She isn't naughty at all.",
        "I worry that she gets lonely at playtime.",
        "Her dad is useless, he drives me mad.",
        "He is such a lovely boy.",
    ],
)
def test_what_is_no_comment_on_the_child(emotion, sentence):
    row = emotion(f"Interviewer: Tell me about Mia.\nMum: {PLAIN}{sentence}").to_frame().iloc[0]
    assert (row["child"], row["positive_comments"], row["negative_comments"]) == ("Mia", 0, 0)


def test_a_code_that_was_changed_in_our_own_table_stands(twins, emotion, tmp_path):
    dyadscope.emotion(twins).write(tmp_path / "out")
    table = (
        (tmp_path / "out" / "sentences.csv")
        .read_text()
        .replace("She goes swimming on Tuesdays.,NEU", "She goes swimming on Tuesdays.,POS")
    )
    assert emotion(table, "again.csv").to_frame()[["child", "positive_comments"]].iloc[1].tolist() == ["Bella", 1]
    with pytest.raises(InputError, match='"POZ" is not a code'):
        emotion(table.replace("Tuesdays.,POS", "Tuesdays.,POZ"), "again.csv")


def test_a_monologue_names_its_child(emotion):
    assert emotion(f"Mia is a lovely girl. {PLAIN}").to_frame().loc[0, ["child", "positive_comments"]].tolist() == [
        "Mia",
        1,
    ]


def test_only_the_caregiver_counts(emotion):
    row = (
        emotion(f"Interviewer: She sounds so kind and clever.\nMum: {PLAIN}\nChild: She is horrible.")
        .to_frame()
        .iloc[0]
    )
    assert (row["positive_comments"], row["negative_comments"], row["words"]) == (0, 0, len(PLAIN.split()))


def test_a_monologue_with_no_punctuation(emotion):
    text = (
        (PLAIN + WARM + PLAIN + "She tells lies all the time and I am sick of it.")
        .lower()
        .replace(".", "")
        .replace(",", "")
    )
    row = emotion(text).to_frame().iloc[0]
    assert min(row["positive_comments"], row["negative_comments"]) >= 1


def test_maganas_rules_are_settings(emotion):
    text = f"speaker,text,code\nmum,{PLAIN},NEU\nmum,She dawdles.,DIS\nmum,I'd die for her.,devo\n"
    usual = emotion(text, "a.csv").to_frame().iloc[0]
    assert usual[["magana_criticism", "magana_over_involvement", "magana_overall"]].tolist() == ["borderline"] * 3
    assert "3 sentence(s) were coded by a person" in usual["note"]
    assert emotion(text, "a.csv", rules={"signs": 1}).to_frame()["magana_over_involvement"][0] == "high"
    assert emotion(text, "a.csv", rules={"borderline": "yes"}).to_frame()["magana_overall"][0] == "high"


def test_a_short_sample_is_named_and_left_blank(emotion):
    report = emotion("Interviewer: Tell me about Mia.\nMum: She's lovely.")
    assert report.to_frame()["warmth"].isna().all()
    assert "sample: Mia is too short to rate: 2 words" in report.summary[-1]


def test_two_children_are_never_rated_as_one(emotion, twins):
    assert list(dyadscope.emotion(twins, children=["Bella"]).to_frame()["child"]) == ["Ada", "Bella"]
    with pytest.raises(InputError, match="two children"):
        emotion(f"Interviewer: Tell me about the elder twin.\nMum: {PLAIN}\nInterviewer: And the other?\nMum: {PLAIN}")


@pytest.fixture
def tagged(write, wav, hum):
    import numpy as np

    wav("visit.wav", np.concatenate([hum(120, 2), hum(220, 10), hum(300, 10)]))
    rows = (
        f'speaker,start,end,text\nA,0,2,Go on.\nB,2,12,"Eve, well. Eve is Eve. {PLAIN}"\nB,12,22,"Ida, well. Ida. '
        f'{PLAIN}{WARM}"\n'
    )
    transcript = write(rows, "visit.csv")

    def run(labels, **options):
        write(labels, "visit.txt")
        return dyadscope.emotion(transcript, **options).to_frame()

    return run


TAGS = "0\t2\tint-both-support\n2\t12\tmum-t1-away\n12\t22\tMum_T2_my own topic\n"


def test_tags_and_a_recording_beside_a_transcript(tagged):
    rows = tagged(TAGS)
    assert rows[["child", "positive_comments", "seconds"]].to_numpy().tolist() == [["t1", 0, 10], ["t2", 1, 10]]
    assert rows["pitch_hz"].tolist() == pytest.approx([220, 300], rel=0.02)
    assert rows["words_per_minute"].tolist() == list(rows["words"] * 6)


def test_names_in_the_wrong_order_follow_the_tags(tagged):
    assert list(tagged(TAGS, children=["Ida", "Eve"])["child"]) == ["Eve", "Ida"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (TAGS.replace("t1", "t3"), 'line 2: "mum-t3-away" is not a tag'),
        (TAGS.replace("22", "90"), "line 3: .* past the end"),
    ],
)
def test_a_bad_tag_is_named(tagged, labels, message):
    with pytest.raises(InputError, match=message):
        tagged(labels)


def test_an_aside_on_the_other_twin_does_not_take_the_rest_of_the_answer(emotion):
    talk = """Interviewer: What is Tom like?
Mother: He is a cheerful boy. He lost a shoe at the fair. It was his brother who found it.
Interviewer: How is he getting on in class?
Mother: He enjoys his sums. He goes to the school on the corner, and he has his tea at five.
Interviewer: Now tell me about Sam.
Mother: He is quieter. He draws at the kitchen table for most of the afternoon.
"""
    tags = emotion(talk, children=["Tom", "Sam"]).to_frame("sentences").set_index("text")["speaker"]
    assert (tags["He enjoys his sums."], tags["He is quieter."]) == ("mum-t1-general", "mum-t2-general")
