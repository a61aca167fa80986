"""An interview as one sample per child."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dyadscope.conversation import Conversation, InputError, Notice, Role, Speaker, Utterance
from dyadscope.features.text import to_tokens
from dyadscope.methods.emotion.children import find_names, guess_names, speaks_of_twins
from dyadscope.methods.emotion.splitting import split_twins
from dyadscope.methods.emotion.tags import BOTH, TWINS
from dyadscope.speech.audio import Span


@dataclass(frozen=True)
class Sample:
    """What the caregiver said of one child. `places` are the sentences' places in the conversation."""

    conversation: Conversation
    names: tuple[str, ...]
    number: int
    places: tuple[int, ...]
    recording: Path | None = None

    @property
    def child(self) -> str:
        return self.names[self.number]

    @property
    def sentences(self) -> list[Utterance]:
        return [self.conversation.utterances[place] for place in self.places]

    @property
    def words(self) -> int:
        return sum(len(to_tokens(said.text)) for said in self.sentences)

    @property
    def spans(self) -> list[Span]:
        """When the caregiver speaks. A line with no end lasts until the next starts."""
        said = self.conversation.utterances
        spans = []
        for place in self.places:
            start = said[place].start_ms
            if start is None:
                continue
            later = (each.start_ms for each in said[place + 1 : place + 30] if (each.start_ms or 0) > start)
            end = said[place].end_ms or next(later, None)
            if end is not None and end > start:
                spans.append(Span(start, end))
        return list(dict.fromkeys(spans))


def find_caregiver(conversation: Conversation) -> Conversation:
    """Leave one speaker with the role of parent: the one who says most, unless the user or a label says who."""
    amounts = {speaker.name: 0 for speaker in conversation.speakers}
    for said in conversation.utterances:
        amounts[said.speaker] += len(said.text) + 1
    named = [each for each in conversation.speakers if each.role is Role.PARENT and each.basis != "talk"]
    free = [
        each
        for each in conversation.speakers
        if each.basis in ("talk", None) or each.role is Role.CLIENT or not each.name
    ]
    if not (named or free):
        found = ", ".join(f"{each.name} ({each.role})" for each in conversation.speakers[:12])
        problem = f'no caregiver was found among its speakers: {found}. Name one with --speaker "NAME=parent".'
        raise InputError(problem, file=conversation.source)
    main = max(named or free, key=lambda each: (each.basis == "user", amounts[each.name]))

    def recast(speaker: Speaker) -> Speaker:
        asks = speaker.role is Role.THERAPIST or (speaker.basis == "talk" and speaker.role is not Role.CHILD)
        role = Role.INTERVIEWER if asks else Role.OTHER if speaker.role is Role.PARENT else speaker.role
        return replace(speaker, role=Role.PARENT if speaker is main else role)

    notices = [
        Notice(f"Only {main.name} was rated, not {each.name}. --speaker NAME=parent chooses")
        for each in named
        if each is not main
    ]
    if main.role is Role.CLIENT and Role.THERAPIST in conversation.roles.values():
        notices.append(Notice(f"{main.name} was taken for the caregiver, though this reads like therapy"))
    speakers = tuple(map(recast, conversation.speakers))
    return replace(conversation, speakers=speakers, notices=(*conversation.notices, *notices))


def _count_named(conversation: Conversation, names: Sequence[str]) -> int:
    """How many of the children, in this order, are named mostly under their own tag."""
    votes = Counter((who, said.about[:2]) for said in conversation.utterances for who in find_names(said.text, names))
    return sum(votes[child, TWINS[child]] > votes[child, TWINS[1 - child]] for child in range(len(names)))


def _is_reversed(conversation: Conversation, names: Sequence[str]) -> bool:
    """Whether the lines tagged t1 clearly name the second child, and those tagged t2 the first."""
    votes = [
        TWINS[who] == said.about[:2]
        for said in conversation.utterances
        for who in find_names(said.text, names)
        if who is not None and said.about.startswith(TWINS)
    ]
    return len(votes) >= 4 and sum(votes) < len(votes) / 4


def _add_other_twin(conversation: Conversation, name: str) -> tuple[str, ...]:
    """Both twins in the interview's order, if it asks about this child and one other."""
    guessed = guess_names(conversation)
    if len(guessed) != 2:
        return ()
    same = [find_names(each, [name])[0] is not None for each in guessed]
    if sum(same) != 1:
        return ()
    return (name, guessed[1]) if same[0] else (guessed[0], name)


