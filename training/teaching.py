"""Lets an ensemble of teachers label the training dialogues for the small model that ships.

The teachers agree with the written labels nearly everywhere, so those lines alone would pass on little. Some
dialogues are therefore garbled, as real speech is, and then labelled by the teachers alone.
"""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from variation import vary

from dyadscope.conversation import Code, Conversation
from dyadscope.features.context import Line
from dyadscope.features.overlap import to_content
from dyadscope.features.text import to_phrase
from dyadscope.learning.coder import Predictor

GARBLED_DIALOGUES = 0.35
GARBLED_LINES = 0.6
TEACHERS_SHARE = 0.5


class Teachers:
    def __init__(self, predictors: Sequence[Predictor], conversations: Sequence[Conversation]) -> None:
        self.predictors = predictors
        self.followers: dict[str, list[str]] = {}
        for phrase in (to_phrase(said.text) for each in conversations for said in each.utterances):
            for before, word in zip(("", *phrase), phrase, strict=False):
                if to_content((word,)).topic:
                    self.followers.setdefault(before, []).append(word)

    def _garble(self, text: str, random: Random) -> str:
        words = [word for word in to_phrase(text) if word not in ("?", "...")]
        if not words:
            return text
        ending = "?" if "?" in text else "."
        at = random.randrange(len(words))
        chance = random.random()
        if chance < 0.65 or len(words) < 3:  # Other words that can follow the same word.
            for i, (before, word) in enumerate(zip(("", *words), words, strict=False)):
                if to_content((word,)).topic and before in self.followers and (i == at or random.random() < 0.4):
                    words[i] = random.choice(self.followers[before])
        elif chance < 0.8:
            del words[at]
        elif chance < 0.9:
            words = words[max(at // 2, 1) :]
        elif chance < 0.95:
            words[at] = "xxx"
        else:
            words, ending = words[: at + 1], "..."
        if text[-1] not in ".?!":
            ending = "," if text[-1] == "," else ""
        return " ".join(words) + ending

    def teach(self, conversation: Conversation, random: Random) -> Conversation:
        conversation = vary(conversation, random)
        utterances = list(conversation.utterances)
        roles = conversation.roles
        if random.random() < GARBLED_DIALOGUES:
            for i, said in enumerate(conversation.utterances):
                text = self._garble(said.text, random) if random.random() < GARBLED_LINES else said.text
                utterances[i] = replace(said, code=None, text=text)
        utterances = [said for said in utterances if to_phrase(said.text)]
        lines = [Line(said.speaker, roles[said.speaker], to_phrase(said.text)) for said in utterances]
        views = zip(*(predictor.predict_labels(lines) for predictor in self.predictors), strict=True)
        for i, (said, view) in enumerate(zip(utterances, views, strict=True)):
            weight = (TEACHERS_SHARE if said.code else 1) / len(view)
            shares = {label: weight * sum(each[label] for each in view) for label in view[0]}
            if said.code:
                shares[said.code.label] += 1 - TEACHERS_SHARE
            if shares:
                utterances[i] = replace(said, code=Code(max(shares, key=shares.__getitem__), probabilities=shares))
        return replace(conversation, utterances=tuple(utterances))
