"""Finds where a speaker is narrating: recounting events that happened to people, once or again and again.

After Labov, a story is a run of narrative clauses. Each sentence is weighed by its clauses, and sentences that are
near each other add up, across the listener's "mm-hmm".
"""

import re
from collections.abc import Sequence
from typing import Any

from dyadscope.features.text import word_set
from dyadscope.methods.personae.relations import has_child

ENOUGH = 2.0

_NARRATIVE = 0.4
"""The least weight of a sentence that tells of an event."""
_GAP = 2
_PEOPLE = word_set("i you he she we they")
_STATES = word_set("be have think know feel want like mean guess need seem sound see suppose wonder hope love")
_SPEECH = word_set("say tell ask mention")
_ABOUT_THIS_TALK = word_set("say mention talk wonder want")
_TIME = re.compile(
    r"\b(?:ago|yesterday|last (?:\w+day|night|week\w*|month|year|time|summer)|the other (?:day|night)"
    r"|one (?:day|night|time)|used to|back (?:then|when|in)|ever since|growing up|at the time)\b"
)
_SEQUENCE = re.compile(r"\b(?:and then|whenever|every time)\b")


def weigh_sentence(sentence: Any) -> float:
    """About the number of narrative clauses in a parsed sentence."""
    past = present = 0.0
    for subject in (token for token in sentence if token.dep_ in ("nsubj", "nsubjpass")):
        verb = subject.head
        personal = subject.lower_ in _PEOPLE or subject.pos_ == "PROPN" or has_child(subject, "poss")
        helpers = {child.lower_ for child in verb.children if child.dep_ in ("aux", "auxpass", "mark")}
        if "if" in helpers or (subject.lower_ in ("you", "i", "we") and verb.lemma_ in _ABOUT_THIS_TALK):
            continue
        if verb.tag_ == "VBD" or helpers & {"did", "was", "were", "had"}:
            later = sum(
                child.dep_ == "conj" and child.tag_ == "VBD" and not has_child(child, "nsubj")
                for child in verb.children
            )
            past += (1 + later) * (1 if personal else 0.4) * (0.7 if verb.lemma_ in _STATES else 1)
        elif personal and verb.tag_ == "VBN" and helpers & {"'ve", "have", "has", "’ve"}:
            past += 0.5
        elif personal and verb.tag_ in ("VBZ", "VBP") and verb.lemma_ not in _STATES and subject.lower_ != "you":
            present += 0.5 if subject.lower_ in ("he", "she") or verb.lemma_ in _SPEECH else 0.2
    text = sentence.text.lower()
    if past and _TIME.search(text):
        past += 1
    if _SEQUENCE.search(text):
        present *= 2
    weight = past + present
    return 0.0 if text.rstrip().endswith("?") and weight < ENOUGH + 1 else weight


def find_stories(speakers: Sequence[str], sizes: Sequence[int], weights: Sequence[float]) -> list[int]:
    """Each sentence's story, counted from 1 for each speaker, or 0. `sizes` are in words."""
    numbers = [0] * len(speakers)
    counts = dict.fromkeys(speakers, 0)
    run: list[int] = []

    def close() -> None:
        told = [i for i in run if weights[i] >= _NARRATIVE]
        if sum(weights[i] for i in told) >= ENOUGH:
            counts[speakers[run[0]]] += 1
            # The sentence after the last event usually says what it meant.
            for i in run[: run.index(told[-1]) + 2]:
                numbers[i] = counts[speakers[i]]
        run.clear()

    for i, speaker in enumerate(speakers):
        if run and speaker != speakers[run[0]]:
            if sizes[i] <= 3:
                continue
            close()
        if run or weights[i] >= _NARRATIVE:
            run.append(i)
        if len(run) > _GAP and all(weights[k] < _NARRATIVE for k in run[-_GAP - 1 :]):
            close()
    close()
    return numbers
