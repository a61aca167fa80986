import json
import shutil

import pytest

import dyadscope
from dyadscope.methods.dpics.scheme import DEFAULT_MODEL


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(DEFAULT_MODEL, tmp_path / "model")


def edit_card(model, **changes):
    (model / "card.json").write_text(json.dumps(json.loads((model / "card.json").read_text()) | changes))


def test_the_shipped_model_is_small_and_only_data():
    files = {path.name: path.stat().st_size for path in DEFAULT_MODEL.iterdir()}
    assert files.keys() == {"anchors.csv", "card.json", "encoder.onnx", "head.onnx", "tokenizer.json"}
    assert sum(files.values()) < 40_000_000


def test_a_model_folder_signs_its_codes(model, example):
    edit_card(model, name="ours")
    assert set(dyadscope.code(example, model=model).to_frame()["coder"]) == {"model:ours"}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda model: (model / "card.json").unlink(), "not a dyadscope model"),
        (lambda model: (model / "encoder.onnx").write_bytes(b"junk"), "damaged"),
        (lambda model: edit_card(model, format=99), "newer dyadscope"),
        (lambda model: edit_card(model, kind="rater"), "gives no codes"),
    ],
)
def test_a_bad_model_gets_a_message(model, example, damage, message):
    damage(model)
    with pytest.raises(dyadscope.InputError, match=message):
        dyadscope.code(example, model=model)
