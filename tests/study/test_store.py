import os
import sqlite3
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dyadscope
from dyadscope import Code, Conversation, InputError, Speaker, Utterance
from dyadscope.api.study import running
from dyadscope.api.study.merging import keep_touched
from dyadscope.store import schema
from dyadscope.store.database import ConflictError
from dyadscope.store.documents import Change


def test_add_run_and_export(example, command):
    assert command("study", "add", "s", example).stdout == "1 added, 0 updated, 0 unchanged.\n"
    assert command("study", "status", "s").stdout == "0 done, 0 failed, 1 left.\n"
    assert command("study", "run", "s").stdout == "1 done, 0 failed, 0 left.\n"
    assert command("study", "export", "s", "--format", "csv").stdout == dyadscope.code(example).to_csv()


def test_only_what_changed_is_done_again(study, play):
    assert study.add(play)[:3] == (0, 0, 1)
    assert study.status().left == 0
    play.write_text(play.read_text() + "Mom: I like green.\n")
    assert study.add(play)[:3] == (0, 1, 0)
    assert study.status().left == 1
    assert study.run() == (1, {}, 0)


def test_one_bad_file_stops_no_other_and_roles_choose_the_method(study, write, example):
    therapy = write(
        "Therapist: What happened?\nClient: I lost my job and I cried. My sister called and she helped me and "
        "fed me. Then I left.\n",
        "therapy.txt",
    )
    study.add(
        write("Mom: Nǐ hǎo, 我们一起玩积木吧好不好呀宝贝\nChild: 好的妈妈我们玩积木\n", "bad.txt"),
        therapy,
        example.with_name("twins.txt"),
    )
    status = study.run(workers=2)
    assert (status.done, list(status.failed)) == (3, ["bad"])
    assert list(study.export_table("emotion").to_frame()["child"]) == ["Ada", "Bella"]
    assert "sister" in set(study.export_table("personae").to_frame()["character"])


def test_a_persons_work_outlasts_a_new_transcript_and_a_new_run(study, edit, play):
    edit("code", "Nice job", label="UP")
    edit("respond", "Hand me", label="NC")
    edit("words", "zebra", text="It's a horse, look.")
    play.write_text("Mom: Hello.\n" + play.read_text().replace("Nice job stacking!", "Nice job, stackin."))
    study.add(play)
    study.run(goals={"lp": 8})
    rows = study.export().to_frame().set_index("text")
    assert rows.loc["Nice job stacking!", ["code", "coder"]].tolist() == ["UP", "Kim"]
    assert rows.loc["Hand me the red block.", "response"] == "NC"
    assert list(rows.index[:5]) == [
        "Hello.",
        "I made a tower.",
        "You made a tower.",
        "Nice job stacking!",
        "It's a horse, look.",
    ]


def test_an_edited_line_takes_the_place_of_all_its_old_words(study, edit, play):
    edit("words", "Thank you for listening", text="Listening is hard.")
    play.write_text("Child: Hi.\n" + play.read_text())
    study.add(play)
    rows = study.export().to_frame()
    assert list(rows["text"][-2:]) == ["Here.", "Listening is hard."]
    assert rows["line"].is_monotonic_increasing


@given(st.data())
def test_no_touched_unit_is_ever_lost(data):
    def make(touched):
        lines = data.draw(
            st.lists(st.lists(st.sampled_from("abcdefg"), min_size=1, max_size=4), min_size=1, max_size=8)
        )
        codes = [Code("TA", f"person {i}") if touched and data.draw(st.booleans()) else None for i in range(len(lines))]
        return Conversation(
            "",
            (Speaker("p"),),
            tuple(Utterance("p", " ".join(words), code=code) for words, code in zip(lines, codes, strict=True)),
        )

    def to_coded(conversation):
        return [(unit.text, unit.code) for unit in conversation.utterances if unit.code]

    old, new = make(True), make(False)
    assert to_coded(keep_touched(old, new)) == to_coded(old)


