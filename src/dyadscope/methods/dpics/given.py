"""Checks the codes that came with a file, so that a mistyped one is never left out of a count."""

import re
from collections.abc import Iterable
from dataclasses import replace

from rapidfuzz.distance import OSA

from dyadscope.conversation import Code, Conversation, InputError, Notice, Response, Role, Utterance
from dyadscope.features.text import to_tokens
from dyadscope.methods.dpics.scheme import CHILD_CODES, LABELS, MERGED_CODES, NONE, PARENT_CODES, RESPONSES


def _key(label: str) -> str:
    return "".join(filter(str.isalnum, label.upper().replace("LABELLED", "LABELED").replace("IOUR", "IOR")))


def _spellings(role: Role, names: dict[str, str]) -> dict[str, str]:
    written = {_key(name) + ending: code for code, name in names.items() for ending in ("", "S")}
    return (
        {label: label for label in (*LABELS[role], *names)}
        | written
        | {"Q": "QU", "CRITICISM": "NTA", "CRITICISMS": "NTA"}
    )


_KNOWN = {
    Role.PARENT: _spellings(Role.PARENT, PARENT_CODES | MERGED_CODES),
    Role.CHILD: _spellings(Role.CHILD, CHILD_CODES),
}


def _check_response(unit: Utterance, conversation: Conversation) -> Utterance:
    if not unit.response or not unit.response.by_person:
        return unit
    label = _key(unit.response.label or "")
    if label not in RESPONSES.get(unit.code.label if unit.code else "", ()):
        raise InputError(
            f'the response "{unit.response.label}" doesn\'t fit this row. '
            "A row coded DC or IC takes CO, NC or NOC, and a row coded IQ takes AN, NA or NOA.",
            file=conversation.source,
            line=unit.line,
        )
    # A person who judged the response has accepted the code.
    assert unit.code is not None
    code = Code(unit.code.label) if unit.code.by_model else unit.code
    return replace(unit, code=code, response=replace(unit.response, label=label))


def _split_response(unit: Utterance) -> Utterance:
    """Coders often write a code and its response in one cell: "DC/CO"."""
    match = unit.code and re.fullmatch(r"\W*(DC|IC|CMD|IQ)\W+(CO|NC|NOC|AN|NA|NOA)\W*", unit.code.label, re.I)
    if not (match and unit.code):
        return unit
    return replace(unit, code=replace(unit.code, label=match[1]), response=Response(match[2], by_person=True))


def _to_labels(given: str, role: Role) -> list[str | None]:
    """The DPICS codes in a cell, which may hold one for each unit of its line. None is any other word."""
    whole = _KNOWN[role].get(_key(given))
    return [whole] if whole else [_KNOWN[role].get(_key(part)) for part in re.split(r"[\s,;/+]+", given) if part]


def to_parent_code(name: str) -> str | None:
    """The code that a column or cell of a tally sheet names."""
    return _KNOWN[Role.PARENT].get(_key(name))


def has_dpics_codes(conversations: Iterable[Conversation]) -> bool:
    """Whether the codes are DPICS codes, but for slips. Another scheme may share a few, such as "question"."""
    known = []
    for conversation in conversations:
        roles = conversation.roles
        for unit in map(_split_response, conversation.utterances):
            if unit.code and not unit.code.by_model:
                role = roles[unit.speaker]
                known.append(all(_to_labels(unit.code.label, role)) if role in _KNOWN else unit.code.label == NONE)
    return sum(known) >= 0.9 * len(known) - 1 and 2 * sum(known) >= len(known)


def check_given(conversation: Conversation) -> Conversation:
    """Spell given codes the standard way. If most are not DPICS codes, they are another scheme's, and set aside."""
    roles = conversation.roles
    units = [_split_response(unit) for unit in conversation.utterances]
    given = {
        i: (role, unit.code, _to_labels(unit.code.label, role))
        for i, unit in enumerate(units)
        if unit.code and (role := roles[unit.speaker]) in _KNOWN
    }
    # A near miss, such as LPP, is a slip. Other words are from another scheme if they are the rule.
    odd = [code.label for _, code, labels in given.values() if not all(labels)]
    slips = [label for label in odd if any(OSA.distance(_key(label), known) < 2 for known in PARENT_CODES)]
    other_scheme = 2 * len(odd) > len(given) and len(odd) > len(slips)
    from_table = any(code.confidence is not None for _, code, _ in given.values())
    set_aside = []
    for i, (role, code, labels) in given.items():
        unit = units[i]
        known = [label for label in labels if label]
        if other_scheme and not (labels and all(labels)):
            set_aside.append(unit.line or 0)
        elif len(known) > max(len(to_tokens(unit.text)), 1):
            problem = f'"{code.label}" is more codes than the line has words. Give one code for each unit.'
            raise InputError(problem, file=conversation.source, line=unit.line)
        elif code.by_model and not all(labels) and any(_key(code.label) in each for each in _KNOWN.values()):
            known = []  # The speaker had another role when the model gave this.
        elif not known or not all(labels):
            raise InputError(
                f'"{code.label}" is not a DPICS code for a {role}. Use one of {", ".join(LABELS[role])}, '
                "or leave it blank for the model to code.",
                file=conversation.source,
                line=unit.line,
            )
        # Outside our own table, a model's codes sit on lines that have yet to be cut.
        keep = known and not (code.by_model and not from_table)
        units[i] = replace(unit, code=replace(code, label=" ".join(known)) if keep else None)
    notices = conversation.notices
    if set_aside:
        notices += (Notice("Codes that are not DPICS codes were not counted", tuple(set_aside)),)
    checked = tuple(_check_response(unit, conversation) for unit in units)
    return replace(conversation, utterances=checked, notices=notices)
