"""The role that a speaker's label names. A single letter names none: M may be Mom or Max."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import replace

from dyadscope.conversation.types import Role, Speaker

_WORDS = {
    Role.PARENT: "parent par mother mot mom mommy momma mum mummy mam mammy mama mamma father fat dad daddy dada "
    "papa stepmother stepmom stepmum stepfather stepdad grandmother grandma granny gran gramma nana grm "
    "grandfather grandpa granddad grandad grampa grf grandparent aunt auntie aunty uncle caregiver carer "
    "caretaker cg guardian nanny",
    Role.CHILD: "child chi kid son daughter boy girl toddler baby grandson granddaughter",
    Role.THERAPIST: "therapist th ther thr coach clinician counselor counsellor psychologist dr doctor trainer",
    Role.INTERVIEWER: "interviewer int",
    Role.CLIENT: "client cl patient pt",
    Role.OTHER: "other observer obs investigator inv experimenter exp examiner researcher coder assistant ra "
    "narrator interpreter unknown",
}
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}


def fold(name: str) -> str:
    """The same for "José", "jose" and "JOSE"."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name.casefold()))


def role_from_label(label: str) -> Role | None:
    """The last word that names a role decides: "Child's mother" and "Ana (mom)" are parents."""
    words = re.findall(r"[a-z]+\b(?!['’]s)|[a-z]+(?=[\d_])", fold(label))
    return next((_ROLES[word] for word in reversed(words) if word in _ROLES), None)


def is_unnamed(label: str) -> bool:
    return not label or "unknown" in label.lower()


def name_roles(speakers: Iterable[Speaker], chosen: Mapping[str, Role]) -> tuple[Speaker, ...]:
    """Give the roles that the user chose (by name in lower case), then those that the labels name."""
    named = []
    for speaker in speakers:
        if role := chosen.get(speaker.name.casefold()):
            speaker = replace(speaker, role=role, basis="user")
        elif speaker.role is None and (role := role_from_label(speaker.name)):
            speaker = replace(speaker, role=role, basis="label")
        named.append(speaker)
    return tuple(named)
