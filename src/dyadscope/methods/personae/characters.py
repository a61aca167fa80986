"""Whom a word refers to: the speaker, the listener, or a third person by name or kinship."""

import re
from dataclasses import dataclass, field
from typing import Any

from dyadscope.features.text import word_set
from dyadscope.methods.personae.relations import has_child

SELF, OTHER = "self", "other"

_FIRST = word_set("i me my myself")
_SECOND = word_set("you your yourself ya u ur")
_THIRD = {"he": word_set("he him his himself"), "she": word_set("she her herself")}
# By pronoun, where the word shows it. Other words for the same person follow a colon.
_KIN = {
    "she": """
        mother:mom,mum,mommy,mummy,mama,mam sister:sis wife daughter girlfriend:gf aunt:auntie niece
        stepmother:stepmom grandmother:grandma,granny,gran,nan,nana granddaughter fiancee
    """,
    "he": """
        father:dad,daddy,papa brother:bro husband:hubby son boyfriend:bf uncle nephew
        stepfather:stepdad grandfather:grandpa,granddad,grandad grandson fiance
    """,
    "": """
        partner spouse ex friend:buddy,mate friends:buddies,mates parents:folks family child:kid children:kids baby
        cousin roommate:flatmate,housemate boss:manager,supervisor teacher:professor doctor:gp,physician
        neighbor:neighbour coworker:colleague coworkers:colleagues landlord coach
    """,
}
_GROUPS = ("friends", "parents", "family", "children", "coworkers")
KIN = {
    word: (entry.partition(":")[0], pronoun)
    for pronoun, entries in _KIN.items()
    for entry in entries.split()
    for word in re.split("[:,]", entry)
}
PERSON_WORDS = _FIRST | _SECOND | _THIRD["he"] | _THIRD["she"] | KIN.keys()
_PERSONAL_VERBS = word_set("say tell ask think feel want call text yell cry know love hate like laugh promise decide")
_NOT_NAMES = word_set(
    "marijuana methamphetamine meth cocaine heroin alcohol prozac xanax zoloft adderall chantix "
    "god covid christmas facebook instagram google youtube zoom netflix aa "
    "mm mm-hmm uh um okay ok yeah hi hello "
    "monday tuesday wednesday thursday friday saturday sunday "
    "january february march july august september october november december"
)
_FILLERS = {("you", "know"), ("u", "know"), ("you", "see"), ("i", "mean")}
_SET_PHRASE = re.compile(
    r"(?:thank|bless|mind) you"
    r"|see you (?:later|soon|next|then|tomorrow)"
    r"|how are you\W*(?:doing)?\W*(?:today)?\W*$"
    r"|if you will|you(?:'re| are) welcome|there you go|here you go|you never know|you name it|you bet"
    r"|as you know|you know what i mean|you could say|you(?:'d| would) think"
)
_CALLED = re.compile(r"\b(?:hi|hello|hey|thanks|thank you|okay|well|so|morning|bye),? $", re.I)
_GENERIC = re.compile(r"\b(?:people|everyone|everybody|anyone|anybody|in life|these days|nowadays|in general)\b")
_ADDRESSING = re.compile(
    r"\?|\b(?:sounds?|seems?|you (?:said|mentioned|told|asked|mean)|thank|please|sorry|i (?:hear|hope|wonder))\b"
)


def _is_filler(token: Any) -> bool:
    """Whether it opens "you know", "you see" or "I mean", where nothing is known, seen or meant."""
    following = token.doc[token.i + 1 : token.i + 3]
    if not following or (token.lower_, following[0].lower_) not in _FILLERS:
        return False
    asked = token.i and token.nbor(-1).lower_ in ("do", "did", "n't", "if", "can", "that", "when", "let")
    has_object = len(following) > 1 and not following[1].is_punct and has_child(following[0], "dobj", "prep")
    return not (asked or has_object)


