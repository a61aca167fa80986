"""A person's edits. Each gives a new document, in which the lines that depend on the edit are coded again."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dyadscope.api.batch import to_roles
from dyadscope.api.study import analysis
from dyadscope.conversation import Code, InputError, Response, Role, Speaker, Utterance
from dyadscope.conversation.clock import parse_time
from dyadscope.features.text import to_phrase, to_tokens
from dyadscope.formats.draft import MOST_CHARACTERS, tidy
from dyadscope.methods.dpics import pdi
from dyadscope.methods.dpics.coding import code_units, is_remark
from dyadscope.methods.dpics.goals import Goals
from dyadscope.methods.dpics.responses import find_responses
from dyadscope.methods.dpics.scheme import LABELS, RESPONSES
from dyadscope.methods.dpics.units import cut_line
from dyadscope.methods.emotion import scheme, tags
from dyadscope.store.documents import Document, Scored

EDITED = "edited"

# An edit can change the codes of the few units before it and of the rest of the turn. Those are read with more around.
_BEFORE, _AFTER, _AROUND = 2, 14, 26
_EXCLUSIVE = ({pdi.WARNING, pdi.NO_WARNING}, {pdi.TIME_OUT, pdi.RESUME}, set(pdi.AFTER_WARNING.values()))


def find_labels(document: Document, speaker: str) -> tuple[str, ...]:
    labels = {analysis.DPICS: LABELS, analysis.EMOTION: scheme.LABELS}.get(document.method, {})
    return labels.get(document.conversation.roles[speaker] or Role.OTHER, ())


def _marked(unit: Utterance, mark: str) -> Utterance:
    rivals = next((each for each in _EXCLUSIVE if mark in each), {mark})
    return replace(unit, marks=(*(each for each in unit.marks if each not in rivals), mark))


def _parse_line_number(text: str) -> int | None:
    return int(text) if text.isdecimal() else None


def _read_field(given: object, parse: Callable[[str], int | None], example: str) -> int | None:
    text = str(given or "").strip()
    value = parse(text)
    if value is None and text:
        raise InputError(f'"{text[:20]}" can\'t be read. Write it like {example}.')
    return value


def _is_same_to_model(old: Utterance, new: Utterance) -> bool:
    """Whether an edit leaves the model's other codes as they are, so that a key press need not run it."""
    if not (old.code and new.code) or (old.speaker, old.text) != (new.speaker, new.text):
        return False
    phrase = to_phrase(new.text)
    return is_remark(phrase, old.code) == is_remark(phrase, new.code)


