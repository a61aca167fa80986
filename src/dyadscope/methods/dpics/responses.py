"""What the words and times show about the five seconds after a command or an information question.

They can show that the child had no fair chance, or answered aloud. They can't show that a child obeyed,
disobeyed or stayed silent on purpose, so CO, NC and NA come only from a person.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from dyadscope.conversation import Conversation, Response, Role, Utterance
from dyadscope.features.sentences import ends_sentence
from dyadscope.features.text import LEAD_INS, MARKS, Phrase, is_acknowledgement, to_phrase, to_tokens, word_set
from dyadscope.methods.dpics.coding import has_words
from dyadscope.methods.dpics.scheme import COMMANDS, NONE, RESPONSES

WINDOW_MS = 5000

_LOOK_AHEAD = 12
_PADDING = LEAD_INS | MARKS | word_set("please honey sweetie buddy just can could will would you")
_VAGUE = re.compile(
    r"look|lookit|listen(?: to me)?|watch(?: out)?|come on|c'mon|careful|behave(?: yourself)?|pay attention"
    r"|be (?:careful|good|nice|patient)|calm down|settle down|hurry(?: up)?|(?:think|remember|imagine|guess)\b.*"
)
_LATER = re.compile(r"\b(?:later|tomorrow|tonight|next time|when we get home|after (?:lunch|dinner|supper))\b")
_PROMPTS = word_set("huh hm hmm what eh pardon ?")


def _core(phrase: Phrase) -> str:
    return " ".join(word for word in phrase if word not in _PADDING)


def _is_name_alone(unit: Utterance, phrase: Phrase) -> bool:
    """Apart from a name, no single word is an indirect command."""
    alone = [word for word in phrase if word not in MARKS | LEAD_INS]
    return _label(unit) == "IC" and len(alone) == 1 and alone[0] not in ("let's", "please")


def _no_chance(unit: Utterance) -> str | None:
    phrase = to_phrase(unit.text)
    if _is_name_alone(unit, phrase):
        return "only the child's name"
    if _VAGUE.fullmatch(_core(phrase)):
        return "too vague to obey, or not observable"
    return "for later" if _LATER.search(" ".join(phrase)) else None


def _label(unit: Utterance) -> str | None:
    return unit.code.label if unit.code else None


def _window(units: Sequence[Utterance], i: int) -> Iterator[tuple[Utterance, bool]]:
    """The spoken units after unit `i` that may start within five seconds, and whether the times show it.

    For chained commands the window opens when the sentence ends.
    """
    while i + 1 < len(units) and _label(units[i]) in COMMANDS and _label(units[i + 1]) in COMMANDS:
        tokens = to_tokens(units[i].text)
        if units[i + 1].line != units[i].line or not tokens or ends_sentence(tokens[-1]):
            break
        i += 1
    end = units[i].end_ms
    earliest_end = end or units[i].start_ms
    for unit in units[i + 1 : i + 1 + _LOOK_AHEAD]:
        if end is not None and unit.start_ms is not None and unit.start_ms - end > WINDOW_MS:
            return
        if to_phrase(unit.text):
            timed = earliest_end is not None and unit.start_ms is not None
            # Units of one line without an end all carry its start, which says nothing of the gap.
            timed = timed and (end is not None or unit.line != units[i].line)
            yield unit, timed and (unit.start_ms or 0) - (earliest_end or 0) <= WINDOW_MS


def _after_command(units: Sequence[Utterance], i: int, roles: Mapping[str, Role | None]) -> Response:
    if reason := _no_chance(units[i]):
        return Response("NOC", reason)
    clue = ""
    for place, (unit, inside) in enumerate(_window(units, i)):
        if roles[unit.speaker] is Role.PARENT and _label(unit) in COMMANDS and not _no_chance(unit):
            if inside:
                return Response("NOC", "another command within 5 seconds")
            clue = clue or ("" if place else "another command follows, at an unknown time")
        elif roles[unit.speaker] is Role.CHILD and (inside or not place):
            clue = clue or ("the child protests" if _label(unit) == "NTA" else "the child speaks")
    return Response(None, clue or "the words show nothing")


def _after_question(units: Sequence[Utterance], i: int, roles: Mapping[str, Role | None]) -> Response:
    for unit, inside in _window(units, i):
        phrase = to_phrase(unit.text)
        if roles[unit.speaker] is Role.CHILD:
            if not has_words(phrase) or _PROMPTS.issuperset(phrase) or _label(unit) not in ("PRO", NONE):
                return Response(None, "the child speaks, but may not be answering")
            return Response("AN", "the child replies within 5 seconds" if inside else "the child replies next")
        brief = is_acknowledgement(phrase) or _PROMPTS.issuperset(phrase) or _is_name_alone(unit, phrase)
        if roles[unit.speaker] is Role.PARENT and not brief and _label(unit) != NONE:
            if inside:
                return Response("NOA", "the parent talks on within 5 seconds")
            return Response(None, "the parent talks on, at an unknown time")
    return Response(None, "no spoken answer, but a gesture would count")


def find_responses(conversation: Conversation) -> Conversation:
    """Give each parent command and information question a `Response`. A person's stays."""
    roles, units = conversation.roles, conversation.utterances
    found = []
    for i, unit in enumerate(units):
        if not (unit.response and unit.response.by_person):
            response = None
            if roles[unit.speaker] is Role.PARENT and _label(unit) in RESPONSES:
                response = (_after_command if _label(unit) in COMMANDS else _after_question)(units, i, roles)
            if response != unit.response:
                unit = replace(unit, response=response)
        found.append(unit)
    return replace(conversation, utterances=tuple(found))
