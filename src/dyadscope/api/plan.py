"""The options that `train`, `evaluate` and `compare` share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from dyadscope.api.batch import AnyPath, check_table
from dyadscope.conversation import InputError
from dyadscope.features.cache import Cache
from dyadscope.learning.search import Mapper
from dyadscope.learning.text_features import Sources
from dyadscope.models.library import Library
from dyadscope.speech.progress import Progress, quiet

_RANGES = {
    "folds": (2, 1000),
    "repeats": (1, 100),
    "epochs": (1, 500),
    "seed": (0, 2**31),
    "personae": (2, 500),
    "topics": (2, 500),
}


@dataclass(frozen=True)
class Plan:
    """What to learn, and how to validate it. Each is the command's option of that name; see docs/reference.md."""

    target: str | None = None
    group: str | None = None
    folds: int | None = None
    repeats: int | None = None
    seed: int = 0
    role: str | None = None
    classes: int | None = None
    context: bool | None = None
    features: Sequence[str] = ()
    learners: Sequence[str] = ()
    vectors: Mapping[str, str] | None = None
    children: Sequence[str] = ()
    cuts: Sequence[float] = ()
    levels: bool = False
    scale: Sequence[float] = ()
    timing: str | None = None
    smile_config: AnyPath | None = None
    personae: int | None = None
    topics: int | None = None
    fine_tune: bool = False
    encoder: str | None = None
    epochs: int | None = None
    models: AnyPath | None = None
    cache: AnyPath | None = None
    progress: Progress = field(default=quiet, repr=False)
    mapper: Mapper | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise InputError(f"--{name} is {value}. Give a whole number from {low} to {high}.")
        if list(self.cuts) != sorted(set(self.cuts)) or (self.cuts and self.levels):
            raise InputError("--cuts are the ratings at which classes start, rising, as in 4,5. Don't add --levels.")
        if self.scale and not (len(self.scale) == 2 and self.scale[0] < self.scale[1]):
            raise InputError("--scale is the lowest and the highest rating, as in 1,7.")
        if self.timing not in (None, "after", "before"):
            raise InputError('--timing is "after" or "before" the visit in whose row a rating stands.')
        for name in ("features", "learners"):
            given = getattr(self, name)
            names = [each.strip() for each in (given.split(",") if isinstance(given, str) else given)]
            spelled = (each if "/" in each else each.lower() for each in names)
            object.__setattr__(self, name, tuple(dict.fromkeys(spelled)))

    def choose_table(self, details: AnyPath | None, ratings: AnyPath | None) -> AnyPath | None:
        check_table(details)
        check_table(ratings)
        if ratings and details:
            raise InputError("give one table. The one for --ratings can hold the details too.")
        if self.target and not (ratings or details):
            raise InputError("--target is a column of the ratings table. Add --ratings TABLE.")
        if ratings and not self.target:
            raise InputError("--ratings needs --target COLUMN, the rating to learn.")
        return ratings or details

    @cached_property
    def sources(self) -> Sources:
        cache = Cache(Path(self.cache).expanduser() if self.cache else None)
        return Sources(Library(self.models), cache, self.vectors or {}, self.progress, self.seed)
