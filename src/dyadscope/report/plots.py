"""The figures that reports share. Lines differ in dash as well as in colour."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import cycle
from textwrap import shorten
from typing import TYPE_CHECKING

import numpy as np

from dyadscope.learning.metrics import Numbers
from dyadscope.report.document import Figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BLUE, GREY = "#1266a8", "#66707e"
_DASHES = ("-", "--", "-.", ":")


def _short(name: str) -> str:
    return shorten(name, 22, placeholder="…") if " " in name[:20] else name[:22]


def plot_matrix(name: str, title: str, table: Numbers, classes: Sequence[str], sides: tuple[str, str]) -> Figure:
    def draw(axes: Axes) -> None:
        shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
        names = list(map(_short, classes))
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
        for (row, column), count in np.ndenumerate(table):
            if count and len(classes) <= 25:
                colour = "white" if shares[row, column] > 0.55 else "black"
                size = 9 if len(classes) < 13 else 6
                axes.text(column + 0.5, row + 0.5, f"{count:.0f}", ha="center", va="center", color=colour, size=size)
        ticks = np.arange(len(classes)) + 0.5
        slanted = sum(map(len, names)) > 40
        axes.set_xticks(ticks, names, rotation=40 * slanted, ha="right" if slanted else "center")
        axes.set_yticks(ticks, names)
        axes.set(ylabel=sides[0], xlabel=sides[1], ylim=(len(classes), 0))

    return Figure(name, title, draw, "Numbers are cases. The shade is the share of the row.")


def plot_roc(name: str, truth: Numbers, scores: Numbers, classes: Sequence[str]) -> Figure:
    def draw(axes: Axes) -> None:
        from sklearn.metrics import auc, roc_curve

        for (i, label), dash in zip(enumerate(classes), cycle(_DASHES), strict=False):
            if 0 < (truth == i).sum() < len(truth):
                false, true, _ = roc_curve(truth == i, scores[:, i])
                axes.plot(false, true, dash, label=f"{_short(label).lstrip('_')} ({auc(false, true):.2f})")
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6)
        axes.set(xlabel="False positive rate", ylabel="True positive rate")
        axes.legend(loc="lower right", ncols=1 + len(classes) // 9, fontsize=8.5)

    return Figure(name, "ROC curves", draw, "Each class against the rest, with the area under its curve.")


def plot_calibration(name: str, right: Numbers, confidence: Numbers) -> Figure:
    bins = np.array_split(np.argsort(confidence), min(10, len(right) // 15 + 1))
    said, found = (np.array([values[each].mean() for each in bins]) for values in (confidence, right))

    def draw(axes: Axes) -> None:
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6)
        axes.plot(said, found, "o-", color=BLUE, clip_on=False)
        axes.set(xlabel="Confidence", ylabel="Share that was right", xlim=(0, 1), ylim=(0, 1))

    gap = np.abs(said - found).mean()
    return Figure(name, "Calibration", draw, f"Points hold equal numbers of cases. Their mean gap is {gap:.3f}.")


def plot_learning(name: str, method: str, measure: str, points: Callable[[], Sequence[tuple[float, float]]]) -> Figure:
    def draw(axes: Axes) -> None:
        axes.plot(*zip(*points(), strict=True), "o-", color=BLUE)
        axes.set(xlabel="Training cases", ylabel=measure, xlim=(0, None))

    return Figure(name, "Learning curve", draw, f"{method}, trained on part of each fold's training side.")


def plot_pairs(name: str, title: str, one: Numbers, two: Numbers, sides: tuple[str, str]) -> Figure:
    def draw(axes: Axes) -> None:
        points, counts = np.unique(np.column_stack([one, two]), axis=0, return_counts=True)
        ends = [points.min(), points.max()]
        axes.plot(ends, ends, color=GREY, linewidth=0.6)
        sizes = 18 + 300 * (counts - 1) / max(counts.max(), 10)
        axes.scatter(points[:, 0], points[:, 1], sizes, color=BLUE, alpha=0.4, linewidths=0)
        axes.set(xlabel=sides[0], ylabel=sides[1])

    return Figure(name, title, draw, "Points on the line agree exactly. A larger point is several cases.")
