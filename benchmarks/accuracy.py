"""Scores a DPICS model on real play and on held-out written dialogue. See docs/accuracy.md."""

import argparse
import logging
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import SHARED, WRITTEN, Corpus, load, show, to_conversation
from sklearn.metrics import cohen_kappa_score, f1_score, recall_score

import dyadscope
from dyadscope.learning.card import Card
from dyadscope.methods.dpics.scheme import AVOID, DEFAULT_MODEL, PARENT_CODES, TO_EIGHT

# Models and their temperature are chosen on these ten families. The other nine are only reported.
TUNING = re.compile(r"NewEngland-32-(02|16|26|31|38|49)|Bates-Free28-(amy|gloria|nan)28|Demetras2-.*")
SPEECH_ACTS = {
    **dict.fromkeys(("QN", "YQ", "TQ"), ("IQ", "DQ")),
    **dict.fromkeys(("PM", "AB"), ("LP", "UP")),
    "RP": ("DC", "IC"),
    "ST": ("TA", "RF", "BD"),
    "PF": ("NTA",),
}


class Case(NamedTuple):
    conversation: str
    truth: str
    code: dyadscope.Code

    @property
    def right(self) -> bool:
        return self.truth == self.code.label


def predict(corpus: Corpus, model: Path, *, column: str = "code", edit: Callable[[str], str] = str) -> list[Case]:
    """The model's code for each labelled parent line, with the lines as the units."""
    conversations = [
        to_conversation(name, ((row["speaker"], edit(row["text"])) for row in rows)) for name, rows in corpus.items()
    ]
    return [
        Case(coded.name, row[column], unit.code)
        for coded in dyadscope.code(conversations, model=model, units="given").conversations
        for row, unit in zip(corpus[coded.name], coded.utterances, strict=True)
        if row["speaker"] == "parent" and row[column] and unit.code
    ]


def accuracy(cases: list[Case]) -> float:
    return float(np.mean([case.right for case in cases]))


def with_interval(cases: list[Case]) -> str:
    """Accuracy, with a 95% bootstrap interval over conversations."""
    groups = [[case.right for case in group] for _, group in groupby(cases, key=lambda case: case.conversation)]
    totals = np.array([(sum(group), len(group)) for group in groups])
    draws = totals[np.random.default_rng(0).integers(len(groups), size=(2000, len(groups)))].sum(axis=1)
    low, high = np.percentile(draws[:, 0] / draws[:, 1], [2.5, 97.5])
    return f"{accuracy(cases):.1%} ({100 * low:.1f}-{100 * high:.1f})"


def per_code(cases: list[Case], labels: list[str], score: Callable[..., np.ndarray] = f1_score) -> dict[str, float]:
    truth, given = [case.truth for case in cases], [case.code.label for case in cases]
    return dict(zip(labels, score(truth, given, labels=labels, average=None, zero_division=0), strict=True))


def calibration_error(cases: list[Case]) -> float:
    """The expected calibration error, over ten bins of equal width."""
    confidence = np.array([case.code.confidence for case in cases], dtype=float)
    gaps = np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - [case.right for case in cases])
    return float(np.abs(gaps).sum() / len(cases))


def best_temperature(cases: list[Case], card: Card) -> float:
    def loss(power: float) -> float:
        shares = [(case.code.probabilities, case.truth) for case in cases]
        return -sum(
            np.log(p.get(truth, 5e-4) ** power / sum(each**power for each in p.values())) for p, truth in shares
        )

    return card.temperature / min(np.arange(0.5, 1.6, 0.01), key=loss)


