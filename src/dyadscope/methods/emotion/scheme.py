"""The codes of a speech sample's sentences, and the rules that a user may set."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path

from dyadscope.conversation import InputError, Role

DEFAULT_MODEL = Path(__file__).parent / "model"

CODES = {
    "POS": "Praise",
    "LOVE": "Affection or enjoyment",
    "RELP": "Getting on well",
    "CRIT": "Criticism",
    "DIS": "Dissatisfaction",
    "RELN": "Getting on badly",
    "CARE": "Sympathy or worry",
    "SAC": "Self-sacrifice or overprotection",
    "DEVO": "Devotion",
    "TEAR": "Breaking down",
    "PAST": "Excess detail of the past",
    "NEU": "No comment on the child",
}
LABELS = {Role.PARENT: tuple(CODES), Role.INTERVIEWER: ()}
POSITIVE = ("POS", "LOVE", "RELP")
NEGATIVE = ("CRIT", "DIS", "RELN")
INVOLVED = ("SAC", "DEVO", "TEAR", "PAST")
NEUTRAL = ("CARE", "NEU")

SCALE = (0, 5)
WARMTH_CLASSES = ("low", "moderate", "high")
LIMITS = "Rated from words only, by a model that has seen no real ratings"


@dataclass(frozen=True)
class Rules:
    """Those of Magana et al. (1986) are from memory, not from their manual. See docs/emotion.md."""

    moderate: float = 4
    high: float = 5
    words: float = 30
    both: float = 0
    criticisms: float = 1
    dissatisfactions: float = 1
    initial: float = 1
    relationship: float = 1
    praise: float = 5
    signs: float = 2
    sure: float = 0.7
    borderline: float = 0

    def find_problem(self, words: int) -> str:
        if words < max(self.words, 1):
            return f"too short to rate: {words} words, and {self.words:g} are needed"
        return ""

    @classmethod
    def from_mapping(cls, given: Mapping[str, float | str]) -> "Rules":
        names = [each.name for each in fields(cls)]
        values = {}
        for name, value in given.items():
            if name.lower() not in names:
                raise InputError(f'"{name}" is not a rule. Use one of: {", ".join(names)}.')
            text = str(value).lower().replace(",", ".")
            text = {"yes": "1", "true": "1", "no": "0", "false": "0"}.get(text, text)
            if not text.replace(".", "", 1).isdecimal():
                raise InputError(f'the rule {name} is "{value}". Give a number, or yes or no.')
            values[name.lower()] = float(text)
        rules = cls(**values)
        if not 0 < rules.moderate < rules.high <= SCALE[1]:
            raise InputError("the rules moderate and high are the warmth at which each class starts, such as 4 and 5.")
        return rules
