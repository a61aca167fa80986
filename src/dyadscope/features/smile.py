"""openSMILE's feature sets. Its licence bars it from products, so it is an extra, and only `compare` uses it."""

import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from dyadscope.conversation import InputError
from dyadscope.speech.spectrum import RATE, Floats, Samples, to_floats

SETS = {"is09": "IS09", "is10": "IS10", "is13": "IS13", "compare16": "ComParE_2016", "egemaps": "eGeMAPSv02"}
BY_CONFIG = "avec13"
FUNCTIONALS = "-functionals"


def is_smile(name: str) -> bool:
    return name.removesuffix(FUNCTIONALS) in (*SETS, BY_CONFIG)


@cache
def _load(name: str, config: str | None) -> Any:
    import opensmile

    chosen = SETS.get(name.removesuffix(FUNCTIONALS))
    level = "func" if name.endswith(FUNCTIONALS) else "lld"
    try:
        return opensmile.Smile(opensmile.FeatureSet[chosen] if chosen else config, level, loglevel=0)
    except Exception as error:  # openSMILE's own errors have no narrower base class.
        problem = (
            f"openSMILE can't run this config ({error}). It needs the level '{level}', and the Python package's "
            "input and output."
        )
        raise InputError(problem, file=config) from error


def describe_with_smile(clips: Sequence[Samples], name: str, config: str | None) -> Floats:
    """The mean and SD of a set's frames, as in the paper, or else its own functionals."""
    sound = to_floats(np.concatenate([np.zeros(0, np.int16), *clips]))
    with warnings.catch_warnings(action="ignore"):
        frames = _load(name, config).process_signal(np.pad(sound, (0, max(RATE // 2 - len(sound), 0))), RATE).to_numpy()
    frames = np.nan_to_num(frames, posinf=0, neginf=0)
    return np.asarray(frames[0] if name.endswith(FUNCTIONALS) else np.concatenate([frames.mean(0), frames.std(0)]))
