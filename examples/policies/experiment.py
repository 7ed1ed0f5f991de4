"""The folder that both experiments share: the recordings, and a tracker trained on them."""

import subprocess
import sys
from pathlib import Path

from recording import PRACTISED, write_dataset, write_demonstrations

SEEDS = (1, 2, 3)  # the recipe, the labels and the reward were worked out on seed 0


def ae2(*words: object) -> None:
    """Run a command as a user would. What it prints goes to stderr, apart from the results."""
    print("$ ae2", *words, file=sys.stderr, flush=True)
    command = [sys.executable, "-m", "ae2_ros.cli", *map(str, words)]
    if status := subprocess.run(command, stdout=sys.stderr).returncode:
        sys.exit(status)


def prepare(folder: Path, seed: int) -> tuple[Path, Path]:
    """Give a seed's data set and model, and make whichever `folder` does not have yet.

    The tracker learns from the practised operator's episodes, which have no labels, and from the
    outside demonstrations, of which one has.
    """
    dataset, demonstrations, model = (
        folder / f"seed_{seed}" / name for name in ("dataset", "demos", "model")
    )
    if not (dataset / "meta/info.json").exists():
        write_demonstrations(demonstrations, seed)
        write_dataset(dataset, seed)
    if not model.exists():
        ae2(
            "train", dataset, "--episodes", f":{PRACTISED}", "--exo", demonstrations, "--out", model
        )
    return dataset, model
