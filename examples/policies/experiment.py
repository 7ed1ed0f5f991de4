"""The folder that both experiments share: the recordings, and a tracker trained on them."""

import subprocess
import sys
from pathlib import Path

from recording import PRACTISED, write_dataset, write_demonstrations


def ae2(*words: object) -> None:
    """Run a command as a user would. What it prints goes to stderr, apart from the results."""
    print("$ ae2", *words, file=sys.stderr, flush=True)
    command = [sys.executable, "-m", "ae2_ros.cli", *map(str, words)]
    if status := subprocess.run(command, stdout=sys.stderr).returncode:
        sys.exit(status)


def prepare(folder: Path) -> tuple[Path, Path]:
    """Give the data set and the model, and make whichever `folder` does not have yet.

    The tracker learns from the practised operator's episodes, which have no labels, and from the
    outside demonstrations, of which one has.
    """
    dataset, demonstrations, model = (folder / name for name in ("dataset", "demos", "model"))
    if not (dataset / "meta/info.json").exists():
        write_demonstrations(demonstrations)
        write_dataset(dataset)
    if not model.exists():
        ae2(
            "train", dataset, "--episodes", f":{PRACTISED}", "--exo", demonstrations, "--out", model
        )
    return dataset, model
