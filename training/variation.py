"""Rewrites a training dialogue in the ways that transcripts differ while its codes stay the same."""

import re
from dataclasses import replace
from random import Random

from dyadscope.conversation import Conversation, Utterance
from dyadscope.features.context import looks_like_question
from dyadscope.features.text import LEAD_INS, NO, YES, to_phrase

LEADS = ("oh", "oh", "okay", "well", "now", "and", "alright", "so", "um", "hey")
ENDEARMENTS = ("honey", "sweetie", "buddy", "hon", "sweetheart", "love", "bud", "dear", "Sam", "Emily", "Jacob")
SPELLINGS = (
    ("going to", "gonna"),
    ("want to", "wanna"),
    ("have to", "hafta"),
    ("got to", "gotta"),
    ("let me", "lemme"),
    ("give me", "gimme"),
    ("don't know", "dunno"),
    ("because", "cause"),
    ("you are", "you're"),
    ("that is", "that's"),
    ("do not", "don't"),
    ("alright", "all right"),
    ("uhoh", "uh-oh"),
    ("uhhuh", "uh-huh"),
    ("mhm", "mm-hmm"),
)
_RESPELL = [
    (re.compile(rf"\b{one}\b(?! (?:the|a|my|your|bed)\b)", re.I), other)
    for pair in SPELLINGS
    for one, other in (pair, pair[::-1])
]


def _vary_words(utterance: Utterance, random: Random) -> str:
    text, phrase = utterance.text, to_phrase(utterance.text)
    if random.random() < 0.25 and (fits := [pair for pair in _RESPELL if pair[0].search(text)]):
        pattern, other = random.choice(fits)
        text = pattern.sub(other, text)
    if looks_like_question(phrase) and random.random() < 0.06:
        text = text.replace("?", ".")
    if random.random() < 0.25:
        text = text.replace("...", ".")
    if len(phrase) < 2 or not utterance.code or utterance.code.label == "NONE":
        return text
    if phrase[0] not in LEAD_INS | YES | NO and random.random() < 0.07:
        text = f"{random.choice(LEADS)}{random.choice(['', ','])} {text}"
    if utterance.speaker == "parent" and random.random() < 0.04:
        text = re.sub(r"(?<=\w)([.?!])$", rf"{random.choice(['', ','])} {random.choice(ENDEARMENTS)}\1", text)
    return text


def vary(conversation: Conversation, random: Random) -> Conversation:
    texts = [_vary_words(utterance, random) for utterance in conversation.utterances]
    # A short contrast may hang on its question mark alone, so only whole dialogues lose them.
    if len(texts) > 20 and random.random() < 0.15:
        texts = [re.sub(r"\?|\.\.\.", ".", text) for text in texts]
        if random.random() < 0.5:
            texts = [text.replace("'", "") for text in texts]
    utterances = (replace(said, text=text) for said, text in zip(conversation.utterances, texts, strict=True))
    return replace(conversation, utterances=tuple(utterances))