def _match_tags(conversation: Conversation, names: tuple[str, ...], twins: int) -> tuple[tuple[str, ...], list[Notice]]:
    """A name for each of the `twins` that the tags cover, in the tags' order."""
    if not names:
        guessed = guess_names(conversation)
        if len(guessed) == twins and _count_named(conversation, guessed) >= twins:
            names = tuple(guessed)
    notices = []
    if not names and twins == 1:
        names = ("",)
    elif len(names) < twins:
        names = TWINS if len(names) != 1 or names[0].lower() in TWINS else _name_one(conversation, names[0])
    elif len(names) == 2 and (_is_reversed(conversation, names) or names[0].lower() == TWINS[1]):
        names = names[::-1]
        if names[0].lower() not in TWINS:
            notices.append(Notice(f"The tags' t1 is {names[0]}, going by the names in those lines"))
    return names, notices


def _check_named(conversation: Conversation, names: Sequence[str]) -> list[Notice]:
    heard = {who for said in conversation.utterances for who in find_names(said.text, names)}
    if heard <= {None}:
        raise InputError(
            f"neither {names[0]} nor {names[1]} is named in it, so it can't be split. Check the names, or add tags.",
            file=conversation.source,
        )
    return [Notice(f"{name} is never named, so check the split") for i, name in enumerate(names) if i not in heard]


def assign_children(
    conversation: Conversation, given: Sequence[str], weights: Sequence[float]
) -> tuple[Conversation, tuple[str, ...]]:
    """Say of each sentence whom it is about, unless tags do. Also gives the children, the elder first."""
    if len(given) > 2:
        problem = f"{len(given)} children are named, and an interview is split between two at most."
        raise InputError(problem, file=conversation.source)
    if tagged := {said.about.partition("-")[0] for said in conversation.utterances} & {*TWINS}:
        names, notices = _match_tags(conversation, tuple(given), len(tagged))
        return replace(conversation, notices=(*conversation.notices, *notices)), names

    names = tuple(given or guess_names(conversation))
    notices = []
    if len(given) == 1 and speaks_of_twins(conversation):  # A table may list only the twin who was rated.
        if both := _add_other_twin(conversation, given[0]):
            names = both
        else:
            notices.append(Notice(f"All of it was taken to be about {names[0]}. If it is about a twin too, name both"))
    if len(names) == 2:
        notices += _check_named(conversation, names)
        if len(given) < 2:
            text = f"It was split between {names[0]} and {names[1]}. If that is wrong, name both with --child"
            notices.append(Notice(text))
        abouts = [BOTH if child is None else TWINS[child] for child in split_twins(conversation, names, weights)]
    elif not given and speaks_of_twins(conversation):
        problem = "it seems to be about two children. Name each with --child, the elder first."
        raise InputError(problem, file=conversation.source)
    else:
        abouts = [TWINS[0]] * len(conversation.utterances)
    sentences = (
        replace(said, about=f"{about}-general") for said, about in zip(conversation.utterances, abouts, strict=True)
    )
    return replace(conversation, utterances=tuple(sentences), notices=(*conversation.notices, *notices)), names or ("",)


def _name_one(conversation: Conversation, name: str) -> tuple[str, str]:
    """Tags cover two twins, and only one has a name: the one in whose lines it is said."""
    counts = [
        sum(0 in find_names(said.text, [name]) for said in conversation.utterances if said.about[:2] == twin)
        for twin in TWINS
    ]
    if counts[0] == counts[1]:
        raise InputError(
            f"it has tags for two twins, and nothing shows which is {name}. Name both, the elder first.",
            file=conversation.source,
        )
    return (name, TWINS[1]) if counts[0] > counts[1] else (TWINS[0], name)


def to_samples(
    conversation: Conversation, names: tuple[str, ...], recording: Path | None, *, with_both: bool
) -> list[Sample]:
    roles = conversation.roles
    shared = (BOTH,) if with_both else ()
    samples = []
    for number in range(len(names)):
        wanted = (TWINS[number], *shared) if len(names) == 2 else (*TWINS, *shared)
        places = (
            i
            for i, said in enumerate(conversation.utterances)
            if roles[said.speaker] is Role.PARENT and said.about.startswith(wanted)
        )
        samples.append(Sample(conversation, names, number, tuple(places), recording))
    return samples