@dataclass(frozen=True)
class Editor:
    """Each public method is an action that the app may ask for. `key` names a unit."""

    document: Document
    who: str
    model: Path | None

    def _find(self, key: float) -> tuple[int, Utterance]:
        if key not in self.document.keys:
            raise InputError("that line is no longer there.")
        place = self.document.keys.index(key)
        return place, self.document.conversation.utterances[place]

    def _recode(self, document: Document, place: int, *, by_model: bool = True) -> Document:
        if document.method == analysis.EMOTION:
            return analysis.code_samples(document)
        if document.method != analysis.DPICS:
            return document
        units = list(document.conversation.utterances)
        start, end = max(place - _BEFORE, 0), place + _AFTER
        low, high = max(place - _AROUND, 0), end + _AROUND
        if by_model:
            near = replace(document.conversation, utterances=analysis.without_model_codes(units[low:high]))
            coded = code_units(near, analysis.load_predictor(self.model)).utterances
            for i in range(start, min(end, len(units))):
                units[i] = replace(units[i], code=coded[i - low].code)
        near = replace(document.conversation, utterances=tuple(units[low:high]))
        units[low:end] = find_responses(near).utterances[: end - low]
        return replace(document, conversation=replace(document.conversation, utterances=tuple(units)))

    def _put(self, place: int, *units: Utterance, replacing: int = 1) -> Document:
        conversation = self.document.conversation
        keys = self.document.keys
        following = keys[place + replacing] if place + replacing < len(keys) else keys[-1] + 1
        new_keys = (keys[place] + (following - keys[place]) * i / len(units) for i in range(len(units)))
        said = (*conversation.utterances[:place], *units, *conversation.utterances[place + replacing :])
        speakers = {speaker.name: speaker for speaker in conversation.speakers}
        kept = tuple(
            speakers.get(name) or Speaker(name, Role.OTHER, "user")
            for name in dict.fromkeys((*speakers, *(unit.speaker for unit in units)))
        )
        changed = replace(
            self.document,
            conversation=replace(conversation, utterances=said, speakers=kept),
            keys=(*keys[:place], *new_keys, *keys[place + replacing :]),
        )
        same = len(units) == replacing == 1 and _is_same_to_model(conversation.utterances[place], units[0])
        return self._recode(changed, place, by_model=not same)

    def code(self, key: float, label: str | None) -> Document:
        """With no label, the model codes it again."""
        place, unit = self._find(key)
        if label is not None and label not in find_labels(self.document, unit.speaker):
            raise InputError(f"{label} is not a code for this speaker.")
        response = unit.response if unit.response and unit.response.label in RESPONSES.get(label or "", ()) else None
        return self._put(place, replace(unit, code=Code(label, self.who) if label else None, response=response))

    def respond(self, key: float, label: str) -> Document:
        """To judge the response is to accept the code."""
        place, unit = self._find(key)
        if pdi.is_warning(unit) and label in pdi.AFTER_WARNING:
            return self._put(place, _marked(unit, pdi.AFTER_WARNING[label]))
        if not unit.code or label not in RESPONSES.get(unit.code.label, ()):
            raise InputError("only a command or an information question has a response.")
        code = Code(unit.code.label, self.who) if unit.code.by_model else unit.code
        return self._put(place, replace(unit, code=code, response=Response(label, by_person=True)))

    def mark(self, key: float, mark: str) -> Document:
        """Turn a warning, or the start or end of a time-out, on or off."""
        place, unit = self._find(key)
        if mark not in (pdi.WARNING, pdi.TIME_OUT, pdi.RESUME):
            raise InputError("that is not a mark.")
        if mark == pdi.WARNING:
            return self._put(place, _marked(unit, pdi.NO_WARNING if pdi.is_warning(unit) else pdi.WARNING))
        if mark in unit.marks:
            return self._put(place, replace(unit, marks=tuple(each for each in unit.marks if each != mark)))
        return self._put(place, _marked(unit, mark))

    def words(self, key: float, text: str) -> Document:
        """No words take the line out."""
        place, unit = self._find(key)
        text = tidy(text)
        if len(text) > MOST_CHARACTERS or not (text or len(self.document.keys) > 1):
            raise InputError(f"a line has up to {MOST_CHARACTERS:,} characters, and the last line can't be removed.")
        if not text:
            return self._put(place)
        return self._put(place, _marked(replace(unit, text=text, words=()), EDITED))

    def speaker(self, key: float, name: str) -> Document:
        place, unit = self._find(key)
        name = tidy(name)[:60]
        roles = self.document.conversation.roles
        if not name:
            raise InputError("give the speaker a name.")
        if roles.get(name) is not roles[unit.speaker]:
            unit = replace(unit, code=None, response=None)
        return self._put(place, _marked(replace(unit, speaker=name), EDITED))

    def about(self, key: float, twin: str) -> Document:
        place, unit = self._find(key)
        if twin not in (*tags.TWINS, tags.BOTH):
            raise InputError("that is not one of the children.")
        return self._put(place, _marked(replace(unit, about=f"{twin}-{unit.about.partition('-')[2]}"), EDITED))

    def split(self, key: float, text: str, at: int) -> Document:
        """Before the first word of `text` that starts at or after character `at`. The first part keeps the code."""
        place, unit = self._find(key)
        if tidy(text) != unit.text:
            unit = replace(unit, text=tidy(text), words=())
        word = len(to_tokens(text[:at]))
        if not 0 < word < len(to_tokens(unit.text)):
            raise InputError("put the cursor between two words to split the line there.")
        first, second = cut_line(_marked(unit, EDITED), [0, word])
        return self._put(place, first, replace(second, code=None, response=None, marks=(EDITED,)))

    def merge(self, key: float) -> Document:
        """With the next line. A person's code is kept unless the two differ."""
        place, unit = self._find(key)
        units = self.document.conversation.utterances
        other = units[place + 1] if place + 1 < len(units) else None
        if other is None or other.speaker != unit.speaker:
            raise InputError("a line can be merged only with the next, by the same speaker.")
        given = {each.code.label: each for each in (other, unit) if each.code and not each.code.by_model}
        kept = next(iter(given.values())) if len(given) == 1 else None
        joined = replace(
            unit,
            text=f"{unit.text} {other.text}",
            end_ms=other.end_ms,
            words=unit.words + other.words,
            marks=unit.marks + other.marks,
            code=kept.code if kept else None,
            response=kept.response if kept else None,
        )
        return self._put(place, _marked(joined, EDITED), replacing=2)

    def roles(self, roles: Mapping[str, str]) -> Document:
        conversation = self.document.conversation
        chosen = to_roles(roles)
        speakers = tuple(
            replace(each, role=chosen.get(each.name.casefold(), each.role), basis="user")
            for each in conversation.speakers
        )
        document = replace(self.document, conversation=replace(conversation, speakers=speakers))
        if document.method and document.conversation.roles == conversation.roles:
            return document
        return analysis.analyse(document, self.model)

    def trust(self) -> Document:
        """The person has checked who says what, so the doubt about the voices no longer holds."""
        return replace(self.document, conversation=replace(self.document.conversation, doubt=""))

    def stretches(self, stretches: list[Mapping[str, Any]]) -> Document:
        conversation = self.document.conversation
        parse, example = (parse_time, "5:00") if analysis.is_timed(conversation) else (_parse_line_number, "12")
        marked = []
        for each in stretches[:50]:
            # The parser takes a bare number for seconds, so minutes come back as thousandths.
            thousandths = _read_field(each.get("minutes"), parse_time, "5")
            scored = Scored(
                situation=str(each["situation"]),
                start=_read_field(each.get("start"), parse, example),
                end=_read_field(each.get("end"), parse, example),
                minutes=thousandths and thousandths / 1000,
            )
            analysis.score_stretch(conversation, scored, Goals())  # It raises if the stretch can't be scored.
            marked.append(scored)
        return replace(self.document, stretches=tuple(marked))


ACTIONS = frozenset(name for name in vars(Editor) if not name.startswith("_"))
