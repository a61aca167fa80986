"""The children of an interview: their names as they are spelled in it, and their pronouns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz.distance import OSA

from dyadscope.conversation import Conversation, Role
from dyadscope.features.overlap import to_content
from dyadscope.features.text import Phrase, to_phrase, to_tokens, word_set

PRONOUNS = {"he": word_set("he him his himself"), "she": word_set("she her hers herself")}
OTHER = ("the", "other", "one")

_ASKED_ABOUT = re.compile(
    r"(?i:about|describe|with|to|and|on|is|what's|when|does|did|has|was|for) ([A-Z][a-z][\w-]*)\b(?! [A-Z])"
)
_SUBJECT = re.compile(r"^(?:(?:Well|So|Okay|Right|Oh|Um|Erm),? )*([A-Z][a-z]+)(?: is|'s) ")
_CALLED = re.compile(r"(?:[Ww]e|I|[Ee]veryone|[Ee]verybody) (?:\w+ )?calls? (?:him|her) ([A-Z][a-z]+)")
_SOMEONE_ELSE = re.compile(
    r"(?:Mrs?|Miss|[Aa]untie|[Uu]ncle|friend|cousin|husband|wife|partner|their \w+),? ([A-Z][a-z]+)"
)
_NOT_NAMES = word_set(
    "i the you your he she mrs mr miss "
    "mum mom mam mama dad mummy mommy daddy nan gran nana grandma grandad "
    "school life everything everyone nothing christmas easter god english lego "
    "monday tuesday wednesday thursday friday saturday sunday"
)
_DESCRIBED = re.compile(r"(?:tell me about|describe) ([a-z]+)")
_NOT_DESCRIBED = _NOT_NAMES | word_set("him her his how a what that")
_OF_TWINS = re.compile(r"\b(?:twins?|both of them|the two of them|elder|younger one)\b")


def to_stem(word: str) -> str:
    return word.partition("'")[0]


def _to_sound(word: str) -> str:
    """The same for Lucía and Lucia, and for Milly and Millie."""
    plain = unicodedata.normalize("NFD", word).encode("ascii", "ignore").decode()
    return re.sub(r"(?<=...)(?:ie|ey|ee)$", "y", plain or word)


@lru_cache(maxsize=1 << 14)
def _is_like(word: str, name: str, capital: bool, uncased: bool) -> bool:
    """The name, a recogniser's spelling of it, or a short or pet form."""
    word, name = _to_sound(word), _to_sound(name)
    if word == name:
        return True
    if not capital:
        return uncased and len(name) > 4 and word[0] == name[0] and OSA.distance(word, name) < 2
    root = re.sub(r"(?<=...)(?:ie|y|s)$", "", word)
    return len(word) > 2 and (
        name.startswith((word, root)) or root.startswith(name) or (len(name) > 3 and OSA.distance(word, name) < 2)
    )


def find_names(text: str, names: Sequence[str]) -> list[int | None]:
    """For each word of a text, the number of the child that it names."""
    keys = [[token.word for token in to_tokens(name)[:1]] for name in names]
    found: list[int | None] = []
    for i, token in enumerate(to_tokens(text)):
        word = to_stem(token.word)
        capital = text[token.start].isupper()
        # "Will" and "Grace" are also words, but only a text with no capitals at all leaves that open.
        may_be_name = capital or text.islower()
        if exact := [k for k, key in enumerate(keys) if key == [word]]:
            fits = exact if may_be_name else []
        else:
            fits = [k for k, key in enumerate(keys) if key and _is_like(word, key[0], capital and i > 0, may_be_name)]
        found.append(fits[0] if len(fits) == 1 else None)
    return found


def find_nicknames(texts: Sequence[str], names: Sequence[str]) -> dict[str, int]:
    """Pet names, in lower case: those that the caregiver says they use, and those that start as one child's does."""
    plain = {to_stem(word) for text in texts for word in re.findall(r"\b[a-z][\w']*", text)}
    taken = {word.lower() for text in texts for word in _SOMEONE_ELSE.findall(text)} | plain | _NOT_NAMES
    firsts = [name.lower().split(" ")[0] for name in names]
    found: dict[str, int] = {}
    last = None
    for text in texts:
        last = next((who for who in find_names(text, names) if who is not None), last)
        if last is not None:
            found |= {word.lower(): last for word in _CALLED.findall(text)}
        for word in (word.lower() for word in re.findall(r"\b[A-Z][a-z]+", text)):
            fits = [k for k, name in enumerate(firsts) if _is_pet_form(word, name)]
            if len(fits) == 1 and word not in taken and to_content((word,)).topic:
                found.setdefault(word, fits[0])
    return {word: who for word, who in found.items() if word not in firsts}