def score_real_play(model: Path, card: Card) -> dict[str, float]:
    corpus = load(SHARED / "play" / "coded.csv")
    everything = predict(corpus, model)
    tuning = [case for case in everything if TUNING.fullmatch(case.conversation)]
    common = [label for label, n in Counter(case.truth for case in everything).most_common() if n >= 20]
    scores = {}
    halves = {"tuning half": tuning, "other half": [case for case in everything if case not in tuning]}
    for name, cases in (halves | {"all": everything}).items():
        print(f"Real play, {name}: {len(cases)} model-labelled parent lines")
        f1 = per_code(cases, common)
        macro, error = float(np.mean(list(f1.values()))), calibration_error(cases)
        false = np.mean([case.code.label in ("LP", "BD") and not case.right for case in cases])
        show("Accuracy", with_interval(cases), ">= 92.5%", accuracy(cases) >= 0.925)
        show("Always answering TA", f"{np.mean([case.truth == 'TA' for case in cases]):.1%}")
        show("Cohen's kappa", f"{cohen_kappa_score([c.truth for c in cases], [c.code.label for c in cases]):.3f}")
        show("Macro-F1, codes with 20 or more cases in all", f"{macro:.3f}", ">= 0.87", macro >= 0.87)
        show("F1 of RF", f"{f1['RF']:.3f}", ">= 0.85", f1["RF"] >= 0.85)
        show("Lines wrongly called LP or BD", f"{false:.2%}", "<= 0.7%", bool(false <= 0.007))
        show("Calibration error", f"{error:.3f}", "<= 0.03", error <= 0.03)
        scores[f"accuracy on real play (CHILDES, model-labelled), {name}"] = accuracy(cases)
    counts = Counter(case.truth for case in everything)
    print("  F1:", ", ".join(f"{k} {v:.2f} (n={counts[k]})" for k, v in per_code(everything, list(counts)).items()))
    show("Best temperature on the tuning half", f"{best_temperature(tuning, card):.2f}", f"now {card.temperature}")
    doubts = sorted(everything, key=lambda case: case.code.confidence or 0)[: len(everything) // 5]
    found = sum(not case.right for case in doubts) / sum(not case.right for case in everything)
    show("Errors among the least confident fifth", f"{found:.0%}")

    print("Real play, typed differently")
    edits: dict[str, Callable[[str], str]] = {
        "capitals": str.upper,
        "no full stops": lambda text: re.sub(r"(?<!\.)\.$", "", text),
        "curly quotes": lambda text: text.replace("'", "’"),
    }
    for name, edit in edits.items():
        changed = sum(a.code != b.code for a, b in zip(everything, predict(corpus, model, edit=edit), strict=True))
        show(f"Codes changed by {name}", str(changed), "0", not changed)
    show("Accuracy with no punctuation at all", with_interval(predict(corpus, model, edit=strip_punctuation)))
    return scores


def strip_punctuation(text: str) -> str:
    return re.sub(r"[^\w\s]", "", text.replace("-", " ")).lower()


def score_speech_acts(model: Path) -> dict[str, float]:
    corpus = load(SHARED / "play" / "speech-acts.csv")
    cases = [case for case in predict(corpus, model, column="inca") if case.truth in SPEECH_ACTS]
    agreement = float(np.mean([case.code.label in SPEECH_ACTS[case.truth] for case in cases]))
    print(f"People's speech acts: {len(cases)} parent lines; NONE counts as a disagreement")
    show("Agreement", f"{agreement:.1%}", ">= 86%", agreement >= 0.86)
    return {"agreement with people's speech acts (CHILDES New England, INCA-A)": agreement}


def score_therapy(model: Path) -> dict[str, float]:
    corpus = load(WRITTEN / "therapy.csv")
    cases = predict(corpus, model)
    print(f"Written therapy dialogues: {len(cases)} parent units")
    macro = float(np.mean(list(per_code(cases, [*PARENT_CODES, "NONE"]).values())))
    show("Accuracy", with_interval(cases), ">= 95%", accuracy(cases) >= 0.95)
    show("Always answering TA", f"{np.mean([case.truth == 'TA' for case in cases]):.1%}")
    show("Macro-F1, ten codes and NONE", f"{macro:.3f}", ">= 0.93", macro >= 0.93)
    for label, recall in per_code(cases, ["LP", "BD", "NTA"], recall_score).items():
        show(f"Recall of {label}", f"{recall:.3f}", ">= 0.92", recall >= 0.92)
    show("Accuracy with no punctuation at all", with_interval(predict(corpus, model, edit=strip_punctuation)))
    return {"accuracy on held-out written therapy dialogues": accuracy(cases)}


def score_whole_turns(model: Path, file: str, edit: Callable[[str], str]) -> None:
    """Join each speaker's units into turns, and compare the sheet with the true tallies."""
    smaller = larger = 0
    verdicts = Counter[tuple[bool, str]]()
    for name, rows in load(WRITTEN / file).items():
        turns = groupby(rows, key=lambda row: row["speaker"])
        conversation = to_conversation(
            name, ((who, edit(" ".join(row["text"] for row in turn))) for who, turn in turns)
        )
        (sheet,) = dyadscope.code(conversation, model=model, minutes=5).sheets
        truth = Counter(row["code"] for row in rows if row["speaker"] == "parent")
        smaller += sum(min(truth[label], sheet.counts[label]) for label in PARENT_CODES)
        larger += sum(max(truth[label], sheet.counts[label]) for label in PARENT_CODES)
        met = min(truth["LP"], truth["RF"], truth["BD"]) >= 10 and sum(truth[label] for label in AVOID) <= 3
        verdicts[met, sheet.verdict.status] += 1
    print(f"Whole turns, {file}" + ", no punctuation" * (edit is strip_punctuation))
    target = (">= 92%", smaller / larger >= 0.92) if edit is str else ()
    show("Tally agreement: smaller counts over larger", f"{smaller / larger:.1%}", *target)
    show('False "goals met"', str(verdicts[False, "met"]), "0", not verdicts[False, "met"])
    for (met, status), number in sorted(verdicts.items()):
        show(f"Truly {'met' if met else 'not met'}, called {status}", str(number))


def load_table_1() -> Corpus:
    """The paper's examples: one conversation in the left column, and four exchanges in the right."""
    paper = (SHARED.parent / "papers" / "lin2023-dpics-coding.txt").read_text(encoding="utf-8")
    corpus: Corpus = {}
    for row, line in enumerate(re.findall(r"^(?:Child|Parent): .*\t.*", paper, re.M)):
        for name, cell in zip(("left", f"right {row // 2}"), line.split("\t"), strict=True):
            speaker, text, code = re.findall(r"(\w+): (.*?)(?: \((\w+)\))?$", cell)[0]
            corpus.setdefault(name, []).append({"speaker": speaker.lower(), "text": text, "code": code})
    return corpus


def score_pairs(model: Path) -> None:
    print("Context pairs")
    for name, corpus in (("Table 1 of Lin et al.", load_table_1()), ("New ones", load(WRITTEN / "context-pairs.csv"))):
        cases = predict(corpus, model)
        if name == "New ones":  # Each exchange ends in the line that its context decides.
            cases = list({case.conversation: case for case in cases}.values())
        right = sum(case.right or case.truth == TO_EIGHT.get(case.code.label) for case in cases)
        show(name, f"{right} of {len(cases)}", "all", right == len(cases))
        for case in cases if name == "New ones" else ():
            if not case.right:
                print(f"    {case.conversation}: {case.truth}, called {case.code.label} at {case.code.confidence:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=DEFAULT_MODEL)
    parser.add_argument("--write-card", action="store_true", help="record the main scores in the model's card")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    model, card = options.model, Card.from_folder(options.model)
    scores = score_therapy(model)
    for file in ("therapy.csv", "goal-line.csv"):
        score_whole_turns(model, file, str)
    score_whole_turns(model, "goal-line.csv", strip_punctuation)
    score_pairs(model)
    scores |= score_real_play(model, card) | score_speech_acts(model)
    if options.write_card:
        replace(card, scores={name: round(value, 3) for name, value in scores.items()}).write(model)


if __name__ == "__main__":
    main()
