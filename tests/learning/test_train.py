import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

import dyadscope
from dyadscope import Code, InputError
from dyadscope.features.design import hash_terms
from dyadscope.features.text import to_phrase
from dyadscope.formats.delimited import to_delimited
from dyadscope.learning.coder import Coder, Predictor
from dyadscope.learning.linear import read_linear
from dyadscope.methods.dpics.scheme import DEFAULT_MODEL

LESSON = (
    "Teacher: Where would you find a glacier?\nPupil: I really don't understand.\nTeacher: Lovely work, well done!\n"
)


@pytest.fixture(scope="module")
def trained(lessons, who, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    rows = [(*row[:4], row[4].upper() + " " if i % 9 == 1 else row[4]) for i, row in enumerate(lessons)]
    rows += [(name, "f0", "teacher", "Well done, Zebedee.", "praise") for name in ("lesson0", "lesson1")]
    (folder / "coded.csv").write_text(to_delimited(rows))
    return folder / "model", dyadscope.train(folder / "coded.csv", out=folder / "model", **who)


def test_a_new_scheme_is_learned_for_each_role(trained, units):
    assert [code for _, code in units(LESSON, model=trained[0])] == ["ask", "unsure", "praise"]
    card = json.loads((trained[0] / "card.json").read_text())
    assert {role: set(own) for role, own in card["labels"].items()} == {
        "therapist": {"ask", "tell", "praise"},
        "client": {"sure", "unsure"},
    }
    score = card["scores"]["therapist"]["macro_f1"]
    assert score["baseline"] < 0.3 < 0.9 < score["low"] <= score["value"]
    assert score["grouped_by"] == "family"


def test_a_model_holds_no_text_and_no_name_of_one_family(trained):
    assert not any(
        b"volcano" in path.read_bytes()
        for path in trained[0].iterdir()
        if path.name not in ("tokenizer.json", "sentences.json")
    )
    learned = read_linear(trained[0], ["therapist"])["therapist"].hashes
    assert [hash_terms([[word]]).indices[0] in learned for word in ("volcano", "zebedee")] == [True, False]


def test_evaluate_hides_the_given_codes(trained, write, command):
    path = write("speaker,text,code\nteacher,What is a comet?,praise\nteacher,Draw a comet now.,T E L L\n", "new.csv")
    done = command("evaluate", path, "--model", trained[0], "--format", "csv")
    assert done.stdout.splitlines()[1].startswith("accuracy,0.5,"), done.stderr


def test_a_score_on_the_training_data_says_so(trained):
    assert "too high" in dyadscope.evaluate(trained[0].with_name("coded.csv"), model=trained[0]).summary[0]


def test_a_persons_code_outlasts_a_trained_model(trained, units):
    assert units("speaker,text,code\nteacher,What is a comet?,tell\n", "new.csv", model=trained[0])[0][1] == "tell"


class Trap:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


@pytest.mark.parametrize("name", ["weights.safetensors", "sentences.onnx", "sentences.json", "card.json"])
def test_a_strangers_model_runs_no_code(trained, code, tmp_path, name):
    (folder := tmp_path / "strange").mkdir()
    for path in trained[0].iterdir():
        (folder / path.name).write_bytes(
            pickle.dumps(Trap(tmp_path / "ran")) if path.name == name else path.read_bytes()
        )
    with pytest.raises(InputError, match=r"damaged|not a dyadscope model"):
        code(LESSON, model=folder)
    assert not (tmp_path / "ran").exists()


def test_a_folder_of_other_files_is_never_replaced(lessons, table, tmp_path):
    with pytest.raises(InputError, match="holds other files"):
        dyadscope.train(table(lessons), out=tmp_path)


def test_a_models_own_codes_are_not_learned_from(example, tmp_path):
    dyadscope.code(example).write(tmp_path / "coded.csv")
    with pytest.raises(InputError, match="no line has a code from a person"):
        dyadscope.train(tmp_path / "coded.csv", out=tmp_path / "model")


def keep_200(conversations):
    """People's codes on 200 lines, none of them LP, BD or NTA."""
    left = iter(range(200))

    def keep(said):
        wanted = (
            said.code
            and said.code.label not in ("LP", "BD", "NTA")
            and said.line % 3 == 0
            and next(left, None) is not None
        )
        return replace(
            said,
            code=Code(" ".join(said.code.label).lower() if len(said.code.label) == 2 else said.code.label)
            if wanted
            else None,
        )

    return [replace(each, utterances=tuple(map(keep, each.utterances))) for each in conversations]


def test_200_lines_help_and_spare_the_codes_that_they_leave_out(shared, example, tmp_path):
    play = dyadscope.convert(shared / "play" / "coded.csv").conversations
    dyadscope.train(keep_200(play[::2]), out=tmp_path / "ours", folds=2)
    before, after = (
        dyadscope.evaluate(play[1::2], model=model).to_frame()["value"][0] for model in (None, tmp_path / "ours")
    )
    assert after > before
    written = example.parents[1] / "benchmarks" / "data" / "therapy.csv"
    old, new = (
        dyadscope.evaluate(written, model=model).to_frame("parent-classes").set_index("Class")
        for model in (None, tmp_path / "ours")
    )
    assert (new["Recall"] > old["Recall"] - 0.025)[["LP", "BD", "NTA"]].all()
    assert dyadscope.code(example, model=tmp_path / "ours").sheets[0].counts["LP"] > 0


def test_fine_tuning_gives_the_same_kind_of_model(torch_extra, lessons, table, who, units, tmp_path):
    report = dyadscope.train(table(lessons), out=tmp_path / "tuned", fine_tune=True, folds=2, epochs=2, **who)
    assert report.to_frame()["value"][0] > 0.8
    assert {"encoder.onnx", "head.onnx"} < {path.name for path in (tmp_path / "tuned").iterdir()}
    assert units(LESSON, model=tmp_path / "tuned")[0][1] == "ask"


def test_fine_tuning_can_go_on_from_the_shipped_model(torch_extra):
    from dyadscope.learning.fine_tune import Network
    from dyadscope.learning.restore import restore

    coder = Coder(DEFAULT_MODEL)
    network = Network(coder.card.base, coder.card.labels, layers=coder.card.settings["layers"]).eval()
    restore(network.encoder, network.head, DEFAULT_MODEL)
    phrases = [to_phrase(text) for text in ("Hi.", "You're stacking the blue cups.")]
    restored = network.encode(network.vocabulary.encode(phrases))[0][1:].detach().numpy()
    saved = np.stack([reading.vector for reading in Predictor(coder).read(phrases).values()])
    assert np.linalg.norm(restored - saved) < 0.05 * np.linalg.norm(saved)
