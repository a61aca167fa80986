"""Word error beside faster-whisper, diarization error, noise, and tallies from audio. See docs/accuracy.md."""

import argparse
import csv
import json
import logging
import os
import re
import warnings
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import jiwer
import numpy as np
from common import SHARED, WRITTEN, load, show, to_conversation
from pyannote.core import Annotation, Segment
from pyannote.metrics.diarization import DiarizationErrorRate
from render import FOLDER, Spoken, make_toy_noise, render, write_wav
from whisper_normalizer.english import EnglishTextNormalizer

import dyadscope
from dyadscope.methods.dpics.scheme import PARENT_CODES
from dyadscope.methods.dpics.voice import RISE
from dyadscope.models.catalogue import DEFAULT_WHISPER
from dyadscope.models.library import Library
from dyadscope.speech.audio import decode
from dyadscope.speech.progress import quiet
from dyadscope.speech.spectrum import to_floats

_WHISPERS = EnglishTextNormalizer()
DIALOGUES = [
    ("goal-line.csv", 4),
    ("goal-line.csv", 5),
    ("goal-line.csv", 6),
    ("therapy.csv", 6),
    ("therapy.csv", 7),
    ("therapy.csv", 8),
]


def normalise(text: str) -> str:
    """Whisper's English normaliser, and one spelling that it lacks."""
    return str(_WHISPERS(text)).replace("alright", "all right")


def to_annotation(lines: Iterable[Spoken]) -> Annotation:
    annotation = Annotation()
    for track, line in enumerate(lines):
        annotation[Segment(line.start, line.end), track] = line.speaker
    return annotation.support()


def to_spoken(conversation: dyadscope.Conversation) -> list[Spoken]:
    return [
        Spoken(said.speaker, (said.start_ms or 0) / 1000, (said.end_ms or 0) / 1000, said.text)
        for said in conversation.utterances
    ]


def to_text(lines: Iterable[Spoken]) -> str:
    return normalise(" ".join(line.text for line in sorted(lines, key=lambda line: line.start)))


def score_real() -> None:
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    folder = str(Library().get_whisper(DEFAULT_WHISPER))
    peer = BatchedInferencePipeline(WhisperModel(folder, compute_type="int8", cpu_threads=os.cpu_count() or 1))
    paths = sorted((SHARED / "speech").glob("*.opus"))
    ours = dict(zip(paths, dyadscope.transcribe(paths).conversations, strict=True))
    texts = []
    for group, members in groupby(paths, key=lambda path: path.stem.rpartition("-")[0]):
        # pyannote's collar is the whole width, so 0.5 is 0.25 s on each side.
        metrics, voices, own = {collar: DiarizationErrorRate(collar=collar) for collar in (0.5, 0.25)}, [], []
        for path in members:
            rows = csv.DictReader(path.with_suffix(".csv").read_text(encoding="utf-8").splitlines())
            truth = [Spoken(row["speaker"], float(row["start"]), float(row["end"]), row["text"]) for row in rows]
            for metric in metrics.values():
                metric(to_annotation(truth), to_annotation(to_spoken(ours[path])))
            voices.append(f"{len(ours[path].speakers)}{'?' * bool(ours[path].doubt)}")
            if to_text(truth):
                sound = to_floats(decode(path, quiet).samples)
                theirs = normalise(" ".join(segment.text for segment in peer.transcribe(sound)[0]))
                own.append((to_text(truth), to_text(to_spoken(ours[path])), theirs))
        print(f"{group}: voices found {' '.join(voices)} (each has 2; ? is reported as unclear)")
        error, target = abs(metrics[0.5]), "<= 6%" * (group == "bank")
        show(
            "Diarization error, 0.25 s each side of a boundary",
            f"{error:.1%}",
            target,
            error <= 0.06 if target else None,
        )
        show("The same with 0.25 s in all", f"{abs(metrics[0.25]):.1%}")
        if own:
            show_word_error(own)
        texts += own
    print("All with words")
    show_word_error(texts, judged=True)
    sentences = [said for conversation in ours.values() for said in conversation.utterances]
    for name, pattern in (("yes/no questions", r"(Is|Are|Do|Does|Did|Can|Could|Would) .*\?"), ("statements", r".*\.")):
        rises = [(said.words[-1].rise or 0) >= RISE for said in sentences if re.fullmatch(pattern, said.text)]
        show(f"Pitch heard to rise in {name}, by Whisper's mark", f"{sum(rises)} of {len(rises)}")


