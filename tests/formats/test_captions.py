import json

import pytest

import dyadscope
from dyadscope import InputError


def rows(conversation):
    return [(said.speaker, said.start_ms, said.end_ms, said.text) for said in conversation.utterances]


def vtt(*cues):
    return "WEBVTT\n\n" + "\n\n".join(cues) + "\n"


def test_cues_are_rejoined_and_then_cut_at_their_own_times(code):
    content = vtt(
        "1\n00:01.000 --> 00:02.000\nMom: I love how you",
        "2\n00:02.000 --> 00:04.000\nMom: stacked them all.",
        "3\n00:04.000 --> 00:05.000\nMom: Where does this",
        "4\n00:06.000 --> 00:07.000\nMom: one go? Show",
        "5\n00:08.000 --> 00:09.000\nMom: me.",
    )
    units = code(content, "play.vtt").conversations[0].utterances
    assert [unit.code.label for unit in units] == ["LP", "IQ", "DC"]
    assert 6000 < units[1].end_ms == units[2].start_ms < 7000


def test_teams_times_without_leading_zeros(read):
    content = vtt("0:0:-1.-560 --> 0:0:2.5\n<v Lee, Ana>One.</v>", "0:0:10.20 --> 0:1:3.750\n<v Leo>Two.</v>")
    assert rows(read(content)) == [("Lee, Ana", 0, 2005, "One."), ("Leo", 10020, 63750, "Two.")]


def test_a_teams_turn_is_rejoined_across_another_speaker(read):
    content = vtt(
        "ab/19-0\n00:01.000 --> 00:02.000\n<v Mom>Put it\nin</v>",
        "ab/20-0\n00:01.500 --> 00:02.000\n<v Child>No.</v>",
        "ab/19-1\n00:02.000 --> 00:03.000\n<v Mom>the box.</v>",
    )
    assert rows(read(content)) == [("Mom", 1000, 3000, "Put it in the box."), ("Child", 1500, 2000, "No.")]


def test_no_word_is_lost_from_odd_cues(read):
    content = vtt(
        "00:01.000 --> 00:02.000\n\n<v Mom>After a blank &amp; <i>more</i>.",
        "NOTE not speech",
        "00:02.000 --> 00:03.000",
        "named cue\n00:xx.000 --> 00:04.000\n<v Mom>Bad time.",
        "00:04.000 --> 00:05.000 align:start\n<v Mom>One. <v Child>Two.",
        '9 "Leo" (123)\n00:05.000 --> 00:06.000\n3',
    )
    conversation = read(content)
    assert rows(conversation) == [
        ("Mom", 1000, 2000, "After a blank & more."),
        ("Mom", None, None, "Bad time."),
        ("Mom", 4000, 5000, "One."),
        ("Child", 4000, 5000, "Two."),
        ("Leo", 5000, 6000, "3"),
    ]
    assert sorted(notice.lines for notice in conversation.notices) == [(7,), (9,), (11,), (12,)]


def test_srt_names_a_speaker_when_it_changes(read):
    cues = ["[SPEAKER_00]: One.", "Two.", "", "[SPEAKER_01]: Three.\n[SPEAKER_00]: Four."]
    content = "".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{text}\n\n" for n, text in enumerate(cues, 1))
    assert [said.speaker[-1] + said.text for said in read(content).utterances] == [
        "0One.",
        "0Two.",
        "1Three.",
        "0Four.",
    ]


def test_an_unnamed_zoom_cue_is_nobodys(units):
    cues = ["Mom: Hi.", "Mom: Wow.", "Good job.", "Child: Hi."]
    content = vtt(*(f"00:0{n}.000 --> 00:0{n}.900\n{text}" for n, text in enumerate(cues)))
    assert units(content)[2] == ("Good job.", None)


def whisper(*segments):
    return json.dumps(
        {
            "segments": [
                dict(zip(("start", "end", "text"), each[:3], strict=True)) | dict(*each[3:]) for each in segments
            ]
        }
    )


