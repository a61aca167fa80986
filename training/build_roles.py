"""Rebuilds the model that tells roles from talk, in under a minute. See docs/model.md."""

import json
import logging
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

import dyadscope
from dyadscope.features.text import MARKS, Phrase
from dyadscope.roles.talk import MODEL, PARTS, to_features, to_phrases

DATA = Path(__file__).parent / "data"
# For each group of files, the part that each speaker's label stands for.
SOURCES = {
    "dpics-*.csv": {"parent": "playing parent", "child": "child", "therapist": "coach"},
    "roles-therapy.csv": {"therapist": "therapist", "client": "client"},
    "roles-interview.csv": {"interviewer": "interviewer", "parent": "caregiver"},
    "fmss-utterances.csv": {"interviewer": "interviewer", "parent": "caregiver"},
}
SAMPLES = 2500
VOCABULARY = 4000


def load_talk() -> dict[str, list[list[Phrase]]]:
    """For each part, the sentences of each speaker who had it."""
    talk = defaultdict(list)
    for pattern, parts in SOURCES.items():
        for conversation in dyadscope.convert(DATA / pattern).conversations:
            if len(conversation.utterances) <= 5:
                continue
            for name in conversation.roles:
                texts = (said.text for said in conversation.utterances if said.speaker == name)
                talk[parts[name]].append(to_phrases(texts))
    return talk


def draw(speakers: list[list[Phrase]], random: Random) -> list[Phrase]:
    """A few sentences or many, from one speaker or several, and sometimes with no question marks."""
    pool = [phrase for speaker in random.choices(speakers, k=random.choice((1, 1, 2, 4))) for phrase in speaker]
    sample = random.sample(pool, min(len(pool), random.choice((2, 4, 8, 16, 32, 64))))
    if random.random() < 0.2:
        return [tuple(word for word in phrase if word not in MARKS) for phrase in sample]
    return sample


def main() -> None:
    logging.disable(logging.WARNING)
    talk = load_talk()
    random = Random(0)
    samples = [to_features(draw(talk[part], random)) for part in PARTS for _ in range(SAMPLES)]
    common = dict(Counter(name for sample in samples for name in sample).most_common(VOCABULARY))
    vectorizer = DictVectorizer().fit([common])
    model = LogisticRegression(C=3, max_iter=500)
    model.fit(vectorizer.transform(samples), np.repeat(range(len(PARTS)), SAMPLES))
    weights = np.vstack([model.intercept_, model.coef_.T]).round(2).tolist()
    rows = zip(["", *vectorizer.feature_names_], weights, strict=True)
    card = {"trained_on": "invented, model-written dialogue", "parts": list(PARTS), "weights": dict(rows)}
    MODEL.write_text(json.dumps(card, separators=(",", ":")) + "\n", encoding="utf-8")
    print(f"Wrote {MODEL}")


if __name__ == "__main__":
    main()
