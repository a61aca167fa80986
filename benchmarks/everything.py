"""Times every feature through the command, Python and the app, on a small input and one ten times as large.

The inputs are drawn afresh unless --seed is given. See docs/speed.md.
"""

import argparse
import secrets
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import inputs
import requests
import speech_speed
from common import COMMAND, ROOT, Meter, measure, serve

from dyadscope.models.catalogue import DEFAULT_WHISPER
from dyadscope.models.library import Library

# The same folds and grid, with scores alone: no intervals, tests or report.
GRID_PEER = """
import sys, pandas
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC
rows = pandas.read_csv(sys.argv[1]).dropna().query("speaker == 'parent'")
folds = GroupKFold(min(5, rows.conversation.nunique()))
for words in (CountVectorizer(), TfidfVectorizer()):
    for learner, values in ((LogisticRegression(max_iter=1000), (1, 10, 100)), (LinearSVC(), (0.1, 1, 10))):
        grid = GridSearchCV(Pipeline([("words", words), ("learner", learner)]), {"learner__C": values}, cv=3)
        print(cross_val_score(grid, rows.text, rows.code, groups=rows.conversation, cv=folds, n_jobs=-1))
"""


class App:
    """Makes the requests that the app's pages make."""

    def __init__(self, link: str) -> None:
        self.link, self.session = link, requests.Session()

    def _ask(self, method: str, path: str, **options: Any) -> requests.Response:
        response = self.session.request(method, self.link.replace("/?", f"{path}?"), **options)
        response.raise_for_status()
        return response

    def call(self, name: str, /, **values: Any) -> Any:
        return self._ask("POST", f"/api/{name}", json=values).json()

    def wait(self) -> None:
        while (status := self.call("to_status"))["busy"]:
            time.sleep(0.05)
        if status["problem"]:
            sys.exit(status["problem"])

    def add(self, path: Path) -> None:
        for file in sorted(path.iterdir()) if path.is_dir() else [path]:
            self._ask("POST", "/upload", params={"name": file.name}, data=file.read_bytes())
        self.wait()

    def export(self, kind: str, path: Path | None = None) -> None:
        if path:
            self.add(path)
        self._ask("GET", f"/export/{kind}")

    def teach(self) -> None:
        self.call("teach")
        self.wait()

    def code_blind(self, path: Path) -> None:
        self.add(path)
        self.call("draw", coder="Second", percent=100)
        for check in (each["id"] for each in self.call("list_checks")):
            units = self.call("open_blind", check=check)["units"]
            for unit in [unit for unit in units if unit["speaker"] == "parent"][:10]:
                self.call("code_blind", check=check, key=unit["key"], label="TA")
            self.call("finish_blind", check=check)


@dataclass
class Feature:
    """`commands` are run in turn. `before` sets the app up for `web`, and is not timed."""

    name: str
    size: str
    commands: list[list[object]]
    python: str = ""
    web: Callable[[App], object] | None = None
    before: Callable[[App], object] = lambda app: None
    peer: list[object] | None = None


def to_play_features(folder: Path, times: int, random: Random) -> Iterator[Feature]:
    play, out = inputs.write_play(folder / "play", 1, 150 * times, random), folder / "out"
    size, (file,) = f"{150 * times:,} lines", play.iterdir()
    yield Feature(
        "code",
        size,
        [["code", play, "--out", out / "a.html"]],
        f"dyadscope.code({str(play)!r}).write({str(out / 'b.html')!r})",
        lambda app: app.export("html", play),
        peer=[ROOT / "benchmarks" / "speed.py", "--peer", file],
    )
    yield Feature(
        "convert",
        size,
        [["convert", play, "--out", out / "a.xlsx"]],
        f"dyadscope.convert({str(play)!r}).write({str(out / 'b.xlsx')!r})",
        lambda app: app.export("xlsx"),
        lambda app: app.add(play),
    )
    visits, study = inputs.write_play(folder / "visits", 20 * times, 150, random), out / "study"
    yield Feature(
        "study",
        f"{20 * times} transcripts",
        [["study", "add", study, visits], ["study", "run", study], ["study", "export", study]],
        f"s = dyadscope.Study({str(out / 'other')!r}); s.add({str(visits)!r}); s.run(); [*s.stream_csv()]",
        lambda app: app.export("csv", visits),
    )
    call = inputs.write_call(folder / "call.wav", 30 * times, random)
    yield Feature(
        "transcribe",
        f"{30 * times} s",
        [["transcribe", call]],
        f"dyadscope.transcribe({str(call)!r})",
        lambda app: app.export("csv", call),
        peer=["-c", speech_speed.PEER, Library().get_whisper(DEFAULT_WHISPER), call],
    )


