"""Personae as a report: what each is like, who uses which, and how far chance would give the same."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from textwrap import shorten
from typing import Any

import numpy as np

from dyadscope.conversation import Conversation
from dyadscope.methods.personae.bags import LEAST_TUPLES
from dyadscope.methods.personae.cast import Cast
from dyadscope.methods.personae.reading import Parsed
from dyadscope.methods.personae.repertoire import Repertoire
from dyadscope.report.document import Part, Table, Text
from dyadscope.report.personae_dyads import to_dyad_parts

_RELATIONS = ("Does", "Has done to them", "Is", "Has")
_STABLE = 0.5


def summarise(cast: Cast) -> str:
    found = f"The {cast.role}: {len(cast.personae):,} characters fall into {len(set(cast.personae.values()))} personae."
    if np.isnan(stability := cast.to_stability()):
        return found
    warning = " That is low: read them as one of many ways to group these characters." * (stability < _STABLE)
    return f"{found} Their stability across chains is {stability:.2f} out of 1.{warning}"


def to_table(conversations: Sequence[Conversation], casts: Sequence[Cast]) -> Table:
    rows = []
    for cast in casts:
        for place, each in enumerate(cast.characters):
            label, few = (
                cast.to_label(place),
                f"fewer than {LEAST_TUPLES} usable words" if cast.repertoire else "no model for this role",
            )
            share = round(float(cast.shares[place].max()), 3) if label else None
            cells = (
                each.speaker,
                each.name,
                label,
                share,
                each.role.value,
                each.story or None,
                len(each.words),
                "" if label else few,
            )
            rows.append((each.conversation, cells))
    header = ("conversation", "speaker", "character", "persona", "probability", "role", "story", "words", "note")
    return Table(
        "personae",
        "",
        header,
        ((conversations[number].name, *cells) for number, cells in sorted(rows, key=lambda row: row[0])),
    )


def _to_sentence(conversation: Conversation, parsed: Parsed, sentence: int) -> str:
    place, start, stop, _ = parsed.sentences[sentence]
    return conversation.utterances[int(place)].text[start:stop].strip()


def _describe(
    conversations: Sequence[Conversation], parses: Sequence[Parsed], cast: Cast, repertoire: Repertoire
) -> Iterator[Part]:
    members, words = defaultdict(list), repertoire.to_telling_words(15)
    for place, persona in cast.personae.items():
        members[persona].append(place)
    stability, rows, examples = (
        cast.fit.to_stability() if cast.fit else np.full(len(words), np.nan),
        list[tuple[Any, ...]](),
        [],
    )
    for persona in sorted(members):
        own = [
            cast.characters[place] for place in sorted(members[persona], key=lambda place: -cast.shares[place].max())
        ]
        who = ", ".join(
            f"{name} {count / len(own):.0%}" for name, count in Counter(each.name for each in own).most_common(3)
        )
        said = Counter(pair for each in own for pair in zip(each.relations.tolist(), each.words, strict=True))
        # Relations share their topics, so the model may favour a word in one in which it was never said.
        for relation, telling in enumerate(words[persona]):
            usual = [word for (own_relation, word), _ in said.most_common() if own_relation == relation]
            words[persona][relation] = [word for word in telling if said[relation, word]][:6] or usual[:3]
        cells = [", ".join(each).replace("_", " ") for each in words[persona]]
        rows.append((repertoire.to_label(persona), len(own), round(stability[persona], 2), who, *cells))
        hits = Counter(
            (each.conversation, each.name, sentence)
            for each in own[:20]
            for sentence, _ in {
                (sentence, word)
                for sentence, relation, word in zip(
                    each.sentences.tolist(), each.relations.tolist(), each.words, strict=True
                )
                if word in words[persona][relation]
            }
        )
        texts = {key: _to_sentence(conversations[key[0]], parses[key[0]], key[2]) for key in sorted(hits)}
        best = {key[0]: key for key in sorted(texts, key=lambda key: hits[key] / (len(texts[key]) + 100))}
        for number, name, sentence in sorted(best.values(), key=lambda key: -hits[key])[:3]:
            examples.append(
                (
                    repertoire.to_label(persona),
                    name,
                    shorten(texts[number, name, sentence], 240, placeholder=" …"),
                    conversations[number].name,
                )
            )
    header = ("Persona", "Characters", "Stability", "Mostly", *_RELATIONS[: len(words[0])])
    note = "Stability is the overlap with the same persona in an independent chain, from 0 to 1."
    yield Text(f"The {cast.role}'s personae")
    yield Table(f"{cast.role}-personae", "Each persona, by its most telling words", header, rows, note)
    brief = [
        (row[0], row[1], "; ".join(filter(None, (", ".join(cell.split(", ")[:3]) for cell in row[4:]))))
        for row in rows[:10]
    ]
    yield Table(
        "",
        f"The {cast.role}'s commonest personae",
        ("Persona", "Characters", "Words"),
        brief,
        brief=True,
        only_brief=True,
    )
    yield Table(
        f"{cast.role}-examples", "Example sentences", ("Persona", "Character", "Sentence", "Conversation"), examples
    )
    if cast.tried:
        tried = ((*sizes, score) for sizes, score in cast.tried.items())
        yield Table(
            f"{cast.role}-grid",
            "Sizes that were tried",
            ("Personae", "Topics", "Held-out log likelihood per word"),
            tried,
        )


def _to_stories(conversations: Sequence[Conversation], parses: Sequence[Parsed]) -> Iterator[tuple[Any, ...]]:
    for conversation, parsed in zip(conversations, parses, strict=True):
        stories = defaultdict(list)
        for sentence in np.flatnonzero(parsed.sentences[:, 3]).tolist():
            place, _, _, story = parsed.sentences[sentence]
            stories[conversation.utterances[place].speaker, story].append(sentence)
        for (speaker, story), own in stories.items():
            lines = (conversation.utterances[parsed.sentences[sentence, 0]].line for sentence in (own[0], own[-1]))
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
