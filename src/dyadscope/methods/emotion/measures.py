"""From a sample's coded sentences to its ratings: those of Caspi et al., and apart from them those of Magana et al."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyadscope.conversation import Code, Utterance
from dyadscope.features.text import to_phrase
from dyadscope.methods.emotion.children import PRONOUNS, find_names, to_stem
from dyadscope.methods.emotion.samples import Sample
from dyadscope.methods.emotion.scheme import CODES, NEGATIVE, POSITIVE, SCALE, WARMTH_CLASSES, Rules

USUAL_WORDS = 600
SCALES = ("warmth", "negativity", "relationship")

_SHORT_WORDS = 250


class Rating(NamedTuple):
    """A value and its 90% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Magana:
    """`first` is the initial statement. The last three are "high", "borderline" or "low"."""

    first: Utterance | None
    initial_statement: str
    relationship: str
    criticism: str
    over_involvement: str
    overall: str


@dataclass(frozen=True)
class Measures:
    warmth: Rating
    negativity: Rating
    warmth_class: str
    counts: Counter[str]
    magana: Magana

    @property
    def positive_comments(self) -> int:
        return sum(self.counts[label] for label in POSITIVE)

    @property
    def negative_comments(self) -> int:
        return sum(self.counts[label] for label in NEGATIVE)


def describe_codes(sample: Sample) -> NDArray[np.float64]:
    """How much there is of each code and each kind of comment, in all and for the length.

    Square roots, since the tenth compliment adds less than the first.
    """
    expected: dict[str, float] = dict.fromkeys(CODES, 0.0)
    for code in (said.code for said in sample.sentences if said.code):
        for label, share in (code.probabilities or {code.label: 1.0}).items():
            expected[label] += share
    counts = np.array([*expected.values(), *(sum(expected[label] for label in kind) for kind in (POSITIVE, NEGATIVE))])
    words = max(sample.words, 1)
    rates = counts * USUAL_WORDS / max(words, _SHORT_WORDS / 2)
    return np.asarray(np.sqrt(np.concatenate([counts * min(1.5 * USUAL_WORDS / words, 1), rates])))


def _to_rating(features: NDArray[np.float64], scale: Mapping[str, Any], words: int) -> Rating:
    value = float(np.clip(features @ scale["weights"] + scale["bias"], *SCALE))
    margin = scale["margin"] * max(_SHORT_WORDS / max(words, 1), 1) ** 0.5
    return Rating(*(round(float(np.clip(each, *SCALE)), 1) for each in (value, value - margin, value + margin)))


def _find_first(sample: Sample) -> Utterance | None:
    """The first thought about the child, which "Oh, where do I start" is not."""
    forms = PRONOUNS["he"] | PRONOUNS["she"]
    for said in sample.sentences:
        words = [to_stem(word) for word in to_phrase(said.text)]
        named = sample.number in find_names(said.text, sample.names) and not {"start", "begin"} & set(words)
        if (said.code and said.code.label != "NEU") or (len(words) > 2 and (named or forms.intersection(words))):
            return said
    return None


def _grade(high: bool, borderline: bool) -> str:
    return "high" if high else "borderline" if borderline else "low"


def _to_tone(positive: bool, negative: bool) -> str:
    return "positive" if positive else "negative" if negative else "neutral"


def _grade_criticism(codes: Sequence[Code], counts: Counter[str], negative: bool, rules: Rules) -> str:
    criticisms = sum(code.label == "CRIT" and (code.confidence or 1) >= 0.5 for code in codes)
    return _grade(
        high=negative or criticisms >= rules.criticisms,
        borderline=counts["DIS"] + counts["CRIT"] >= rules.dissatisfactions,
    )


def _grade_involvement(codes: Sequence[Code], counts: Counter[str], rules: Rules) -> str:
    strong = [code for code in codes if code.label in ("SAC", "TEAR")]
    sure = any(not code.by_model or (code.confidence or 0) >= rules.sure for code in strong)
    signs = (counts["PAST"] > 0) + (counts["DEVO"] > 0) + (counts["POS"] >= rules.praise)
    return _grade(high=sure or signs >= rules.signs, borderline=bool(strong or signs))


def _to_magana(sample: Sample, counts: Counter[str], bond: float, rules: Rules) -> Magana:
    first = _find_first(sample)
    label = first.code.label if first and first.code else ""
    initial = _to_tone(positive=label in (*POSITIVE, "DEVO"), negative=label in ("CRIT", "RELN"))
    relationship = _to_tone(positive=bond > 0.45, negative=bond < -0.45)
    negative = (initial == "negative" and rules.initial) or (relationship == "negative" and rules.relationship)
    codes = [said.code for said in sample.sentences if said.code]
    criticism = _grade_criticism(codes, counts, bool(negative), rules)
    involvement = _grade_involvement(codes, counts, rules)
    borderline = "borderline" in (criticism, involvement)
    high = "high" in (criticism, involvement) or (borderline and bool(rules.borderline))
    return Magana(first, initial, relationship, criticism, involvement, overall=_grade(high, borderline))


def to_class(rating: float, cuts: Sequence[float]) -> int:
    """The number of cuts that a rating reaches, once it is rounded to a whole level."""
    return sum(bool(np.floor(rating + 0.5) >= cut) for cut in cuts)


def measure(sample: Sample, scales: Mapping[str, Any], rules: Rules) -> Measures:
    """`scales` are the model's weights for each of `SCALES`."""
    features = describe_codes(sample)
    counts = Counter(said.code.label for said in sample.sentences if said.code)
    warmth = _to_rating(features, scales["warmth"], sample.words)
    negativity = _to_rating(features, scales["negativity"], sample.words)
    bond = float(features @ scales["relationship"]["weights"] + scales["relationship"]["bias"])
    level = WARMTH_CLASSES[to_class(warmth.value, (rules.moderate, rules.high))]
    return Measures(warmth, negativity, level, counts, _to_magana(sample, counts, bond, rules))
