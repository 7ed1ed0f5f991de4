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
PATIENCE = 600  # seconds for one part


def main(folder: Path, /, device: str = "cuda", set: tuple[str, ...] = ()) -> None:
    """Run every part, and write FOLDER/tables.md.

    Args:
        folder: For the trained models and the tables.
        device: cpu tries this script out where there is no GPU.
        set: Changes to the paper's preset, after those that make its fine-tune short.
    """
    default, paper = folder.resolve() / "default", folder.resolve() / "paper"
    on, short = ("--device", device), ("--set", "steps=300", "validations=0", *set)
    train, evaluate = (("-m", "ae2_ros.cli", command) for command in ("train", "evaluate"))
    tests = ("test/encoder", "test/learning/test_exported_graphs.py", "-k", "not idle and not int8")
    live = ("benchmarks/tracking.py", "--rounds", 1, *on, "--model")
    parts = {
        "The encoder": ("benchmarks/encoder.py", *on),
        "A training step": ("benchmarks/training.py", "step", "--set", *set),
        "Training the default preset": (*train, TASK, "--out", default),
        "Its scores": (*evaluate, default, TASK, "--no-paper", *on),
        "Its speed": (*live, default),
        "A short fine-tune": (*train, TASK, "--out", paper, "--preset", "paper", *short),
        "The fine-tune's scores": (*evaluate, paper, TASK, "--no-paper", *on),
        "The fine-tune's speed": (*live, paper),
        "The tests": ("-m", "pytest", "-q", "-ra", *tests),
    }
    sections, failed = [], False
    for title, words in parts.items():
        print(f"{title}...", file=sys.stderr, flush=True)
        started = time.perf_counter()
        command = ["timeout", str(PATIENCE), sys.executable, *map(str, words)]
        done = subprocess.run(command, cwd=REPOSITORY, stdout=subprocess.PIPE, text=True)
        failed |= done.returncode != 0
        took = f"{'FAILED after ' * bool(done.returncode)}{time.perf_counter() - started:.0f} s"
        sections.append(f"## {title} ({took})\n\n{done.stdout.strip()}\n")
        (folder / "tables.md").write_text("\n".join(sections))
    print(*sections, sep="\n")
    sys.exit(failed)


if __name__ == "__main__":
    tyro.cli(main)
