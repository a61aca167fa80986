"""Whether each person has a channel of their own and, if so, when each channel speaks."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from dyadscope.speech.activity import Segment, find_runs
from dyadscope.speech.audio import LEVEL_MS, Recording, Span

_LEAD_DB = 6
_LEAST_SHARE, _LEAST_TOGETHER = 0.03, 0.7
_SHORTEST_MS, _BRIDGED_MS = 160, 250


def split_by_channel(recording: Recording, segments: Sequence[Segment]) -> dict[int, list[Segment]]:
    """Each channel's segments. Empty unless two or more channels take turns at being clearly the loudest."""
    if recording.levels.shape[1] < 2:
        return {}
    speech = np.zeros(len(recording.levels), dtype=bool)
    for (start, end), _, _ in segments:
        speech[start // LEVEL_MS : end // LEVEL_MS] = True
    decibels = 10 * np.log10(np.maximum(uniform_filter1d(recording.levels, 7, axis=0), 1))
    distinct: list[int] = []
    for channel in range(decibels.shape[1]):
        if all(np.abs(decibels[speech, channel] - decibels[speech, other]).mean() > 1 for other in distinct):
            distinct.append(channel)
    if len(distinct) < 2 or not speech.any():
        return {}
    decibels = decibels[:, distinct]
    # Even out the microphones' gains, but not so far that one which only overhears catches up.
    peaks = np.percentile(decibels[speech], 98, axis=0)
    decibels += np.minimum(peaks.max() - peaks, 10)
    ranked = np.sort(decibels, axis=1)
    loudest, lead = decibels.argmax(axis=1), ranked[:, -1] - ranked[:, -2]
    clear = speech & (lead >= _LEAD_DB)
    owned = [i for i in range(len(distinct)) if (clear & (loudest == i)).sum() >= _LEAST_SHARE * speech.sum()]
    if len(owned) < 2 or clear.sum() < _LEAST_TOGETHER * speech.sum():
        return {}

    # A channel also speaks when it is much louder than what it usually overhears.
    reach = min(float(np.median(lead[clear])) / 2, 20)
    audible = decibels > np.percentile(decibels, 5, axis=0) + 10
    active = (speech[:, None] & audible & (decibels >= ranked[:, -1:] - reach))[:, owned]
    found: dict[int, list[Segment]] = {}
    for column, i in enumerate(owned):
        alone = active[:, column] & (active.sum(axis=1) == 1)
        for first, stop in find_runs(active[:, column], _BRIDGED_MS / LEVEL_MS):
            if (stop - first) * LEVEL_MS >= _SHORTEST_MS and (loudest[first:stop] == i).any():
                span = Span(first * LEVEL_MS, stop * LEVEL_MS)
                clean = span if alone[first:stop].mean() > 0.95 else None
                found.setdefault(distinct[i], []).append(Segment(span, (span.start_ms // 10_000, i), clean))
    return found if len(found) > 1 else {}
