import subprocess
import sys
from pathlib import Path

import numpy as np

import dyadscope
from dyadscope.features.text import to_phrase
from dyadscope.learning.card import Card
from dyadscope.learning.coder import Coder, Predictor
from dyadscope.methods.dpics.scheme import LABELS

ROOT = Path(__file__).parents[2]


def test_the_recipe_builds_a_model_that_codes(torch_extra, tmp_path, example):
    subprocess.run(
        [
            sys.executable,
            ROOT / "training" / "build_dpics.py",
            "--trial",
            "--out",
            tmp_path,
            "--teachers",
            tmp_path / "teachers",
        ],
        check=True,
    )
    assert dyadscope.code(example, model=tmp_path).to_frame()["code"].notna().all()
    assert str(ROOT).encode() not in (tmp_path / "encoder.onnx").read_bytes() + (tmp_path / "head.onnx").read_bytes()


def test_a_trained_network_survives_export(torch_extra, tmp_path, example):
    from dyadscope.learning.export import write_model
    from dyadscope.learning.fine_tune import Settings, fine_tune

    coded = dyadscope.code(example)
    network = fine_tune(coded.conversations, LABELS, Settings(layers=1, epochs=40))
    write_model(network, tmp_path)
    Card("test", {role: list(own) for role, own in LABELS.items()}, "", "", "").write(tmp_path)
    learned = dyadscope.code(coded.conversations, model=tmp_path).to_frame()["code"]
    assert (learned == coded.to_frame()["code"]).mean() > 0.9

    # Training packs phrases into shared rows and uses 32 bits. Neither may change what a phrase means.
    phrases = [to_phrase(text) for text in ("Hi.", "You're stacking the blue cups.", "Where is it?")]
    packed = network.encode(network.vocabulary.encode(phrases))[0][1:].detach().numpy()
    saved = np.stack([reading.vector for reading in Predictor(Coder(tmp_path)).read(phrases).values()])
    assert np.linalg.norm(packed - saved) < 0.1 * np.linalg.norm(packed)


def test_no_long_line_of_the_evaluation_data_is_trained_on(shared):
    def long_lines(*paths):
        paths = [
            file
            for path in paths
            for file in [path, *path.rglob("*")]
            if file.suffix == ".csv" and "ratings" not in file.stem
        ]
        # An interviewer's prompts are an interview's stock questions, and have no codes.
        conversations = (each for path in paths for each in dyadscope.convert(path).conversations)
        spoken = (said for each in conversations for said in each.utterances if said.speaker != "interviewer")
        phrases = (to_phrase(said.text) for said in spoken)
        return {phrase for phrase in phrases if len(phrase) >= 8 and phrase[:3] != ("one", "two", "three")}

    evaluation = long_lines(
        shared / "play" / "coded.csv", shared / "play" / "speech-acts.csv", ROOT / "benchmarks/data"
    )
    assert long_lines(ROOT / "training" / "data") & evaluation == set()