def show_word_error(texts: list[tuple[str, str, str]], *, judged: bool = False) -> None:
    truth, ours, theirs = map(list, zip(*texts, strict=True))
    mine, peer = jiwer.wer(truth, ours), jiwer.wer(truth, theirs)
    measure = f"Word error on {len(' '.join(truth).split())} words, ours; faster-whisper's"
    show(measure, f"{mine:.1%}; {peer:.1%}", "<= peer + 0.5" * judged, mine <= peer + 0.005 if judged else None)


def score_noise() -> None:
    print("Ten minutes of silence and toy-like noise")
    try:
        result = dyadscope.transcribe(write_wav(FOLDER / "noise.wav", make_toy_noise(600, seed=1)))
        words = sum(len(said.words) for said in result.conversations[0].utterances)
    except dyadscope.InputError as error:
        if "no speech" not in str(error):
            raise
        words = 0
    show("Words", str(words), "0", not words)


def render_dialogue(file: str, number: int) -> tuple[Path, list[Spoken]]:
    """Sentences are spoken whole. The recording is kept, since it takes longer to make than to transcribe."""
    path = FOLDER / f"{Path(file).stem}-{number}.wav"
    if not path.exists():
        lines: list[tuple[str, str]] = []
        for row in list(load(WRITTEN / file).values())[number]:
            voice = ("mother", "father")[number % 2] if row["speaker"] == "parent" else row["speaker"]
            runs_on = lines and lines[-1][0] == voice and lines[-1][1][-1] not in ".?!"
            lines.append((voice, f"{lines.pop()[1]} {row['text']}" if runs_on else row["text"]))
        sound, spoken = render(lines, number)
        write_wav(path, sound).with_suffix(".json").write_text(json.dumps(spoken))
    return path, [Spoken(*line) for line in json.loads(path.with_suffix(".json").read_text())]


def score_tallies(dialogues: list[tuple[str, int]] = DIALOGUES) -> None:
    print("Synthetic play: the sheet from the audio against the sheet from the true text")
    counts, metric, texts, doubts = [], DiarizationErrorRate(collar=0.5), [], 0
    for file, number in dialogues:
        path, truth = render_dialogue(file, number)
        roles = ({"mother": "parent", "father": "parent"}.get(line.speaker, line.speaker) for line in truth)
        typed = dyadscope.code(to_conversation("typed", zip(roles, (line.text for line in truth), strict=True)))
        heard = dyadscope.transcribe(path).conversations[0]
        try:
            sheets = dyadscope.code(heard).sheets
        except dyadscope.InputError as error:
            print(f"  {path.stem} was refused, and is scored with --speakers: {error.problem}")
            heard = dyadscope.transcribe(path, speakers=len({line.speaker for line in truth})).conversations[0]
            sheets = dyadscope.code(heard).sheets
        sheet = max(sheets, key=lambda sheet: sum(sheet.counts.values()))
        counts.append([[each.counts[label] for label in PARENT_CODES] for each in (typed.sheets[0], sheet)])
        metric(to_annotation(truth), to_annotation(to_spoken(heard)))
        texts.append((to_text(truth), to_text(to_spoken(heard))))
        doubts += bool(heard.doubt)
        voices = f"{len(heard.speakers)} of {len({line.speaker for line in truth})} voices"
        show(f"{path.stem}: {voices}", f"{np.min(counts[-1], axis=0).sum() / np.max(counts[-1], axis=0).sum():.1%}")
    agreement = np.min(counts, axis=1).sum() / np.max(counts, axis=1).sum()
    show("Tally agreement: smaller counts over larger", f"{agreement:.1%}", ">= 90%", agreement >= 0.9)
    print(
        "  Typed and heard:",
        *(f"{label} {a}/{b}" for label, a, b in zip(PARENT_CODES, *np.sum(counts, axis=0), strict=True)),
    )
    show("Word error; diarization error", f"{jiwer.wer(*map(list, zip(*texts, strict=True))):.1%}; {abs(metric):.1%}")
    show("Reported as unclear", str(doubts))


def main() -> None:
    parts = {"real": score_real, "noise": score_noise, "tallies": score_tallies}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    for name, score in parts.items():
        if only in (None, name):
            score()


if __name__ == "__main__":
    main()