def to_learning_features(folder: Path, times: int, random: Random) -> Iterator[Feature]:
    first, second = inputs.write_codings(folder, 3 * times, random)
    size, out = f"{3 * times} coded dialogues", folder / "out"
    yield Feature(
        "train",
        size,
        [["train", first, "--out", out / "coder"]],
        f"dyadscope.train({str(first)!r}, out={str(out / 'coder2')!r})",
        App.teach,
        lambda app: app.add(first),
    )
    yield Feature("evaluate", size, [["evaluate", first]], f"dyadscope.evaluate({str(first)!r})")
    yield Feature(
        "compare",
        size,
        [["compare", first, "--features", "bow,tfidf", "--learners", "logistic,svm", "--no-context"]],
        f"dyadscope.compare({str(first)!r}, features='bow,tfidf', learners='logistic,svm', context=False)",
        peer=["-c", GRID_PEER, first],
    )
    yield Feature(
        "agree",
        size,
        [["agree", first, second]],
        f"dyadscope.agree({str(first)!r}, {str(second)!r})",
        lambda app: app.call("compare", coder="Second"),
        lambda app: app.code_blind(first),
    )


def to_rating_features(folder: Path, times: int, random: Random) -> Iterator[Feature]:
    samples, out = inputs.write_samples(folder / "samples", 3 * times, random), folder / "out"
    yield Feature(
        "emotion",
        f"{3 * times} samples",
        [["emotion", samples, "--out", out / "c.html"]],
        f"dyadscope.emotion({str(samples)!r}).write({str(out / 'd.html')!r})",
        lambda app: app.export("emotion", samples),
    )
    chats, ratings = inputs.write_therapy(folder / "therapy", 30 * times, random)
    size, rater = f"{30 * times} chats", out / "rater"
    yield Feature(
        "personae",
        size,
        [["personae", chats]],
        f"dyadscope.personae({str(chats)!r})",
        lambda app: app.export("personae", chats),
    )
    yield Feature(
        "train --ratings",
        size,
        [["train", chats, "--ratings", ratings, "--target", "alliance", "--out", out / "rater2"]],
        f"dyadscope.train({str(chats)!r}, ratings={str(ratings)!r}, target='alliance', out={str(rater)!r})",
    )
    yield Feature(
        "rate", size, [["rate", chats, "--model", rater]], f"dyadscope.rate({str(chats)!r}, model={str(rater)!r})"
    )


def time_feature(feature: Feature, folder: Path) -> str:
    """A row of the table."""
    steps = [measure([*COMMAND, *map(str, command)]) for command in feature.commands]
    figures: list[tuple[float, float] | None] = [(sum(each[0] for each in steps), max(each[1] for each in steps))]
    script = f"import dyadscope; {feature.python}"
    figures.append(measure([sys.executable, "-c", script]) if feature.python else None)
    figures.append(None)
    if feature.web:
        with serve(folder / f"app-{feature.name}") as (process, link):
            app = App(link)
            app.wait()
            feature.before(app)
            with Meter(process) as meter:
                feature.web(app)
        figures[-1] = meter.seconds, meter.megabytes
    figures.append(measure([sys.executable, *map(str, feature.peer)]) if feature.peer else None)
    cells = [f"{each[0]:.{2 if each[0] < 1 else 1}f} s, {each[1]:,.0f} MB" if each else "" for each in figures]
    return "| " + " | ".join([f"`{feature.name}`", feature.size, *cells]) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", metavar="FEATURE", help="rate needs train too")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    options = parser.parse_args()
    print(f"Seed {options.seed}\n\n| Feature | Input | Command | Python | App | Peer |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary:
        random, folders = Random(options.seed), {times: Path(temporary) / str(times) for times in (1, 10)}
        print(time_feature(Feature("--help", "", [["--help"]]), folders[1]))
        for to_features in (to_play_features, to_learning_features, to_rating_features):
            for pair in zip(*(to_features(folder, times, random) for times, folder in folders.items()), strict=True):
                for feature, folder in zip(pair, folders.values(), strict=True):
                    if not options.only or feature.name.split()[0] in options.only:
                        print(time_feature(feature, folder), flush=True)


if __name__ == "__main__":
    main()
