"""What a recording adds to a unit's words: its pitch, and how surely they were heard."""

from dataclasses import replace

from dyadscope.conversation import Utterance

RISE = 3.0
"""Semitones by which the pitch must rise at the end of a unit to make it a question."""

_STATEMENTS = ("RF", "BD")
_RISE_TRUST = 0.75
_CLEARLY_HEARD = 0.6


def ask_if_rising(unit: Utterance, probabilities: dict[str, float]) -> tuple[Utterance, dict[str, float]]:
    """Rising pitch makes a reflection or a description a question. Pitch can mislead, so the code stays doubtful."""
    rise = unit.words[-1].rise if unit.words else None
    if rise is None or rise < RISE or max(probabilities, key=probabilities.__getitem__) not in _STATEMENTS:
        return unit, probabilities
    asked = {label: share * (1 - _RISE_TRUST) for label, share in probabilities.items()}
    asked["DQ"] += _RISE_TRUST
    # The mark keeps the pitch in any format that the unit is saved in.
    return replace(unit, text=unit.text.rstrip(".!,") + "?"), asked


def weigh_hearing(unit: Utterance, probabilities: dict[str, float]) -> dict[str, float]:
    """If a word may have been misheard, any code may be right. The order of the codes stays the same."""
    heard = min((word.confidence for word in unit.words if word.confidence is not None), default=1.0)
    doubt = max(_CLEARLY_HEARD - heard, 0) * 0.75
    return {label: (1 - doubt) * share + doubt / len(probabilities) for label, share in probabilities.items()}
