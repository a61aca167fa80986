"""Gives each word to one of several stretches of time: a clip, or a voice's turn."""

from collections.abc import Iterable, Sequence

from dyadscope.conversation import Word
from dyadscope.speech.audio import Span

_SWITCH_AT_STOP, _SWITCH_AT_COMMA, _SWITCH = 0.0, 0.3, 1.0


def attribute(words: Sequence[Word], stretches: Iterable[tuple[Span, int]]) -> list[int]:
    """The owner of each word. Word times are rough, so a change of owner is looked for at punctuation first."""
    stretches = list(stretches)
    paths: dict[int, tuple[float, list[int]]] = {owner: (0.0, []) for _, owner in stretches}
    switch = 0.0
    for word in words:
        start, end = word.start_ms - 20, word.end_ms + 20
        shares = dict.fromkeys(paths, 0.0)
        for (low, high), owner in stretches:
            shares[owner] += max(min(high, end) - max(low, start), 0) / (end - start)
        best, leader = max(paths.values())
        stays = {owner: max(path, (best - switch - 0.01, leader)) for owner, path in paths.items()}
        paths = {owner: (score + shares[owner], [*path, owner]) for owner, (score, path) in stays.items()}
        switch = _SWITCH_AT_STOP if word.text[-1] in ".?!" else _SWITCH if word.text[-1].isalnum() else _SWITCH_AT_COMMA
    return max(paths.values())[1]
