"""Times the review app in Chromium. See docs/speed.md."""

import argparse
import shutil
from itertools import cycle, islice
from random import Random

import numpy as np
from common import ROOT, serve, show
from inputs import write_play
from playwright.sync_api import sync_playwright

import dyadscope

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
    shutil.rmtree(FOLDER, ignore_errors=True)
    study = dyadscope.Study(FOLDER / "study")
    study.add(write_play(FOLDER / "long", 1, 1500, Random(0)))
    study.add(write_play(FOLDER / "in", size, 150, Random(1)))
    study.run()


def time_app() -> None:
    with serve(FOLDER / "study") as (_, link), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{link}#/learn")
        page.wait_for_selector("h1")
        for name, place in (("the list", ["#/", "tbody tr"]), ("1,500 utterances", ["#/review/1", "[aria-selected]"])):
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
        "Key press to saved and redrawn: median; 95th percentile", f"{middle:.0f}; {high:.0f} ms", "< 50 ms", high < 50
    )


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