def test_history_keeps_every_code_and_cannot_be_rewritten(study, edit):
    edit("code", "Nice job", label="UP")
    edit("undo")
    history = study.export_table("history").to_frame().query("text == 'Nice job stacking!'")
    assert history[["code", "coder", "current"]].to_numpy().tolist() == [
        ["LP", "model:dpics-1", 0],
        ["UP", "Kim", 0],
        ["LP", "model:dpics-1", 1],
    ]
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        study.database.change("UPDATE units SET code = 'TA'")


def test_a_run_and_an_edit_never_overwrite_each_other(study, edit):
    settings = running.Settings.from_study(study.database)
    (job,) = running.to_jobs(study.database, [1], settings)
    stale = edit.view["revision"]
    edit("code", "Nice job", label="UP")
    outcome = running.work(job)
    old = job.stored.to_document()
    change = Change.from_documents(old, old.with_conversation(Conversation("x", (), ())))
    assert running.record(study.database, [(job, outcome._replace(change=change))]) == [1]
    with pytest.raises(ConflictError):
        edit.desk.edit(1, stale, "code", key=edit.find("Nice job")["key"], label="TA")
    assert edit.find("Nice job")["code"] == "UP"


def test_a_study_opens_after_it_moves(study, tmp_path, write, editing):
    before = study.export().to_csv()
    write(b"RIFF", "study/data/visit2.wav")
    study.add(write("Mom: Hi.\nChild: Hi.\n", "study/data/visit2.txt"))
    moved = dyadscope.Study(study.folder.rename(tmp_path / "in" / "moved"))
    assert moved.export().to_csv().startswith(before)
    assert editing(moved).desk.find_media(2) == moved.folder / "data" / "visit2.wav"


def test_an_older_study_is_migrated_whole_or_not_at_all(study, monkeypatch):
    before, known, step = study.export().to_csv(), schema.MIGRATIONS, "ALTER TABLE conversations ADD COLUMN later TEXT"
    monkeypatch.setattr(schema, "MIGRATIONS", (*known, (step, "NOT SQL")))
    with pytest.raises(InputError):
        dyadscope.Study(study.folder)
    monkeypatch.setattr(schema, "MIGRATIONS", (*known, (step,)))
    assert dyadscope.Study(study.folder).export().to_csv() == before
    monkeypatch.setattr(schema, "MIGRATIONS", known)
    with pytest.raises(InputError, match="from a newer dyadscope"):
        dyadscope.Study(study.folder)


def test_what_is_not_a_study_is_refused(write, tmp_path):
    with pytest.raises(InputError, match="not a study"):
        dyadscope.Study(write("Some notes, not a database." * 20, "a/study.sqlite").parent)
    with closing(sqlite3.connect(tmp_path / "study.sqlite")) as other:
        other.execute("CREATE TABLE theirs (x)")
    with pytest.raises(InputError, match="not a dyadscope study"):
        dyadscope.Study(tmp_path)


def test_a_deleted_family_leaves_no_text(study, edit, write, example):
    inside = write(example.read_text() + "Mom: Zebedee likes quinces.\n", "study/data/visit2.txt")
    other = write("Mom: Look at this okapi.\nChild: Big.\n", "other.txt")
    study.add(inside, other, details=write("conversation,family\nvisit2,f1\nother,F2\n", "d.csv"))
    study.run()
    edit("words", "zebra", text="Here's the xylophone.")
    edit.desk.save_visit("F1", "a", {"date": "2026-03-02", "caregiver": "Marguerite", "LP": 3}, 0)
    study.database.change("INSERT INTO models VALUES ('study-1', '', '[2]', '{}')")
    deleted = study.delete_family("F1")
    assert (deleted.conversations, deleted.models, [path.name for path in deleted.outside]) == (
        2,
        ["study-1"],
        ["visit1.txt"],
    )
    left = b"".join(path.read_bytes() for path in study.folder.rglob("*") if path.is_file())
    assert [
        word for word in (b"zebra", b"xylophone", b"Zebedee", b"Marguerite", b"visit1", b"okapi") if word in left
    ] == [b"okapi"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_only_the_owner_can_read_a_study(study):
    assert {os.stat(path).st_mode & 0o077 for path in (study.folder, *study.folder.rglob("*"))} == {0}  # noqa: PTH116
