"""`compare`: features and learners side by side. A paper is a preset."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from os import PathLike
from typing import Any

from dyadscope.api.batch import AnyPath, Input
from dyadscope.api.coder_comparison import compare_coders
from dyadscope.api.corpus import Reader
from dyadscope.api.hearing import Speech
from dyadscope.api.plan import Plan
from dyadscope.api.targets import PRESETS
from dyadscope.api.workers.place import Place
from dyadscope.conversation import InputError
from dyadscope.report.document import Report
from dyadscope.speech.progress import Progress, quiet


def compare(
    *files: Input,
    preset: str | None = None,
    test: AnyPath | Sequence[Input] = (),
    boost: bool = False,
    details: AnyPath | None = None,
    ratings: AnyPath | None = None,
    roles: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    speech: Speech | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    tls: Sequence[AnyPath] = (),
    slurm: Mapping[str, str] | None = None,
    progress: Progress = quiet,
    **options: Any,
) -> Report:
    """Cross-validate ways to learn the given codes or, with `ratings` and `target`, a rating.

    With `test`, they learn from `files` and are scored on those. `boost` then also adds each test group's peers to
    training. `options` are those of `Plan`. For `workers` and the three after it, see docs/cohorts.md.
    """
    plan = Plan(progress=progress, **options)
    place = Place(workers, scheduler, tls, slurm)
    if preset not in (None, *PRESETS):
        raise InputError(f'"{preset}" is not a preset. Use one of: {", ".join(PRESETS)}.')
    if preset and (preset == "lin2023") == bool(plan.target or ratings):
        needs = "compares coders, and takes no ratings" if preset == "lin2023" else "needs --ratings and --target"
        raise InputError(f"the preset {preset} {needs}.")
    reader = Reader(plan.choose_table(details, ratings), roles, columns, speech)
    if plan.target and (test or boost):
        raise InputError("--test and --boost are for coders. For a rater, use `train` and then `evaluate`.")
    with place.start(plan.sources.cache.folder) if place.is_chosen else nullcontext() as pool:
        plan = replace(plan, mapper=pool.map) if pool else plan
        if plan.target:
            from dyadscope.api.rater_comparison import compare_raters

            return compare_raters(files, reader, plan, preset)
        corpus = reader.read(files, partial=bool(test))
        held = reader.read([test] if isinstance(test, str | PathLike) else test, partial=True) if test else None
        return compare_coders(corpus, held, plan, preset=bool(preset), boost=boost)