def _is_impersonal(token: Any, tells_own: bool) -> bool:
    """Whether "you" means anyone: in a set phrase, or in a general truth.

    Someone who is telling their own story, as a client is, also uses it for themselves: "You just feel stuck."
    """
    sentence = token.doc
    text = sentence.text.lower().replace("’", "'")
    if any(match.start() <= token.idx < match.end() for match in _SET_PHRASE.finditer(text)):
        return True
    verb = next((each for each in token.ancestors if each.pos_ in ("VERB", "AUX")), token.head)
    helpers = {child.lower_ for child in verb.children if child.dep_ in ("aux", "auxpass", "advmod", "mark")}
    if _ADDRESSING.search(text) or verb.tag_ == "VBD" or helpers & {"did", "'ve", "were"}:
        return False
    after_when = any(each.lower_ in ("when", "whenever") for each in sentence[: token.i])
    general = after_when or bool(helpers & {"when", "whenever", "once", "if"})
    if tells_own:
        has_to = verb.lemma_ in ("have", "get", "got") and has_child(verb, "xcomp")
        return general or has_to or bool(helpers & {"just", "ca", "never", "always"} or _GENERIC.search(text))
    return bool(_GENERIC.search(text)) and general


def _name_kin(kin: str, owner: str) -> str:
    """The speaker's "my sister" and the listener's "your sister" are both "sister". "Her sister" is someone else."""
    if not owner or owner in _FIRST | _SECOND | {"our"}:
        return kin
    return f"{owner}'s {kin}".replace("his's", "his").replace("her's", "her").replace("their's", "their")


def _is_called(token: Any) -> bool:
    """Whether it is a name that someone is called by, as in "Hi, Sal"."""
    if not (token.is_title and _CALLED.search(token.doc.text[: token.idx])):
        return False
    return bool(token.i + 1 == len(token.doc) or token.nbor().is_punct)


@dataclass
class People:
    """The third people of one conversation so far, the latest last, each with their pronoun if it is known."""

    seen: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    present: set[str] = field(default_factory=set)

    def _meet(self, character: str, pronoun: str) -> str:
        self.seen[character] = self.seen.pop(character, "") or pronoun
        return character

    def _find_kin(self, token: Any) -> str | None:
        kin, pronoun = KIN[token.lower_]
        children = list(token.children)
        owner = next((child.lower_ for child in children if child.dep_ == "poss"), "")
        anyone = not owner and (not pronoun or has_child(token, "det"))
        if anyone or token.dep_ in ("compound", "attr"):
            return None
        character = _name_kin(kin, owner)
        self.names |= {
            each.lower_: character
            for each in (*children, token.head)
            if each.pos_ == "PROPN" and "appos" in (each.dep_, token.dep_) and each != token
        }
        return self._meet(character, pronoun)

    def _find_name(self, token: Any) -> str | None:
        if _is_called(token):
            self.present.add(token.lower_)
        if token.lower_ in self.present or token.pos_ != "PROPN":
            return None
        if token.lower_ in self.names:
            return self._meet(self.names[token.lower_], "")
        if token.lower_ in _NOT_NAMES or not token.is_title or token.dep_ == "compound" or has_child(token, "det"):
            return None
        # Places and products are names too, but they are not spoken to and don't act.
        preposition = token.head.lower_ if token.dep_ == "pobj" else ""
        acts = token.dep_ == "nsubj" and token.head.lemma_ != "be"
        if acts or preposition == "with" or (token.dep_ in ("dobj", "dative") and token.head.lemma_ in _PERSONAL_VERBS):
            self.names[token.lower_] = token.text
            return self._meet(token.text, "")
        return None

    def _find_latest(self, pronoun: str) -> str | None:
        for character, own in reversed(self.seen.items()):
            if own in (pronoun, "") and not character.endswith(_GROUPS):
                return self._meet(character, pronoun)
        return None

    def resolve(self, token: Any, tells_own: bool) -> str | None:
        """The character that a word of a parsed sentence stands for. Words must come in the order spoken."""
        word = token.lower_
        if word in _FIRST:
            return None if _is_filler(token) else SELF
        if word in _SECOND:
            return None if _is_filler(token) or _is_impersonal(token, tells_own) else OTHER
        if word in KIN and token.pos_ in ("NOUN", "PROPN"):
            return self._find_kin(token)
        for pronoun, forms in _THIRD.items():
            if word in forms:
                return self._find_latest(pronoun)
        return self._find_name(token) if token.pos_ in ("PROPN", "INTJ") or token.dep_ == "npadvmod" else None
