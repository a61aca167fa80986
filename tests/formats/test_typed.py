import pytest

from dyadscope import InputError

SAID = [("Mom", "Nice tower!"), ("Child", "(laughs) It's mine."), ("Mom", "Listen: stop at 3:30")]


def spoken(conversation):
    return [(said.speaker, said.text) for said in conversation.utterances]


def lay_out(pattern, times=(7, 12, 65)):
    return "\n".join(
        pattern.format(who=who, text=text, n=n, short=f"{s // 60}:{s % 60:02}", long=f"00:{s // 60:02}:{s % 60:02}")
        for n, ((who, text), s) in enumerate(zip(SAID, times, strict=True), 1)
    )


@pytest.mark.parametrize(
    "pattern",
    [
        "{who}: {text}",
        "{who}:{text}",
        "  {who} :\t{text}  \n",
        "{who}:\n{text}\n",
        "{n}. {who}: {text}",
        "**{who}:** {text}",
        "- {who}: {text}",
        "[{who}]: {text}",
        "{who}\t{text}",
        "{who} - {text}",
        "{who}\n{text}\n",
    ],
)
def test_untimed_layouts(read, pattern):
    assert spoken(read(lay_out(pattern))) == SAID


@pytest.mark.parametrize(
    "pattern",
    [
        "[{long}] {who}: {text}",
        "{short} {who}: {text}",
        "({short}) {who}: {text}",
        "{who} [{short}]: {text}",
        "{who}: [{long}] {text}",
        "{long}\n{who}: {text}",
        "{long}\t{who}\t{text}",
        pytest.param("{who}  {short}\n{text}\n", id="Otter and Teams"),
        pytest.param("{who} ({short}):\n{text}\n", id="Rev"),
        pytest.param("{who}: ({short})\n{text}\n", id="older Rev"),
        pytest.param("{long} {who}\n{text}", id="Word's Transcribe"),
    ],
)
def test_timed_layouts(read, pattern):
    conversation = read("Audio file\nplay.mp3\nTranscript\n" + lay_out(pattern))
    assert spoken(conversation) == SAID
    assert [said.start_ms for said in conversation.utterances] == [7000, 12000, 65000]
    assert conversation.notices[0].lines == (1, 2, 3)


def test_zoom_counts_from_its_first_time_of_day(read):
    conversation = read("[Mom] 23:59:58\nNice tower!\n\n[Child] 00:00:03\nMine.\n")
    assert [(said.speaker, said.start_ms) for said in conversation.utterances] == [("Mom", 0), ("Child", 5000)]


def test_zooms_chat_is_not_speech(read):
    with pytest.raises(InputError, match="saved chat"):
        read("14:03:22 From Ana to Everyone:\n\thello\n")


def test_otter_without_names_or_its_footer(read):
    conversation = read("0:07\nNice tower!\n\n0:12\nMine.\n\nTranscribed by https://otter.ai\n")
    assert [(said.text, said.start_ms) for said in conversation.utterances] == [("Nice tower!", 7000), ("Mine.", 12000)]
    assert conversation.notices[0].lines == (7,)


def test_rev_names_a_speaker_once_for_several_paragraphs(read):
    conversation = read("Mom (00:07):\nNice [inaudible 00:00:08] tower!\n\n(00:30):\nSit down.")
    assert spoken(conversation) == [("Mom", "Nice [inaudible 00:00:08] tower!"), ("Mom", "Sit down.")]


@pytest.mark.parametrize("wrapped", ["Listen: stop", "Here's the rule: no throwing", "we leave at 3:30", "Bed at 7:30"])
def test_a_wrapped_line_with_a_colon_names_no_speaker(read, wrapped):
    assert spoken(read(f"Mom: Well.\n{wrapped}\nChild: No.")) == [("Mom", f"Well. {wrapped}"), ("Child", "No.")]


def test_details_above_the_talk_are_skipped_and_reported(read):
    conversation = read("Week 3 play\nDate: 3 May 2026\nTime: 10:30\nFamily ID: 17\n\nMom: Hi.\nNote: child hides")
    assert spoken(conversation) == [("Mom", "Hi.")]
    assert sorted(line for notice in conversation.notices for line in notice.lines) == [1, 2, 3, 4, 7]


