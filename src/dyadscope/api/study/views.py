"""A conversation as the app shows it: its units, and cards of results beside them. All is plain data."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dyadscope.api.study import analysis
from dyadscope.api.study.exporting import to_findings
from dyadscope.conversation import Conversation, InputError, Role, Utterance
from dyadscope.conversation.clock import to_clock
from dyadscope.methods.dpics import pdi
from dyadscope.methods.dpics.scheme import CHILD_CODES, NONE, PARENT_CODES, RESPONSES, is_doubtful
from dyadscope.methods.dpics.sheet import Sheet
from dyadscope.methods.emotion import scheme
from dyadscope.report import emotion, rules, wording
from dyadscope.store.documents import Document

Json = dict[str, Any]

_KEYS = "1234567890-="
_PARTS = {"QU": ("IQ", "DQ"), "CMD": ("DC", "IC")}
_HEADLINES = {
    "met": "Goals met",
    "not met": "Goals not met",
    "uncertain": "Too close to call",
    "not scored": "Goals not scored",
}
_IN_APP = (
    (r"Correct the transcript \(--out.*", "Check who says each line, and then confirm the voices."),
    (
        r"(?:If it is five|Choose five|If the rest|Add --start|Leave that option).*",
        "Mark five minutes under Stretches.",
    ),
    (r"(?:Name one with|Use) --speaker.*", "Set the roles under Who is who."),
    (r"Name each with --child.*", "Write both names under Details, as Child: Ada, Bella."),
    (r"--end must come after --start", "the end must come after the start"),
    (r"--(?=[a-z])", ""),
)


def for_app(message: str) -> str:
    """A message that names an option of the command names the app's control instead."""
    for pattern, instead in _IN_APP:
        message = re.sub(pattern, instead, message)
    return message[:1].upper() + message[1:]


def to_schemes(method: str) -> Json:
    """By role, each code with its key and its rule."""
    names = {NONE: "Not coded"}
    known = {
        analysis.DPICS: {
            Role.PARENT: (rules.PARENT, names | PARENT_CODES),
            Role.CHILD: (rules.CHILD, names | CHILD_CODES),
        },
        analysis.EMOTION: {Role.PARENT: (rules.SAMPLE, scheme.CODES)},
    }
    return {
        role: [
            {"code": code, "name": own[code], "rule": rule, "key": "-" if code == NONE else key}
            for key, (code, rule) in zip(_KEYS, table.items(), strict=False)
        ]
        for role, (table, own) in known.get(method, {}).items()
    }


def to_words(key: float, said: Utterance) -> Json:
    """All that a blind coder may see of a unit."""
    return {
        "key": key,
        "speaker": said.speaker,
        "text": said.text,
        "start": said.start_ms,
        "end": said.end_ms,
        "line": said.line,
        "about": said.about.partition("-")[0],
    }


def to_unit(key: float, said: Utterance, role: Role | None, method: str) -> Json:
    unit = to_words(key, said)
    code = said.code
    response = said.response
    if code:
        unit |= {
            "code": code.label,
            "confidence": code.confidence,
            "runnerUp": code.runner_up,
            "doubtful": is_doubtful(code),
        }
        if not code.by_model:
            unit["person"] = code.coder
    if method != analysis.DPICS:
        return unit
    unit["marks"] = [mark for mark in said.marks if mark in (pdi.TIME_OUT, pdi.RESUME)]
    if role is Role.PARENT and pdi.is_warning(said):
        answer = next((label for label, mark in pdi.AFTER_WARNING.items() if mark in said.marks), None)
        return unit | {"marks": [pdi.WARNING, *unit["marks"]], "asks": list(pdi.AFTER_WARNING), "response": answer}
    if code and response:
        unit |= {"asks": RESPONSES.get(code.label, ()), "response": response.label, "why": response.reason}
    return unit


def to_speakers(conversation: Conversation) -> list[Json]:
    samples: dict[str, str] = {}
    for said in conversation.utterances[:400]:
        samples[said.speaker] = max(samples.get(said.speaker, ""), said.text[:90], key=lambda text: min(len(text), 30))
    return [
        {
            "name": each.name,
            "role": each.role,
            "guessed": each.basis in ("talk", None),
            "sample": samples.get(each.name, ""),
        }
        for each in conversation.speakers
    ]


def _to_table(title: str, header: Sequence[str], rows: Any, *, folded: bool = False) -> Json:
    """A row may end in the keys of the units that it is about."""
    return {"title": title, "header": header, "rows": list(rows), "folded": folded}


def _to_cdi_goals(sheet: Sheet, keys: Mapping[int, float]) -> Json:
    verdict = sheet.verdict
    criteria = [wording.describe_criterion(each) for each in verdict.criteria]
    return {
        "status": verdict.status,
        "text": for_app(wording.describe_verdict(sheet)[1]),
        "check": [keys[id(unit)] for unit in verdict.to_check],
        "tables": [_to_table("", ("CDI goal", "Count", "Needs", "Reached"), criteria)] if criteria else [],
    }


