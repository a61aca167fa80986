"""What every reader does once it has found the utterances: one name per speaker, and a list of what was skipped."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise

from dyadscope.conversation import Conversation, Notice, Role, Speaker, Utterance
from dyadscope.conversation.labels import fold, role_from_label
from dyadscope.formats.source import Source

MOST_CHARACTERS = 200_000
MOST_SPEAKERS = 500

_ASIDE = re.compile(r"(.+?),? ?(\(.+\)|\[.+\])")
_INVISIBLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u00ad\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff\ud800-\udfff]"
)


def tidy(text: str) -> str:
    """One line with single spaces, composed accents, and no character that a terminal or an XML file would act on."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    return text if text.isprintable() else " ".join(_INVISIBLE.sub("", text).split())


class Draft:
    """One conversation, as it is being read."""

    def __init__(self, source: Source, name: str | None = None) -> None:
        self.source = source
        self.name = name or source.name
        self.utterances: list[Utterance] = []
        self.roles: dict[str, Role] = {}
        self._notices: dict[str, list[int]] = defaultdict(list)

    def notice(self, text: str, line: int | None = None) -> None:
        self._notices[tidy(text)].extend([line] if line else [])

    def add(self, utterance: Utterance) -> None:
        """Add an utterance whose speaker and text are tidy, or report it as empty."""
        if len(utterance.text) > MOST_CHARACTERS:
            problem = f"one turn is longer than {MOST_CHARACTERS:,} characters. Put each turn on a line of its own."
            raise self.source.error(problem, utterance.line)
        if utterance.start_ms is not None and utterance.end_ms is not None and utterance.end_ms < utterance.start_ms:
            raise self.source.error("this ends before it starts. Correct its times.", utterance.line)
        if utterance.text:
            self.utterances.append(utterance)
        else:
            self.notice("Skipped for having no words", utterance.line)

    def _fill_speakers(self) -> None:
        """Some files name a speaker only when it changes. Where names repeat, a blank is truly unknown.

        Such lines keep the speaker "", with the role `other`. A reader that knows this sets that role itself.
        """
        names = [said.speaker.casefold() for said in self.utterances]
        if all(names) or not any(names):
            self.roles.pop("", None)
            return
        repeats = sum(bool(one) and one == two for one, two in pairwise(names))
        carries_on = repeats < names.count("") and "" not in self.roles
        last = ""
        self.roles[""] = Role.OTHER
        for i, said in enumerate(self.utterances):
            if said.speaker:
                last = said.speaker if carries_on else ""
            elif last:
                self.utterances[i] = replace(said, speaker=last)
                self.notice("No speaker is named, so given to the speaker above", said.line)
            else:
                self.notice("No speaker is named, so kept but not coded", said.line)

    def _move_asides(self) -> None:
        """In "Mom (smiling): Hi", the speaker is Mom. In "Ana (mom)" and "Mom (Ana)", the bracket says who."""
        names = {said.speaker for said in self.utterances}
        moved = {}
        for name in names - self.roles.keys():
            if match := _ASIDE.fullmatch(name):
                who, aside = match[1], match[2][1:-1]
                says_who = " " not in aside and role_from_label(aside) and not role_from_label(who)
                if not says_who and (who in names or aside[:1].islower()):
                    moved[name] = who, match[2]
        if not moved:
            return
        for i, said in enumerate(self.utterances):
            if said.speaker in moved:
                who, aside = moved[said.speaker]
                self.utterances[i] = replace(said, speaker=who, text=f"{aside} {said.text}")

    def _merge_spellings(self) -> dict[str, str]:
        """Mom, MOM and mom are one person, under the commonest spelling."""
        counts = Counter(said.speaker for said in self.utterances)
        best: dict[str, str] = {}
        for name in sorted(counts, key=lambda name: (-counts[name], not name.istitle())):
            best.setdefault(fold(name), name)
        spelling = {name: best[fold(name)] for name in counts}
        self.utterances = [
            said if spelling[said.speaker] == said.speaker else replace(said, speaker=spelling[said.speaker])
            for said in self.utterances
        ]
        return spelling

    def finish(self) -> Conversation:
        self._move_asides()
        self._fill_speakers()
        spelling = self._merge_spellings()
        roles = {spelling[name]: role for name, role in self.roles.items() if name in spelling}
        names = dict.fromkeys(spelling.values())
        if len(names) > MOST_SPEAKERS:
            raise self.source.error(
                f"it names over {MOST_SPEAKERS} speakers. Check which column or label is the speaker."
            )
        return Conversation(
            name=self.name,
            speakers=tuple(Speaker(name, roles.get(name), "file" if name in roles else None) for name in names),
            utterances=tuple(self.utterances),
            source=self.source.path,
            notices=tuple(Notice(text, tuple(lines)) for text, lines in self._notices.items()),
            digest=self.source.digest,
        )