def _is_pet_form(word: str, name: str) -> bool:
    name = re.sub(r"^(.)\1", r"\1", name)
    return word[:2] == name[:2] and (
        len(word) < min(len(name), 5) or word[:3] == name[:3] or word.endswith(("y", "ie"))
    )


def find_pronouns(texts: Sequence[str], names: Sequence[str]) -> tuple[str | None, str | None]:
    """Each twin's pronoun, if one is a boy and one a girl."""
    counts: Counter[str] = Counter()
    leaning = lately = 0.0
    for text in texts:
        named = set(find_names(text, names)) - {None}
        words = {to_stem(word) for word in to_phrase(text)}
        used = [pronoun for pronoun, forms in PRONOUNS.items() if words & forms]
        counts.update(used)
        # Positive while the first twin was named lately, and negative for the second.
        lately = (0 in named) - (1 in named) if named else lately / 2
        # A pronoun in the same sentence as a name, or long after it, is as often the other twin's.
        if len(used) == 1 and (not named or text.endswith("?")):
            leaning += lately if used == ["he"] else -lately
    if min(counts["he"], counts["she"]) < 0.27 * counts.total() or not leaning:
        return None, None
    return ("he", "she") if leaning > 0 else ("she", "he")


def guess_names(conversation: Conversation) -> list[str]:
    """Those whom the interviewer asks about by name: one child, or two if the talk is also of twins."""
    asked = Counter(
        name
        for said in conversation.said_by(Role.INTERVIEWER)
        for name in _ASKED_ABOUT.findall(said.text)
        if name.lower() not in _NOT_NAMES
    )
    if not speaks_of_twins(conversation):
        own = [said.text for said in conversation.said_by(Role.PARENT)][:3]
        opening = (name for text in own for name in _SUBJECT.findall(text) if to_content((name.lower(),)).topic)
        return [*asked, *(name for name in opening if name.lower() not in _NOT_NAMES)][:1]
    often = [name for name, _ in asked.most_common(2)]
    return [name for name in asked if name in often]


def speaks_of_twins(conversation: Conversation) -> bool:
    phrases = (to_phrase(said.text) for said in conversation.said_by(Role.INTERVIEWER))
    asked = " ".join(word for phrase in phrases for word in phrase)
    described = set(_DESCRIBED.findall(asked)) - _NOT_DESCRIBED
    return len(described) > 1 or bool(_OF_TWINS.search(asked))


def find_pronoun(texts: Sequence[str]) -> str | None:
    """The pronoun of the child whom these sentences are about, if they clearly favour one."""
    stems = [{to_stem(word) for word in to_phrase(text)} for text in texts]
    counts = Counter(pronoun for words in stems for pronoun, forms in PRONOUNS.items() if words & forms)
    best, most = counts.most_common(1)[0] if counts else ("", 0)
    return best if most >= 2 and most > 0.65 * counts.total() else None


@dataclass(frozen=True)
class View:
    """Rewrites sentences so that the model need not know who is who.

    The child becomes a pronoun. A twin, or a pronoun of the other sex, becomes "the other one".
    """

    names: Sequence[str]
    child: int
    pronoun: str | None

    def to_phrase(self, text: str) -> Phrase:
        named = iter(find_names(text, self.names))
        foreign = next((forms for each, forms in PRONOUNS.items() if self.pronoun not in (None, each)), frozenset())
        words = []
        for word in to_phrase(text):
            who = None if word in ("?", "...") else next(named)
            stem, mark, ending = word.partition("'")
            if who == self.child:
                words.append((self.pronoun or stem) + mark + ending)
            elif who is not None or stem in foreign:
                words += [*OTHER[:-1], OTHER[-1] + ("'s" if stem == "his" else mark + ending)]
            else:
                words.append(word)
        return tuple(words)
