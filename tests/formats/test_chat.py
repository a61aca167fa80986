import pylangacq
import pytest

import dyadscope
from dyadscope import Code, InputError

HEADER = "@UTF8\n@Begin\n@Participants:\tMOT Mother, CHI Target_Child,\n\tSIS Sister, INV Investigator\n"


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("put [/] put it in .", "(put) put it in."),
        ("<don't do> [//] put it here .", "(don't do) put it here."),
        ("<I want> [///] give me that .", "(I want) give me that."),
        ("the <red one> [/-] book .", "the (red one) book."),
        ("<go <in [/] in> it> [/?] go up .", "(go in in it) go up."),
        ("tika@u [: kitty] [* p:n] [//] kitty is nice .", "(kitty) kitty is nice."),
        ("&-um &+fr (be)cause &=laughs it's 0is choo+choo (.) xxx !", "um (fr) because (laughs) it's choo choo xxx!"),
        ("<look here> [>] no:w [!] [= the box] [+ bch] .", "look here now."),
        ("you have the +...", "you have the..."),
        ("+, red one +/?", "... red one?"),
        ("nice „ isn't it ? \x15100_200\x15", "nice, isn't it?"),
        ("0 [=! cries] .", "(cries)."),
        ("0 .", "(no speech)"),
        ("one\n\ttwo .", "one two."),
    ],
)
def test_main_lines(read, line, text):
    assert read(f"{HEADER}*MOT:\t{line}\n@End\n", "renamed.txt").utterances[0].text == text


def test_retraced_words_are_not_coded(units):
    assert units(f"{HEADER}*MOT:\t<don't do> [//] put it here .\n")[0][1] == "DC"


def test_a_mor_line_that_does_not_match_loses_no_word(read):
    assert read(f"{HEADER}*MOT:\ta big red ball .\n%mor:\tn|ball .\n").utterances[0].text == "a big red ball."


def test_roles_times_and_codes(read):
    lines = [
        "@Coder:\tAB",
        "*MOT:\tgood \x1510_20\x15 job . \x1530_40\x15",
        "%cod:\t$UP",
        "*SIS:\tmine .",
        "*INV:\twww .",
    ]
    conversation = read(HEADER + "\n".join(lines))
    first = conversation.utterances[0]
    assert (first.start_ms, first.end_ms, first.line, first.code) == (10, 40, 6, Code("UP", "AB"))
    assert conversation.roles == {"MOT": "parent", "SIS": "other", "INV": "other"}


def test_a_line_without_its_colon_is_named(read):
    with pytest.raises(InputError, match="line 5"):
        read(f"{HEADER}*MOT hello .\n")


def test_a_copy_adds_codes_and_changes_nothing_else(shared, tmp_path):
    source = shared / "play" / "NewEngland-32-02.cha"
    result = dyadscope.code(source)
    (copy,) = result.write(tmp_path / "copy.cha")
    kept = [line for line in copy.read_bytes().split(b"\n") if not line.startswith((b"%cod:", b"%xcoder:"))]
    assert b"\n".join(kept) == source.read_bytes()
    tiers = [said.tiers for said in pylangacq.read_chat(str(copy), strict=False).utterances() if said.participant]
    written = [label[1:] for each in tiers for label in each.get("%cod", "").split()]
    assert written == [unit.code.label for unit in result.conversations[0].utterances if unit.code]
    (again,) = dyadscope.code(copy).write(tmp_path / "again.cha")
    assert again.read_bytes() == copy.read_bytes()


def test_a_copy_keeps_other_codes_and_line_ends(code, tmp_path):
    lines = ["*MOT:\tgood job, now sit down .", "%cod:\t$WARM", "%com:\tsmiles", "*MOT:\thm .", "%cod:\t$NTA"]
    lines += ["*MOT:\twhere is it ?", "%cod:\t$ASK", "@End", ""]
    (copy,) = code((HEADER + "\n".join(lines)).replace("\n", "\r\n"), "play.cha").write(tmp_path / "copy.cha")
    assert copy.read_bytes().decode().split("\r\n")[5:10] == [
        "%cod:\t$WARM $UP $DC",
        "%com:\tsmiles",
        "%xcoder:\tmodel:dpics-1 = UP DC after WARM",
        "*MOT:\thm .",
        "%cod:\t$NTA",
    ]
    assert dyadscope.code(copy).write(tmp_path / "again.cha")[0].read_bytes() == copy.read_bytes()


def test_a_code_corrected_in_the_copy_is_a_persons(code, tmp_path):
    (copy,) = code(f"{HEADER}*MOT:\tgood job, now sit down .\n", "play.cha").write(tmp_path / "copy.cha")
    corrected = code(copy.read_text().replace("$UP", "$LP"), "corrected.cha").conversations[0]
    assert [unit.code for unit in corrected.utterances] == [Code("LP", "person"), Code("DC", "person")]


def test_an_input_that_changed_gets_no_codes(code, write, tmp_path):
    result = code(f"{HEADER}*MOT:\tgood job .\n", "play.cha")
    write(f"{HEADER}*MOT:\tstop that .\n", "play.cha")
    with pytest.raises(InputError, match="changed since"):
        result.write(tmp_path / "copy.cha")


def test_a_new_file_passes_pylangacqs_strict_reading(example, tmp_path):
    (path,) = dyadscope.code(example).write(tmp_path / "play.cha")
    assert [person.role for person in pylangacq.read_chat(str(path)).participants()] == ["Caretaker", "Target_Child"]
