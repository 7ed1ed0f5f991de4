"""From no labels to a model by the studio's page alone: the clicks, the keys and the F1.

python benchmarks/corrections.py TASK train/exo/clip_01.mp4 FOLDER

In place of a person's eye, the true times come from TASK/labels_all.csv.
"""

import csv
import shutil
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import tyro
from playwright.sync_api import Page, expect, sync_playwright

AE2 = (sys.executable, "-m", "ae2_ros.cli")
CLOSE_ENOUGH = 0.15  # seconds; a boundary that is nearer to the truth is accepted as it is
PATIENCE = 1_800_000  # milliseconds, for training
TICKS = """[...document.querySelectorAll(".ruler span")]
  .map((tick) => [tick.textContent, tick.getBoundingClientRect().x])"""

Starts = list[tuple[str, float]]


def main(task: Path, demonstration: str, folder: Path, /) -> None:
    """Label one demonstration, train, correct each boundary once, and score both models.

    Args:
        task: A task folder with train/, labelled test runs, and labels_all.csv. It is only read.
        demonstration: The clip to label.
        folder: A new folder, for the copy without labels and the two models.
    """
    truth: dict[str, Starts] = {}
    with (task / "labels_all.csv").open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            truth.setdefault(row["video"], []).append((row["phase"], float(row["start"])))
    copy = folder / task.name
    shutil.copytree(task / "train", copy / "train")

    command = [*AE2, "studio", copy, "--no-browser"]
    with sync_playwright() as playwright, subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1280, "height": 720})
            page.set_default_timeout(PATIENCE)
            expect.set_options(timeout=PATIENCE)
            page.goto(run.stdout.readline().split()[-1].decode())
            user = User(page, truth)
            user.label(demonstration)
            user.report("Label")
            user.train()
            user.report("Train")
            shutil.copytree(copy / "model", folder / "uncorrected")
            user.correct()
            user.report("Correct")
        finally:
            run.terminate()
    for model in (folder / "uncorrected", copy / "model"):
        print(f"\n{model}:", flush=True)
        scoring = [*AE2, "evaluate", model, task, "--no-paper", "--disturbances", "0"]
        subprocess.run(scoring, check=True)


class User:
    """Does only what a person can do on the page, and counts it."""

    def __init__(self, page: Page, truth: dict[str, Starts]) -> None:
        self._page, self._truth = page, truth
        self._effort: Counter[str] = Counter()

    def report(self, stage: str) -> None:
        print(f"{stage}:", ", ".join(f"{n} {kind}" for kind, n in self._effort.items()), flush=True)
        self._effort.clear()

    def label(self, clip: str) -> None:
        page = self._page
        page.locator(f".clips .row:has([title='{clip}'])").click()
        self._effort["clicks"] += 1
        expect(page.locator(".stage h2")).to_have_text(clip)
        page.locator(".picture[data-at]").wait_for()
        for phase, start in self._truth[clip]:
            if start:
                page.mouse.click(self._x_of(start), page.locator(".ruler").bounding_box()["y"] + 5)
                self._effort["clicks"] += 1
            offer = page.locator("button.next").inner_text()
            if f"“{phase}”" in offer:
                self._press("n")
            else:
                self._press("p" if "“" in offer else "n")
                page.keyboard.type(phase)
                self._effort["letters"] += len(phase)
                self._press("Enter")
            page.locator("#saved", has_text="Saved").wait_for()

    def train(self) -> None:
        self._press("2")
        expect(self._page.locator("[data-key=go]")).to_be_enabled()
        self._press("t")
        status = self._page.locator(".status h2", has_text="Trained in")
        status.or_(self._page.get_by_text("Training failed")).wait_for()
        print(self._page.locator(".log").inner_text())
        self._page.get_by_role("button", name="Check boundaries").wait_for(timeout=60_000)

    def correct(self) -> None:
        page = self._page
        self._press("3")
        ready = page.get_by_role("button", name="It is right", disabled=False)
        ready.wait_for()
        for _ in range(page.locator(".joins .row").count()):
            join = tuple(page.locator(".join .tag").all_inner_texts())
            caption = page.locator("figure .caption").last
            run = caption.locator("[title]").get_attribute("title")
            now = _seconds(caption.locator("small").inner_text())
            times = [b[1] for a, b in pairwise(self._truth[run]) if (a[0], b[0]) == join]
            time = min(times, key=lambda time: abs(time - now), default=now)
            print(f"{' > '.join(join)} in {run}: at {now:.1f} s, truly {times}", flush=True)
            if abs(time - now) > CLOSE_ENOUGH:
                self._drag(now, time)
            self._press("a")
            page.get_by_role("button", name="Fitting").wait_for()
            ready.wait_for()
            if page.get_by_role("button", name="All checked").count():
                break
        print(page.locator("#checked").inner_text())

    def _drag(self, start: float, stop: float) -> None:
        mouse, y = self._page.mouse, self._page.locator(".phases").bounding_box()["y"] + 10
        here, there = self._x_of(start), self._x_of(stop)
        mouse.move(here, y)
        mouse.down()
        mouse.move(here + 5, y)  # a shorter move is a click
        mouse.move(there, y)
        mouse.up()
        self._effort["drags"] += 1

    def _press(self, key: str) -> None:
        self._page.keyboard.press(key)
        self._effort["keys"] += 1

    def _x_of(self, time: float) -> float:
        (first, left), *_, (last, right) = (
            (_seconds(text), x) for text, x in self._page.evaluate(TICKS)
        )
        return left + (time - first) * (right - left) / (last - first)


def _seconds(clock: str) -> float:
    return sum(float(part) * 60**n for n, part in enumerate(reversed(clock.split(":"))))


if __name__ == "__main__":
    tyro.cli(main)
