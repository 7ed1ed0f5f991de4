"""All that is to be checked and timed on a GPU, ending in the tables for docs/performance.md.

    make gpu

A part that fails is reported and the others still run, since a GPU may be borrowed for minutes.
"""

import subprocess
import sys
import time
from pathlib import Path

import tyro
from timing import REPOSITORY

TASK = "examples/sample_task"


def main(folder: Path, /, device: str = "cuda", set: tuple[str, ...] = ()) -> None:
    """Run every part, and write FOLDER/tables.md.

    Args:
        folder: For the fine-tuned model and the tables.
        device: cpu tries this script out where there is no GPU.
        set: Changes to the paper's preset, after those that make its fine-tune short.
    """
    model, on = folder.resolve() / "paper", ("--device", device)
    ae2, short = ("-m", "ae2_ros.cli"), ("steps=300", "validations=0", *set)
    tests = ("test/encoder", "test/learning/test_exported_graphs.py", "-k", "not idle")
    parts = {
        "The tests": ("-m", "pytest", "-q", "-ra", *tests),
        "The encoder": ("benchmarks/encoder.py", *on),
        "A training step": ("benchmarks/training.py", "step", "--set", *set),
        "The sample model": ("benchmarks/tracking.py", *on),
        "A short fine-tune": (
            *ae2,
            "train",
            TASK,
            "--out",
            model,
            "--preset",
            "paper",
            "--set",
            *short,
        ),
        "Its scores": (*ae2, "evaluate", model, TASK, "--no-paper", *on),
        "Its speed": ("benchmarks/tracking.py", "--model", model, *on),
    }
    sections, failed = [], False
    for title, words in parts.items():
        print(f"{title}...", file=sys.stderr, flush=True)
        started = time.perf_counter()
        command = [sys.executable, *map(str, words)]
        done = subprocess.run(command, cwd=REPOSITORY, stdout=subprocess.PIPE, text=True)
        failed |= done.returncode != 0
        took = f"{'FAILED after ' * bool(done.returncode)}{time.perf_counter() - started:.0f} s"
        sections.append(f"## {title} ({took})\n\n{done.stdout.strip()}\n")
        (folder / "tables.md").write_text("\n".join(sections))
    print(*sections, sep="\n")
    sys.exit(failed)


if __name__ == "__main__":
    tyro.cli(main)
