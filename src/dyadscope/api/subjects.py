"""What a rater rates: one child's speech sample, or a whole conversation of two people."""

from collections.abc import Sequence
from typing import Any, ClassVar, Protocol

from dyadscope.api.batch import Input
from dyadscope.api.corpus import Corpus, Reader
from dyadscope.api.interviews import read_interviews
from dyadscope.api.plan import Plan
from dyadscope.conversation import Conversation, Role, Utterance
from dyadscope.features.design import Design
from dyadscope.features.sentence_vectors import SentenceEncoder
from dyadscope.learning.linear import Linear
from dyadscope.learning.search import Features

Settings = dict[str, Any]
"""What a saved rater needs to describe new subjects the same way."""


class Subjects(Protocol):
    kind: ClassVar[str]

    @property
    def conversations(self) -> list[Conversation]: ...

    @property
    def children(self) -> list[str]: ...

    def take(self, cases: Sequence[int]) -> "Subjects": ...

    def find_problem(self, case: int, settings: Settings | None = None) -> str:
        """Why a subject can't be rated, if it can't."""

    def choose_settings(self) -> Settings: ...

    def describe(self, settings: Settings, encoder: SentenceEncoder | None) -> Design:
        """For the default rater."""

    def explain(self, case: int, settings: Settings, linear: Linear) -> list[tuple[float, Utterance]]:
        """After `describe`, how much each line's words moved the estimate."""

    def to_features(self, name: str) -> Features:
        """For `compare`."""


def _is_interview(conversations: Sequence[Conversation]) -> bool:
    """A caregiver talks about a child, rather than with a child or a therapist."""
    amounts = dict.fromkeys(Role, 0)
    for each in conversations:
        roles = each.roles
        for said in each.utterances:
            amounts[roles[said.speaker] or Role.OTHER] += len(said.text) + 1
    talks_most = max(amounts, key=amounts.__getitem__) is Role.PARENT
    return talks_most and amounts[Role.CHILD] < 0.08 * amounts[Role.PARENT]


def read_subjects(
    files: Sequence[Input], reader: Reader, plan: Plan, kind: str | None = None
) -> tuple[Corpus, Subjects]:
    """`kind` is "samples" or "dyads". Without it, the roles and the table decide."""
    from dyadscope.api.dyad_subjects import Dyads
    from dyadscope.api.sample_subjects import SpeechSamples

    interviews = read_interviews(files, reader)
    corpus = interviews.corpus
    by_child = plan.children or any("child" in row.cells for rows in corpus.rows.values() for row in rows)
    with_child = sum(Role.CHILD in each.roles.values() for each in corpus.conversations) > len(corpus.conversations) / 2
    if kind is None:
        kind = "samples" if (by_child and not with_child) or _is_interview(corpus.conversations) else "dyads"
    if kind == "samples":
        return corpus, SpeechSamples(interviews.to_samples(plan.children), plan)
    return corpus, Dyads(corpus.conversations, plan)
