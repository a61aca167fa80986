"""The voice features of speech samples. Each recording is decoded once, for every kind that is not kept already."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dyadscope.api.corpus import list_some
from dyadscope.api.plan import Plan
from dyadscope.conversation import InputError
from dyadscope.features import smile
from dyadscope.features.cache import Cache
from dyadscope.features.prosody import describe_prosody
from dyadscope.features.voice_vectors import VoiceEncoder
from dyadscope.learning.search import on_processes
from dyadscope.methods.emotion.samples import Sample
from dyadscope.models.catalogue import DEFAULT_WHISPER
from dyadscope.models.extras import require
from dyadscope.models.runtime import THREADS
from dyadscope.speech.audio import Span, decode
from dyadscope.speech.progress import Workers, quiet
from dyadscope.speech.spectrum import Floats, Samples

OURS = ("prosody", "whisper")

Describe = Callable[[Sequence[Samples]], Floats]


class _Job(NamedTuple):
    path: Path
    spans: list[list[Span]]
    kinds: dict[str, Describe]
    cache: Cache
    settings: str


def _describe(job: _Job) -> list[dict[str, Floats]]:
    with job.path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    recording = None
    described = []
    for spans in job.spans:
        found = {}
        for kind, describe in job.kinds.items():
            key = [digest, spans, job.settings if kind.startswith(smile.BY_CONFIG) else ""]
            if (kept := job.cache.find(kind, key)) is None:
                recording = recording or decode(job.path, quiet)
                kept = job.cache.keep(kind, key, {"values": describe([recording.cut(span) for span in spans])})
            found[kind] = kept["values"]
        described.append(found)
    return described


def check_kind(kind: str, plan: Plan) -> None:
    if smile.is_smile(kind):
        require("opensmile", "openSMILE")
    if kind.startswith(smile.BY_CONFIG) and not (plan.smile_config and Path(plan.smile_config).is_file()):
        raise InputError("openSMILE's Python package has no AVEC13. Give the path of its config with --smile-config.")


def describe_voices(samples: Sequence[Sample], kinds: Sequence[str], plan: Plan) -> dict[str, Floats]:
    """For each kind, a row per sample."""
    if lacking := [each.conversation.name for each in samples if not (each.recording and each.spans)]:
        raise InputError(
            f"voice features need a recording with times, and these have none: {list_some([*dict.fromkeys(lacking)])}. "
            "Put each recording beside its transcript, under the same name."
        )
    members = defaultdict(list)
    found: list[dict[str, Floats]] = [{} for _ in samples]
    for i, sample in enumerate(samples):
        members[Path(sample.recording or "")].append(i)
    config = str(Path(plan.smile_config).resolve()) if plan.smile_config else None
    theirs: dict[str, Describe] = {
        kind: partial(smile.describe_with_smile, name=kind, config=config) for kind in kinds if smile.is_smile(kind)
    }
    ours: dict[str, Describe] = {"prosody": describe_prosody} if "prosody" in kinds else {}
    if "whisper" in kinds:
        ours["whisper"] = VoiceEncoder(plan.sources.library.get_whisper(DEFAULT_WHISPER)).encode
    settings = Path(config).read_text(errors="replace") if config else ""
    outcomes: Iterable[list[dict[str, Floats]]]
    for chosen in filter(None, (ours, theirs)):
        jobs = [
            _Job(path, [samples[i].spans for i in own], chosen, plan.sources.cache, settings)
            for path, own in members.items()
        ]
        if chosen is ours:
            outcomes = Workers(THREADS, plan.progress).map("Measuring the voices", _describe, jobs)
        else:  # openSMILE calls back into Python for each frame, so it needs processes.
            outcomes = (plan.mapper or on_processes)(_describe, jobs)
        for done, (own, outcome) in enumerate(zip(members.values(), outcomes, strict=True), 1):
            if chosen is theirs:
                plan.progress("Running openSMILE", done, len(jobs))
            for i, each in zip(own, outcome, strict=True):
                found[i] |= each
    return {kind: np.stack([each[kind] for each in found]) for kind in kinds}
