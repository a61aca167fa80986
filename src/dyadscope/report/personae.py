"""Personae as a report: what each is like, who uses which, and how far chance would give the same."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from textwrap import shorten
from typing import Any

import numpy as np

from dyadscope.conversation import Conversation
from dyadscope.methods.personae.bags import LEAST_TUPLES, Character
from dyadscope.methods.personae.cast import Cast
from dyadscope.methods.personae.reading import Parsed
from dyadscope.methods.personae.repertoire import Repertoire
from dyadscope.report.document import Part, Table, Text
from dyadscope.report.personae_dyads import to_dyad_parts

_RELATIONS = ("Does", "Has done to them", "Is", "Has")
_STABLE = 0.5


def summarise(cast: Cast) -> str:
    found = f"The {cast.role}: {len(cast.personae):,} characters fall into {len(set(cast.personae.values()))} personae."
    if blank := len(cast.characters) - len(cast.personae):
        found += f" Too little is said of {blank:,} more."
    stability = cast.to_stability()
    if np.isnan(stability):
        return found
    warning = " That is low: read them as one of many ways to group these characters." if stability < _STABLE else ""
    return f"{found} Their stability across chains is {stability:.2f} out of 1.{warning}"


def to_table(conversations: Sequence[Conversation], casts: Sequence[Cast]) -> Table:
    rows = []
    too_few = f"fewer than {LEAST_TUPLES} of its words are common enough to be in the model"
    for cast in casts:
        reason = too_few if cast.repertoire else "no model for this role"
        for place, each in enumerate(cast.characters):
            label = cast.to_label(place)
            share = round(float(cast.shares[place].max()), 3) if label else None
            note = "" if label else reason
            cells = (each.speaker, each.name, label, share, each.role.value, each.story or None, len(each.words), note)
            rows.append((each.conversation, cells))
    rows.sort(key=lambda row: row[0])
    header = ("conversation", "speaker", "character", "persona", "probability", "role", "story", "words", "note")
    return Table("personae", "", header, ((conversations[number].name, *cells) for number, cells in rows))


def _to_sentence(conversation: Conversation, parsed: Parsed, sentence: int) -> str:
    place, start, stop, _ = parsed.sentences[sentence]
    return conversation.utterances[int(place)].text[start:stop].strip()


def _keep_said(telling: Sequence[Sequence[str]], characters: Sequence[Character]) -> list[list[str]]:
    """For each relation, the telling words that the characters said in it, or else their commonest.

    Relations share their topics, so the model may favour a word in one in which it was never said.
    """
    said = Counter(pair for each in characters for pair in zip(each.relations.tolist(), each.words, strict=True))
    kept = []
    for relation, words in enumerate(telling):
        usual = [word for (own_relation, word), _ in said.most_common() if own_relation == relation]
        kept.append([word for word in words if said[relation, word]][:6] or usual[:3])
    return kept


def _find_examples(
    conversations: Sequence[Conversation],
    parses: Sequence[Parsed],
    characters: Sequence[Character],
    words: Sequence[Sequence[str]],
) -> Iterator[tuple[str, str, str]]:
    """The character, text and conversation of up to three short sentences that are rich in a persona's `words`."""
    hits = Counter[tuple[int, str, int]]()
    for each in characters:
        uses = zip(each.sentences.tolist(), each.relations.tolist(), each.words, strict=True)
        distinct = {(sentence, word) for sentence, relation, word in uses if word in words[relation]}
        hits.update((each.conversation, each.name, sentence) for sentence, _ in distinct)
    texts = {
        (number, name, sentence): _to_sentence(conversations[number], parses[number], sentence)
        for number, name, sentence in sorted(hits)
    }
    densest_last = sorted(texts, key=lambda key: hits[key] / (len(texts[key]) + 100))
    best = {number: (number, name, sentence) for number, name, sentence in densest_last}
    for number, name, sentence in sorted(best.values(), key=lambda key: -hits[key])[:3]:
        yield name, shorten(texts[number, name, sentence], 240, placeholder=" …"), conversations[number].name


def _describe(
    conversations: Sequence[Conversation], parses: Sequence[Parsed], cast: Cast, repertoire: Repertoire
) -> Iterator[Part]:
    members = defaultdict(list)
    for place, persona in cast.personae.items():
        members[persona].append(place)
    telling = repertoire.to_telling_words(15)
    stability = cast.fit.to_stability() if cast.fit else np.full(len(telling), np.nan)
    rows, brief, examples = [], [], []
    for persona in sorted(members):
        label = repertoire.to_label(persona)
        surest_first = sorted(members[persona], key=lambda place: -cast.shares[place].max())
        own = [cast.characters[place] for place in surest_first]
        names = Counter(each.name for each in own).most_common(3)
        who = ", ".join(f"{name} {count / len(own):.0%}" for name, count in names)
        words = _keep_said(telling[persona], own)
        cells = [", ".join(each).replace("_", " ") for each in words]
        rows.append((label, len(own), round(stability[persona], 2), who, *cells))
        brief.append((label, len(own), "; ".join(", ".join(cell.split(", ")[:3]) for cell in cells if cell)))
        examples += [(label, *example) for example in _find_examples(conversations, parses, own[:20], words)]

    header = ("Persona", "Characters", "Stability", "Mostly", *_RELATIONS[: len(telling[0])])
    note = "Stability is the overlap with the same persona in an independent chain, from 0 to 1."
    yield Text(f"The {cast.role}'s personae")
    yield Table(f"{cast.role}-personae", "Each persona, by its most telling words", header, rows, note)
    header = ("Persona", "Characters", "Words")
    yield Table("", f"The {cast.role}'s commonest personae", header, brief[:10], brief=True, only_brief=True)
    header = ("Persona", "Character", "Sentence", "Conversation")
    yield Table(f"{cast.role}-examples", "Example sentences", header, examples)
    if cast.tried:
        header = ("Personae", "Topics", "Held-out log likelihood per word")
        tried = ((*sizes, score) for sizes, score in cast.tried.items())
        yield Table(f"{cast.role}-grid", "Sizes that were tried", header, tried)


def _to_stories(conversations: Sequence[Conversation], parses: Sequence[Parsed]) -> Iterator[tuple[Any, ...]]:
    for conversation, parsed in zip(conversations, parses, strict=True):
        stories = defaultdict(list)
        for sentence, (place, _, _, story) in enumerate(parsed.sentences.tolist()):
            if story:
                stories[conversation.utterances[place].speaker, story].append(sentence)
        for (speaker, story), own in stories.items():
            lines = (conversation.utterances[parsed.utterances[sentence]].line for sentence in (own[0], own[-1]))
            yield conversation.name, speaker, story, *lines, len(own), _to_sentence(conversation, parsed, own[0])


def to_parts(
    conversations: Sequence[Conversation], parses: Sequence[Parsed], casts: Sequence[Cast], seed: int
) -> Iterator[Part]:
    for cast in casts:
        if cast.repertoire:
            yield from _describe(conversations, parses, cast, cast.repertoire)
    yield from to_dyad_parts(conversations, {cast.role: cast for cast in casts if cast.shares}, seed)
    header = ("conversation", "speaker", "story", "first_line", "last_line", "sentences", "opening")
    yield Table("stories", "", header, _to_stories(conversations, parses))