def _to_pdi_goals(found: pdi.Pdi, keys: Mapping[int, float]) -> Json:
    size = len(found.chains)
    rows = [
        ("Commands", str(size), f"at least {pdi.LEAST_COMMANDS}"),
        ("Effective", f"{found.effective} of {size}", f"{pdi.LEAST_SHARE:.0%}"),
        ("Followed through", f"{found.followed} of {found.effective}", f"{pdi.LEAST_SHARE:.0%}"),
    ]
    outcomes = {True: "correct", False: "not correct", None: "to judge"}
    chains = (
        (
            chain.command.text,
            " → ".join(chain.steps),
            outcomes[chain.followed] if chain.effective is not False else "not effective",
            [keys[id(chain.open or chain.command)]],
        )
        for chain in found.chains
    )
    tables = [
        _to_table("", ("PDI goal", "Count", "Needs"), rows),
        _to_table("Each command's chain", ("Command", "Chain", "Outcome"), chains, folded=True),
    ]
    text = found.reason
    if waiting := sum(chain.open is not None for chain in found.chains):
        text += f" {waiting} command(s) or warning(s) wait for you to say whether the child obeyed."
    return {
        "status": found.status,
        "text": text.strip(),
        "check": [keys[id(unit)] for unit in found.to_check],
        "tables": tables,
    }


def _to_count_table(sheet: Sheet) -> Json:
    """QU and CMD are shown only where they hold more than their parts, and rates only where the time is known."""
    columns = 2 if sheet.observation.minutes is None else 3
    sums = {whole: sum(sheet.counts[part] for part in parts) for whole, parts in _PARTS.items()}
    rows = [
        (f"{row.name} ({row.label})", str(row.total), row.rate)[:columns]
        for row in wording.to_parent_rows(sheet, 10)
        if row.label not in sums or row.total != sums[row.label]
    ]
    return _to_table("", ("Code", "Count", "Per 5 min")[:columns], rows)


def _to_sheet_card(sheet: Sheet, keys: Mapping[int, float]) -> Json:
    card = _to_cdi_goals(sheet, keys) if sheet.pdi is None else _to_pdi_goals(sheet.pdi, keys)
    rest = [(f"Child: {row.name.lower()}", str(row.total)) for row in wording.to_child_rows(sheet)]
    rest += [(each.description, wording.describe_composite(each)) for each in sheet.composites]
    card["tables"] += [
        _to_count_table(sheet),
        _to_table("Child and composites", ("Measure", "Value"), rest, folded=True),
    ]
    return card | {
        "title": sheet.caregiver,
        "note": wording.describe_observation(sheet),
        "headline": _HEADLINES[card["status"]],
    }


def _to_emotion_card(finding: emotion.Finding, keys: Mapping[int, float]) -> Json:
    coded = [(said.code.label, keys[id(said)]) for said in finding.sample.sentences if said.code]
    evidence = []
    for title, labels in emotion.EVIDENCE.items():
        if own := [key for label, key in coded if label in labels]:
            evidence.append((title.partition(",")[0], str(len(own)), own))
    return {
        "title": finding.sample.child or "The child",
        "note": f"{scheme.LIMITS}. Brackets are 90% intervals.",
        "tables": [
            _to_table("", ("Measure", "Value"), emotion.to_column(finding).items()),
            _to_table("", ("Evidence", "Sentences"), evidence),
        ],
    }


def _to_personae_card(findings: Mapping[str, Any]) -> Json:
    rows = []
    for each in findings.get("characters", ()):
        if each["words"]:
            persona = f"{each['persona']}: {each['persona_words']}" if each["persona"] else "too few words"
            rows.append((f"{each['speaker']}'s {each['character']}", each["words"], persona, each["units"]))
    note = " ".join(findings.get("notes", ["They are being learned from the study's therapy conversations."]))
    return {
        "title": "Characters in the stories",
        "note": note.replace("_", " "),
        "tables": [_to_table("", ("Character", "Said here", "Persona"), rows)] if rows else [],
    }


def to_cards(document: Document, sheets: Sequence[Sheet | InputError], findings: Mapping[str, Any]) -> Iterator[Json]:
    keys = dict(zip(map(id, document.conversation.utterances), document.keys, strict=True))
    for sheet in sheets:
        if isinstance(sheet, Sheet):
            yield _to_sheet_card(sheet, keys)
        else:
            yield {"title": "A stretch can't be scored", "note": for_app(sheet.problem), "tables": []}
    if document.method == analysis.EMOTION:
        yield from (_to_emotion_card(finding, keys) for finding in to_findings(document))
    elif document.method == analysis.PERSONAE:
        yield _to_personae_card(findings)


def to_stretch_rows(document: Document) -> list[Json]:
    show = to_clock if analysis.is_timed(document.conversation) else str
    return [
        {
            "situation": each.situation.lower(),
            "minutes": each.minutes,
            "start": "" if each.start is None else show(each.start),
            "end": "" if each.end is None else show(each.end),
        }
        for each in analysis.to_stretches(document)
    ]
