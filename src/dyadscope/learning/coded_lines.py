"""The lines that people coded, as cases to learn from and test on."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from rapidfuzz.distance import OSA

from dyadscope.conversation import Conversation, InputError, Role, Utterance
from dyadscope.learning.comparison import Comparison, Predictions, Task
from dyadscope.learning.folds import Groups, Index, Split, restrict
from dyadscope.learning.metrics import Classes, Numbers

MOST_CODES = 100

Labeller = Callable[[Conversation], Conversation]
Guesses = Sequence[Mapping[str, float]]
"""For each of some cases, the probabilities of its labels."""


def to_spelling_key(label: str) -> str:
    """The same for "lp " and "L P", but not for "CT+" and "CT-"."""
    return re.sub(r"[\s_]|(?<=[^\W\d])[.-](?=[^\W\d])|(?<=[^\W\d])\.$|(?<=\d)\.0$", "", label.casefold())


def respell(conversations: Sequence[Conversation], known: Iterable[str] = ()) -> list[Conversation]:
    """Give each code its `known` or else its commonest spelling. A rare near miss of a common code is refused."""
    counts = Counter(said.code.label for each in conversations for said in each.utterances if said.code)
    spellings: dict[str, str] = {}
    uses: Counter[str] = Counter()
    for label in (*known, *(label for label, _ in counts.most_common())):
        uses[spellings.setdefault(to_spelling_key(label), label)] += counts.pop(label, 0)
    if len(uses) > MOST_CODES:
        problem = f"the code column has {len(uses)} values, and a scheme may have {MOST_CODES}. Check the column."
        raise InputError(problem)

    def fix(said: Utterance, conversation: Conversation) -> Utterance:
        if not said.code:
            return said
        key = to_spelling_key(said.code.label)
        label = spellings[key]
        if not key.strip("?"):
            problem = '"?" is not a code. Give one, or leave it blank.'
            raise InputError(problem, file=conversation.source, line=said.line)
        if uses[label] <= 2 and len(key) > 3 and key.isalpha():
            for other, meant in spellings.items():
                if uses[meant] >= 10 * uses[label] and OSA.distance(key, other) == 1:
                    problem = f'the code "{said.code.label}" looks like a slip for "{meant}". Correct it, or rename it.'
                    raise InputError(problem, file=conversation.source, line=said.line)
        return replace(said, code=replace(said.code, label=label))

    return [replace(each, utterances=tuple(fix(said, each) for said in each.utterances)) for each in conversations]


def hide_codes(conversation: Conversation) -> Conversation:
    hidden = (replace(said, code=None, response=None) for said in conversation.utterances)
    return replace(conversation, utterances=tuple(hidden))


@dataclass(frozen=True)
class CodedLines:
    """`places` has each case's conversation and utterance. `merged` maps a role's labels to those that are scored."""

    conversations: Sequence[Conversation]
    places: Numbers
    groups: Groups
    merged: Mapping[tuple[str, str], str]
    seed: int = 0

    def __len__(self) -> int:
        return len(self.places)

    def to_utterance(self, case: int, steps: int = 0) -> Utterance | None:
        """A case's line, or one near it."""
        number, place = self.places[case]
        utterances = self.conversations[number].utterances
        return utterances[place + steps] if 0 <= place + steps < len(utterances) else None

    @cached_property
    def utterances(self) -> list[Utterance]:
        return [self.conversations[number].utterances[place] for number, place in self.places.tolist()]

    @cached_property
    def roles(self) -> Numbers:
        roles = [each.roles for each in self.conversations]
        pairs = zip(self.places[:, 0], self.utterances, strict=True)
        return np.array([str(roles[number][said.speaker] or Role.OTHER) for number, said in pairs])

    @cached_property
    def labels(self) -> Numbers:
        given = (said.code.label if said.code else "" for said in self.utterances)
        pairs = zip(self.roles.tolist(), given, strict=True)
        return np.array([self.merged.get((role, label), label) for role, label in pairs])

    @cached_property
    def by_role(self) -> dict[str, Index]:
        """Each role's cases, the role with the most first."""
        return {role: np.flatnonzero(self.roles == role) for role, _ in Counter(self.roles.tolist()).most_common()}

    def to_task(self, role: str, more: Iterable[str] = ()) -> Task:
        """One role's cases. Its classes are those given, the commonest first, and any `more`."""
        labels = self.labels[self.by_role[role]].tolist()
        commonest = [label for label, _ in Counter(labels).most_common()]
        numbers = {name: i for i, name in enumerate(dict.fromkeys([*commonest, *more]))}
        truth = np.array([numbers[label] for label in labels])
        return Task(truth, Classes(list(numbers)), self.groups.take(self.by_role[role]), self.seed)

    def _by_conversation(self, cases: Index) -> Iterator[tuple[int, list[int]]]:
        found = defaultdict(list)
        for number, place in self.places[cases].tolist():
            found[number].append(place)
        return iter(found.items())

    def keep_codes(self, cases: Index) -> list[Conversation]:
        """The conversations of these cases, with no other codes."""
        kept = []
        for number, places in self._by_conversation(cases):
            whole = self.conversations[number]
            utterances = list(hide_codes(whole).utterances)
            for place in places:
                utterances[place] = whole.utterances[place]
            kept.append(replace(whole, utterances=tuple(utterances)))
        return kept

    def guess(self, labeller: Labeller, cases: Index) -> Guesses:
        """What a model makes of cases, in ascending order, when all codes are hidden from it."""
        guesses = []
        for number, places in self._by_conversation(cases):
            units = labeller(hide_codes(self.conversations[number])).utterances
            guesses += [code.probabilities if (code := units[place].code) else {} for place in places]
        return guesses

    def compare(
        self, role: str, splits: Sequence[Split], rows: Mapping[tuple[str, str], Sequence[Guesses]]
    ) -> Comparison:
        """`rows` has each method's guesses for each split's test cases, of every role."""

        def keep_own(split: Split, guesses: Guesses) -> list[Counter[str]]:
            pairs = zip(split.test, guesses, strict=True)
            return [self._merge(role, guess) for case, guess in pairs if self.roles[case] == role]

        own = {
            row: [keep_own(split, guesses) for split, guesses in zip(splits, by_split, strict=True)]
            for row, by_split in rows.items()
        }
        every = (each for by_split in own.values() for guesses in by_split for each in guesses)
        task = self.to_task(role, dict.fromkeys(max(each, key=each.__getitem__) for each in every))
        names = task.classes
        restricted = restrict(splits, self.by_role[role])
        usable = [i for i, split in enumerate(restricted) if len(split.test) and (len(split.train) or len(splits) == 1)]
        methods = [
            Predictions(*row, [np.array([[each[name] for name in names] for each in by_split[i]]) for i in usable])
            for row, by_split in own.items()
        ]
        return Comparison(task, [restricted[i] for i in usable], methods)

    def _merge(self, role: str, guess: Mapping[str, float]) -> Counter[str]:
        merged: dict[str, float] = defaultdict(float)
        for label, probability in (guess or {"(no code)": 1.0}).items():
            merged[self.merged.get((role, label), label)] += probability
        return Counter(merged)
