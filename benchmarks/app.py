"""Times a study and the review app, in Chromium. See docs/speed.md."""

import argparse
import shutil
import subprocess
from itertools import cycle, islice
from random import Random

import numpy as np
from common import COMMAND, ROOT, SHARED, load, measure, show
from playwright.sync_api import sync_playwright

from dyadscope.formats.delimited import to_delimited

FOLDER = ROOT / "build" / "app"
# From the event until the frame after the page says that it is saved.
PRESS = """key => new Promise((done) => {
  const start = performance.now(), saved = document.querySelector("#saved");
  const watcher = new MutationObserver(() => {
    if (!saved.textContent.includes("Saved")) return;
    watcher.disconnect();
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
  });
  watcher.observe(saved, { childList: true });
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
})"""
OPEN = """([hash, selector]) => new Promise((done) => {
  const start = performance.now();
  location.hash = hash;
  const finish = () => done(performance.now() - start);
  const look = () => (document.querySelector(selector) ? setTimeout(finish) : requestAnimationFrame(look));
  look();
})"""


def make_study(size: int) -> None:
    """Each transcript is 150 lines of real play, in runs from random places. One more has 1,500."""
    shutil.rmtree(FOLDER, ignore_errors=True)
    (FOLDER / "in").mkdir(parents=True)
    rows, random = [row for own in load(SHARED / "play" / "speech-acts.csv").values() for row in own], Random(0)
    for number in range(size + 1):
        starts = [random.randrange(len(rows) - 30) for _ in range(5 if number else 50)]
        lines = [
            (row["speaker"], 2 * i, row["text"])
            for i, row in enumerate(row for at in starts for row in rows[at : at + 30])
        ]
        (FOLDER / "in" / f"{number:05}.csv").write_text(
            to_delimited([("speaker", "start", "text"), *lines]), encoding="utf-8"
        )
    print(f"{size:,} five-minute transcripts")
    for action, *more in (("add", str(FOLDER / "in")), ("run",), ("export", "--format", "csv")):
        show(
            f"study {action}",
            "{:.1f} s, {:.0f} MB".format(*measure([*COMMAND, "study", action, str(FOLDER / "study"), *more])),
        )


def time_app() -> None:
    line = [*COMMAND, "review", str(FOLDER / "study"), "--no-browser"]
    with (
        subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as app,
        sync_playwright() as playwright,
    ):
        try:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(f"{app.stdout.readline().strip()}#/learn")
            page.wait_for_selector("h1")
            for name, place in (
                ("the list", ["#/", "tbody tr"]),
                ("1,500 utterances", ["#/review/1", "[aria-selected]"]),
            ):
                ms = page.evaluate(OPEN, place)
                show(f"Opening {name}, the first time", f"{ms:.0f} ms", "< 500 ms", ms < 500)
            page.wait_for_timeout(2000)
            times = []
            for key in islice(cycle("1234"), 150):
                page.keyboard.press("n")
                page.wait_for_timeout(30)
                times.append(page.evaluate(PRESS, key))
            middle, high = np.percentile(times, [50, 95])
            show(
                "Key press to saved and redrawn: median; 95th percentile",
                f"{middle:.0f} ms; {high:.0f} ms",
                "< 50 ms",
                high < 50,
            )
        finally:
            app.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=2000, help="the number of transcripts")
    parser.add_argument("--keep", action="store_true", help="use the study of the last run")
    options = parser.parse_args()
    if not options.keep:
        make_study(options.size)
    time_app()


if __name__ == "__main__":
    main()
