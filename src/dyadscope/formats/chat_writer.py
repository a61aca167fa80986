"""Writes CHAT: a new file, or a copy of a CHAT input with codes added."""

import re
from collections.abc import Sequence
from itertools import count

from dyadscope.conversation import Code, Conversation, Role
from dyadscope.formats.chat import CREDIT_TIER, NAME_COMMENT, Tier, from_cod, to_blocks
from dyadscope.formats.chat_words import to_main_lines
from dyadscope.formats.credit import codes_by_line, credited_labels, to_credit, to_labels
from dyadscope.formats.source import Source
from dyadscope.formats.spans import to_spans

_PARTICIPANTS = {
    Role.PARENT: ("PAR", "Caretaker"),
    Role.CHILD: ("CHI", "Target_Child"),
    Role.THERAPIST: ("THR", "Therapist"),
    Role.INTERVIEWER: ("INV", "Investigator"),
    Role.CLIENT: ("CLI", "Participant"),
    Role.OTHER: ("OTH", "Other"),
    None: ("SPK", "Unidentified"),
}


def _to_cod(codes: Sequence[Code]) -> str:
    return " ".join(f"${label}" for label in to_labels(codes).split())


def _code_lines(codes: Sequence[Code], others: str = "") -> list[str]:
    return [f"%cod:\t{_to_cod(codes)}", f"{CREDIT_TIER}:\t{to_credit(codes, others)}"]


def to_chat(conversation: Conversation) -> str:
    ids: dict[str, str] = {}
    for speaker in conversation.speakers:
        stem = speaker.name if re.fullmatch(r"[A-Z]{3}", speaker.name) else _PARTICIPANTS[speaker.role][0]
        candidates = (f"{stem}{n}" if n > 1 else stem for n in count(1))
        ids[speaker.name] = next(id_ for id_ in candidates if id_ not in ids.values())
    people = [(ids[speaker.name], _PARTICIPANTS[speaker.role][1]) for speaker in conversation.speakers]
    lines = ["@UTF8", "@Begin", "@Languages:\teng", "@Participants:\t" + ", ".join(map(" ".join, people))]
    lines += [f"@ID:\teng|dyadscope|{id_}|||||{role}|||" for id_, role in people]
    ends = {}
    if any(said.start_ms is not None for said in conversation.utterances):
        ends = {id(said): end for _, end, said in to_spans(conversation, "CHAT")}
        lines.append("@Media:\t{}, audio".format(re.sub(r"[^\w-]", "_", conversation.name)))
    lines += [NAME_COMMENT.format(id_, name) for name, id_ in ids.items() if id_ != name]
    for said in conversation.utterances:
        sentences = to_main_lines(said.text)
        for i, sentence in enumerate(sentences):
            bullet = ""
            if said.start_ms is not None:
                start, length = said.start_ms, max(ends[id(said)] - said.start_ms, len(sentences))
                bullet = "\x15{}_{}\x15".format(*(start + length * edge // len(sentences) for edge in (i, i + 1)))
            lines.append(f"*{ids[said.speaker]}:\t{sentence} {bullet}".rstrip(" "))
            if said.code:  # The unit counts once, on its first line.
                lines += _code_lines([Code("NONE", said.code.coder) if i else said.code])
    return "\n".join([*lines, "@End", ""])


def _recode(block: list[Tier], codes: Sequence[Code], lines: list[str]) -> None:
    """Put a model's codes under one main line, in place of an earlier model's and after any others."""
    cod = next((tier for tier in reversed(block) if tier.name == "%cod"), None)
    credit = next((tier for tier in block if tier.name == CREDIT_TIER), None)
    credited = credited_labels(credit.value if credit else "")
    present = [label for tier in block if tier.name == "%cod" for label in from_cod(tier.value)]
    new_cod, new_credit = _code_lines(codes, " ".join(present[: -len(credited) or None]))
    if cod:
        earlier = " ".join(f"${label}" for label in credited)
        kept = lines[cod.stop - 1].rstrip(" ").removesuffix(earlier).rstrip(" ")
        space = "" if kept.endswith("\t") else " "
        lines[cod.stop - 1] = kept + space + _to_cod(codes)
    else:
        lines[block[-1].stop - 1] += f"\n{new_cod}"
    if credit:
        lines[credit.start] = "\n".join([new_credit, *lines[credit.start].split("\n")[1:]])
    else:
        lines[block[-1].stop - 1] += f"\n{new_credit}"


def copy_chat(conversation: Conversation, source: Source) -> str:
    """Every line of the input, with `%cod` for each line that a model coded. A person's codes are already there."""
    lines, codes = source.text.split("\n"), codes_by_line(conversation)
    for block in to_blocks(source, lines):
        if (own := codes.get(block[0].start + 1)) and own[0].by_model:
            _recode(block, own, lines)
    return "\n".join(lines).replace("\n", "\r\n" if b"\r\n" in source.data else "\n")
