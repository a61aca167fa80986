"""Roles from talk alone, with names hidden, beside a language model per role. See docs/accuracy.md."""

import logging
import math
import sys
from collections import Counter
from dataclasses import replace
from itertools import permutations

from common import ROOT, SHARED, WRITTEN, load, show

import dyadscope
from dyadscope import Conversation, Speaker
from dyadscope.features.text import Phrase
from dyadscope.roles import assign_roles
from dyadscope.roles.talk import PARTS, to_phrases

sys.path.append(str(ROOT / "training"))
from build_roles import load_talk


class LanguageModel:
    """The baseline of Martinez et al. (2019): word trigrams, with Witten-Bell interpolation."""

    def __init__(self, phrases: list[Phrase], vocabulary: int) -> None:
        grams = (gram for phrase in phrases for gram in self.to_trigrams(phrase))
        self.counts = Counter(gram[skip:] for gram in grams for skip in range(3))
        self.seen, self.kinds, self.floor = (
            Counter[Phrase](),
            Counter(gram[:-1] for gram in self.counts),
            1 / vocabulary,
        )
        for gram, count in self.counts.items():
            self.seen[gram[:-1]] += count

    @staticmethod
    def to_trigrams(phrase: Phrase) -> list[Phrase]:
        words = ("^", "^", *phrase, "$")
        return [words[i : i + 3] for i in range(len(words) - 2)]

    def probability(self, gram: Phrase) -> float:
        lower, before = self.probability(gram[1:]) if len(gram) > 1 else self.floor, gram[:-1]
        if not self.seen[before]:
            return lower
        return (self.counts[gram] + self.kinds[before] * lower) / (self.seen[before] + self.kinds[before])

    def log_perplexity(self, phrases: list[Phrase]) -> float:
        logs = [math.log(self.probability(gram)) for phrase in phrases for gram in self.to_trigrams(phrase)]
        return -sum(logs) / len(logs)


def by_perplexity(conversation: Conversation, models: dict[str, LanguageModel]) -> list[str]:
    """The assignment of least perplexity. Unlike ours, it is told which parts the conversation has."""
    talk = [
        to_phrases(said.text for said in conversation.utterances if said.speaker == name) for name in conversation.roles
    ]
    cost = [{part: model.log_perplexity(phrases) for part, model in models.items()} for phrases in talk]
    parts = list(models)[: len(talk)]
    return [PARTS[part] for part in min(permutations(parts), key=lambda order: sum(map(dict.get, cost, order)))]


def hide_names(conversation: Conversation) -> Conversation:
    masks = {name: f"Voice {number}" for number, name in enumerate(conversation.roles)}
    utterances = tuple(replace(said, speaker=masks[said.speaker]) for said in conversation.utterances)
    return replace(conversation, speakers=tuple(map(Speaker, masks.values())), utterances=utterances)


def main() -> None:
    logging.disable(logging.WARNING)
    load(SHARED / "play" / "coded.csv")
    talk = {part: [phrase for speaker in speakers for phrase in speaker] for part, speakers in load_talk().items()}
    vocabulary = len({word for phrases in talk.values() for phrase in phrases for word in phrase})
    play = ("playing parent", "child", "coach")
    print("Conversations with every role right")
    for name, files, parts in (
        ("AnnoMI", [SHARED / "counselling" / "annomi.csv.gz"], ("therapist", "client")),
        ("Real play", [SHARED / "play" / "coded.csv", SHARED / "play" / "speech-acts.csv"], play),
        ("Written play, some with a coach", [WRITTEN / "therapy.csv", WRITTEN / "goal-line.csv"], play),
    ):
        models = {part: LanguageModel(talk[part], vocabulary) for part in parts}
        conversations, ours, theirs = dyadscope.convert(files).conversations, 0, 0
        for conversation in conversations:
            truth = list(conversation.roles.values())
            ours += list(assign_roles(hide_names(conversation), {}).roles.values()) == truth
            theirs += by_perplexity(conversation, models) == truth
        total = len(conversations)
        show(f"{name}: dyadscope", f"{ours} of {total}", ">= 99%", ours >= max(0.99 * total, theirs))
        show(f"{name}: a language model per role", f"{theirs} of {total}")


if __name__ == "__main__":
    main()