def test_whisperx_words_without_a_time_or_speaker(read):
    words = [
        {"word": "Take", "start": 0, "end": 1, "speaker": "A"},
        {"word": "2."},
        {"word": "No,", "start": 2, "end": 3, "speaker": "B"},
        {"word": "mine.", "start": 3, "end": 4},
    ]
    content = whisper((0, 4, " Take 2. No, mine.", {"words": words}), (4, 5, "Fine.", {"words": None, "speaker": "A"}))
    assert rows(read(content)) == [
        ("A", 0, 1000, "Take 2."),
        ("B", 2000, 4000, "No, mine."),
        ("A", 4000, 5000, "Fine."),
    ]


@pytest.mark.parametrize(
    ("segments", "invented"),
    [
        ([(0, 1, "Here."), (1, 2, "Thank you."), (20, 21, "Okay.")], 0),
        ([(0, 1, "Here."), (1, 2, "Thank you.", {"no_speech_prob": 0.9})], 1),
        ([(0, 1, "Here."), (30, 31, "Thank you."), (60, 61, "Okay.")], 1),
        ([(0, 1, "Here."), *((n, n + 1, "Thank you.") for n in (1, 2, 3))], 3),
    ],
)
def test_whispers_invented_thanks_are_kept_but_not_counted(code, segments, invented):
    content = whisper(*segments).replace('"text"', '"speaker": "Mom", "text"')
    result = code(content, "play.json")
    assert result.sheets[0].counts["UP"] == content.count("Thank you") - invented
    assert sum(len(notice.lines) for notice in result.conversations[0].notices) == invented
    assert result.to_csv().count("Thank you") == content.count("Thank you")


def test_lost_punctuation_is_reported(read):
    content = whisper((0, 1, "Fine."), *((n, n + 1, "and then we go up and over the hill again") for n in range(1, 12)))
    assert "stopped punctuating" in read(content).notices[0].text


RTTM = "SPEAKER play 1 0.0 2.0 <NA> <NA> Mom <NA> <NA>\nSPEAKER play 1 2.0 1.5 <NA> <NA> Child <NA> <NA>\n"


def test_an_rttm_gives_speakers_before_cues_are_rejoined(read, write):
    words = [{"word": word, "start": n, "end": n + 1} for n, word in enumerate(["sit", "down", "no"])]
    content = whisper((0, 3, "sit down no", {"words": words}), (3, 3.5, "way"), (50, 51, "Later."))
    conversation = read(content, "play.json", rttm=write(RTTM, "turns.rttm"))
    assert rows(conversation) == [
        ("Mom", 0, 2000, "sit down"),
        ("Child", 2000, 3500, "no way"),
        ("", 50000, 51000, "Later."),
    ]


def test_an_rttm_alone_cannot_be_coded(code):
    with pytest.raises(InputError, match="no words"):
        code(RTTM, "play.rttm")


def test_audacity_labels(read):
    conversation = read("1,5\t2,0\tMom: Hi.\n\\\t100\t200\n3\t4\t\n2.5\t3\tChild: Ho.\n")
    assert rows(conversation) == [("Mom", 1500, 2000, "Hi."), ("Child", 2500, 3000, "Ho.")]
    assert conversation.notices[0].lines == (3,)


def test_a_cue_that_starts_afresh_is_not_rejoined(read):
    cues = ["Good job", "Give it to", "Grandma Jo please"]
    content = vtt(*(f"00:0{n}.000 --> 00:0{n}.900\nMom: {text}" for n, text in enumerate(cues)))
    assert [said.text for said in read(content).utterances] == ["Good job", "Give it to Grandma Jo please"]


def test_an_rttm_splits_a_segment_at_its_sentences(read, write):
    conversation = read(whisper((0.5, 3.5, "Good job. Look mommy.")), "play.json", rttm=write(RTTM, "turns.rttm"))
    assert [(said.speaker, said.text) for said in conversation.utterances] == [
        ("Mom", "Good job."),
        ("Child", "Look mommy."),
    ]


def test_one_rttm_is_not_given_to_another_recording(write):
    files = [write(whisper((0, 1, "Hi.")), name) for name in ("play.json", "other.json")]
    result = dyadscope.convert(files, rttm=write(RTTM, "turns.rttm"))
    assert ([each.name for each in result.conversations], len(result.failures)) == (["play"], 1)
