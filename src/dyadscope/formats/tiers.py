"""What a tier's name says about it, in ELAN and Praat: whose it is, and whether it holds speech."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from dyadscope.formats.draft import Draft, tidy

Kind = Literal["speech", "words", "speaker", "code", "credit", "other"]

CODE_TIER, CREDIT_TIER = "code@{}", "coder@{}"
NOBODY = "speech"
"""The tier of a transcript that names no speakers."""

_KINDS: dict[Kind, str] = {
    "credit": "coder",
    "code": "code codes cod coding dpics",
    "other": "phone phones phoneme phonemes phon syllable syllables pitch tone tones marker markers note notes "
    "comment comments gesture gestures gaze action actions activity event events translation gloss pos "
    "section task situation noise silence silences",
    "speaker": "speakers",
    "words": "word words",
    "speech": "speech utterance utterances utt phrase phrases sentence sentences transcript transcription text "
    "tx orthography ort default",
}
_KIND_OF = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


class TierName(NamedTuple):
    speaker: str
    kind: Kind


def parse_tier_name(name: str) -> TierName:
    """ "code@MOT", "Mom - words" and "Ana (Utterance)" each give a speaker and a kind."""
    name = tidy(name)
    if name.lower() == "speaker":
        return TierName("", "speaker")
    before, at, after = name.partition("@")
    if at:
        return TierName(after, _KIND_OF.get(before.lower(), "speech"))
    found = {_KIND_OF.get(word.lower()) for word in _WORD.findall(name)}
    if not any(found):
        return TierName(name, "speech")
    rest = _WORD.sub(lambda word: "" if word.group().lower() in _KIND_OF else word.group(), name)
    return TierName(tidy(rest.replace("()", "")).strip(" -_.:\"'"), next(kind for kind in _KINDS if kind in found))


def to_tier_name(speaker: str) -> str:
    """A name for a speaker's tier that reads back as their speech, even if they are called "Notes"."""
    if parse_tier_name(speaker) != TierName(speaker, "speech"):
        return f"{NOBODY}@{speaker}"
    return speaker or NOBODY


def check_chosen(names: Iterable[str], draft: Draft) -> None:
    names = list(names)
    if missing := [name for name in draft.source.options.tiers if name not in names]:
        raise draft.source.error(f'there is no tier "{missing[0]}". The tiers are: {tidy(", ".join(names))}.')


def report_skipped(name: str, count: int, draft: Draft) -> None:
    if count:
        draft.notice(f'Skipped the tier "{name}" ({count} labels) as not speech; --tier chooses the tiers to read')
