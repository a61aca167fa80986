"""The manual's composite scores. Touch, tone and compliance are not in a transcript, and are never guessed."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from dyadscope.methods.dpics.observation import Situation
from dyadscope.methods.dpics.scheme import COMMANDS, NONE, QUESTIONS

OPEN = "open"
"""The key for responses that only a person can judge."""


@dataclass(frozen=True)
class Composite:
    """A count or a share from 0 to 1. With no `value`, `note` says what is missing."""

    name: str
    description: str
    kind: Literal["count", "share"]
    value: float | None
    note: str = ""


def to_composites(
    parent: Counter[str],
    child: Counter[str],
    obeyed: Counter[str],
    answered: Counter[str],
    situation: Situation,
) -> tuple[Composite, ...]:
    def total(*labels: str) -> int:
        return sum(parent[label] for label in labels)

    def count(name: str, description: str, value: int, note: str = "") -> Composite:
        return Composite(name, description, "count", value, note)

    def share(name: str, description: str, part: int, whole: int, missing: str = "") -> Composite:
        missing = missing or ("" if whole else "nothing to divide by")
        return Composite(name, description, "share", None if missing else part / whole, missing)

    said = parent.total() - parent[NONE]
    commands = total(*COMMANDS)
    praise = total("LP", "UP")
    skills = total("BD", "RF", "LP")
    avoid = total(*QUESTIONS, "NTA")
    merged = "needs DC and IC apart" if parent["CMD"] else ""
    unjudged = f"{obeyed[OPEN]} still to judge" if obeyed[OPEN] else ""
    unanswered = f"{answered[OPEN]} still to judge" if answered[OPEN] else ""
    chances = obeyed["CO"] + obeyed["NC"]
    following = [share("positive_following", "Positive following", skills + parent["UP"], said)]
    leading = [
        share("positive_leading", "Positive leading", skills + total("UP", "DC"), said, merged),
        share("alpha_compliance", "Alpha compliance", obeyed["CO"], commands - obeyed["NOC"], unjudged),
        share("beta_compliance", "Beta compliance", obeyed["CO"], commands, unjudged),
    ]
    return (
        count("do_skills", "Do skills (BD + RF + LP)", skills),
        count("dont_skills", "Don't skills (QU + CMD + NTA)", avoid + commands),
        count("total_commands", "Total commands", commands),
        share("direct_ratio", "Commands that are direct", parent["DC"], commands, merged),
        count("total_praise", "Total praise", praise),
        share("praise_share", "Talk that is praise", praise, said),
        share("negative_talk_share", "Talk that is negative", parent["NTA"], said),
        *(following if situation is Situation.CLP else leading),
        share("negative_leading", "Negative leading", avoid + parent["IC"], said, merged),
        count("parent_prosocial", "Parent prosocial", skills + parent["UP"], "words only"),
        count("parent_inappropriate", "Parent inappropriate", avoid, "words only"),
        count("child_inappropriate", "Child inappropriate", child["NTA"], "words only"),
        share("opportunity", "Commands with opportunity", chances, chances + obeyed["NOC"], unjudged),
        share("answered", "Questions answered", answered["AN"], answered["AN"] + answered["NA"], unanswered),
    )