def test_letter_case_makes_no_new_speaker(read):
    assert [speaker.name for speaker in read("MOM: a\nmom: b\nMom: c\nchild: d").speakers] == ["Mom", "child"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(read, encoding, newline):
    content = f"Mom: That’s Zoë’s “café”…{newline}Child: Sí.{newline}".encode(encoding)
    assert spoken(read(content)) == [("Mom", "That’s Zoë’s “café”…"), ("Child", "Sí.")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mom (to child): Stop.\nMom: Hi.", [("Mom", "(to child) Stop."), ("Mom", "Hi.")]),
        ("Ana (mom): Hi.\nMom (Bea): Ho.", [("Ana (mom)", "Hi."), ("Mom (Bea)", "Ho.")]),
        ("Child: A tower. Mom: Wow! Listen: stop.", [("Child", "A tower."), ("Mom", "Wow! Listen: stop.")]),
        ("Mom: Hi.\nDad: No.\nMom; Thanks.", [("Mom", "Hi."), ("Dad", "No."), ("Mom", "Thanks.")]),
        ("Mom: Hi.\nMom's friend: Sit.\nEnd of session", [("Mom", "Hi."), ("Mom's friend", "Sit.")]),
        ("Client: J.D.\nDate: 3/4/26\nTherapist: Dr. Lee\nChild: Sam, age 4\n\nMom: Hi.", [("Mom", "Hi.")]),
        ("Date: 3/4/26\nChild: Look!\nMom: Wow", [("Child", "Look!"), ("Mom", "Wow")]),
    ],
)
def test_words_go_to_the_right_speaker(read, text, expected):
    assert spoken(read(text)) == expected


def test_times_of_day_count_from_the_first(read):
    conversation = read("[11:59 AM] Mom: Bed is at 7:30 pm.\n[12:04 PM] Child: No.")
    assert spoken(conversation) == [("Mom", "Bed is at 7:30 pm."), ("Child", "No.")]
    assert [said.start_ms for said in conversation.utterances] == [0, 300_000]


def test_emphasis_is_speech_and_a_stage_direction_is_not(units):
    assert [label for _, label in units("Mom: *Great job* sharing.\nMom: *laughs*")] == ["LP", "NONE"]


@pytest.mark.parametrize("heading", ["Plan for next week", "Therapist notes", "Notes:", "HOMEWORK"])
@pytest.mark.parametrize("separator", [": ", " – "])
def test_notes_under_a_heading_are_not_speech(read, heading, separator):
    talk = "Child: A tower.\nMom: Nice tower!\nChild: Look.\nMom: You built it.\n".replace(": ", separator)
    conversation = read(f"{talk}\n{heading}\nStop asking questions.\nBring the sheet.\n")
    assert conversation.utterances[-1].text == "You built it."
    assert "notes, not speech (3 lines" in str(conversation.notices[0])


def test_a_cast_with_ages_and_accents_is_not_speech(read):
    cast = "Client: Érik Muñoz (4 y)\nDate: 2026-03-04\nParent: Inés de Muñoz\n"
    conversation = read(f"{cast}Mamá: You built it.\nÉrik: Look.\nErik: A tower.\nTotal: 3\n")
    assert [speaker.name for speaker in conversation.speakers] == ["Mamá", "Érik"]


def test_abbreviations_with_a_stop_are_labels_but_short_replies_are_not(read):
    talk = read("Th. How was the week?\nPt. Long.\nTh. Go on.\nPt. No. I'd rather not.\n")
    assert [(each.name, each.role) for each in talk.speakers] == [("Th", "therapist"), ("Pt", "client")]
    assert [said.text for said in read("Yes. It was.\nNo. Not then.\n").utterances] == ["Yes. It was.", "No. Not then."]


def test_an_accent_stored_apart_from_its_letter_is_joined_to_it(read):
    assert spoken(read("Zoe\u0308: Hi, Rene\u0301e.\nMom: Hello."))[0] == ("Zoë", "Hi, Renée.")
