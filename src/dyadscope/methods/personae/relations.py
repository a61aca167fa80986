"""What a parse says of a character: what they do, what is done to them, what they are, and what they have."""

from collections.abc import Iterator
from typing import Any

from dyadscope.features.text import word_set

AGENT, PATIENT, ATTRIBUTE, POSSESSION = range(4)
RELATIONS = ("agent", "patient", "attribute", "possession")

_LINKING = word_set("be feel seem become get look sound stay remain")
_AUXILIARY = word_set("go gon have get got use")
_NEGATIONS = word_set("never not n't n’t hardly")
_EMPTY = word_set("be do")


def has_child(word: Any, *links: str) -> bool:
    """Whether another word depends on this one by any of these links."""
    return any(child.dep_ in links for child in word.children)


def _has_own_subject(verb: Any) -> bool:
    return any(child.dep_.startswith(("nsubj", "csubj", "expl")) for child in verb.children)


def _is_negated(word: Any) -> bool:
    return any(child.dep_ == "neg" or child.lower_ in _NEGATIONS for child in word.children)


def _to_word(word: Any, negated: bool) -> str:
    """A phrasal verb keeps its particle."""
    particle = next((f"_{child.lower_}" for child in word.children if child.dep_ == "prt"), "")
    lemma = word.lower_ if word.tag_ == "VBN" and word.dep_ == "acomp" else word.lemma_.lower()
    return f"not_{lemma}{particle}" if negated else lemma + particle


def _with_conjuncts(word: Any) -> list[Any]:
    """Later words in a list, unless they start a clause of their own."""
    later = [child for child in word.children if child.dep_ == "conj" and not _has_own_subject(child)]
    return [word, *(each for child in later for each in _with_conjuncts(child))]


def _from_verb(verb: Any, passive: bool, negated: bool) -> Iterator[tuple[int, Any, bool]]:
    """What a clause says of its subject."""
    for each in _with_conjuncts(verb):
        helpers = {child.dep_ for child in each.children}
        # A later verb with no helper of its own shares the first's: "I don't eat or sleep".
        shares = each == verb or (not helpers & {"aux", "auxpass"} and each.tag_ == verb.tag_)
        first_denied = negated or (_is_negated(verb) and each.tag_ in ("VB", "VBG", "VBN"))
        denied = _is_negated(each) or (shares and first_denied)
        linked = [child for child in each.children if child.dep_ in ("acomp", "attr", "oprd")]
        further = [child for child in each.children if child.dep_ == "xcomp" and not _has_own_subject(child)]
        if each.pos_ in ("ADJ", "NOUN"):
            yield ATTRIBUTE, each, denied
        elif "auxpass" in helpers or (passive and shares):
            yield PATIENT, each, denied
        elif linked and each.lemma_ in _LINKING:
            for child in linked:
                for word in _with_conjuncts(child):
                    yield ATTRIBUTE, word, denied or _is_negated(word)
        elif not (each.lemma_ in _EMPTY or (further and each.lemma_ in _AUXILIARY)):
            yield AGENT, each, denied
        # In "I want to leave" it is I who leave, but not in "I told him to leave".
        if "dobj" not in helpers:
            for child in further:
                yield from _from_verb(child, passive=False, negated=denied)


def _find(mention: Any) -> Iterator[tuple[int, Any, bool]]:
    yield from ((ATTRIBUTE, child, False) for child in mention.children if child.dep_ in ("amod", "appos"))
    while mention.dep_ == "conj" and mention.head.pos_ not in ("VERB", "AUX"):
        mention = mention.head
    head, link = mention.head, mention.dep_
    if link in ("nsubj", "nsubjpass"):
        yield from _from_verb(head, passive=link == "nsubjpass", negated=False)
        if head.dep_ == "ccomp" and mention.lower_ in ("me", "him", "her"):  # "He made me cry."
            yield PATIENT, head.head, _is_negated(head.head)
    elif link in ("dobj", "dative"):
        yield PATIENT, head, _is_negated(head)
        if head.dep_ == "conj" and not _has_own_subject(head) and head.i - head.head.i == 2:  # "He hit and kicked me."
            yield PATIENT, head.head, _is_negated(head.head)
        yield from ((ATTRIBUTE, child, _is_negated(head)) for child in head.children if child.dep_ == "oprd")
    elif link == "pobj" and head.head.pos_ == "VERB":
        yield AGENT if head.dep_ == "agent" else PATIENT, head.head, _is_negated(head.head)
    elif link == "poss":
        yield POSSESSION, head, False


def find_relations(mention: Any) -> list[tuple[int, str]]:
    """The relation and the lemma of each word that bears on one mention of a character. Names are never among them."""
    return [
        (relation, _to_word(word, negated))
        for relation, word, negated in _find(mention)
        if word.pos_ in ("VERB", "ADJ", "NOUN") and word.lemma_.isalpha() and word.lemma_ not in _EMPTY
    ]
