"""`ae2 label`."""

from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa

from ae2_ros.imitation.progress_file import FILE_NAME, ProgressFile
from ae2_ros.imitation.ranks import Rank
from ae2_ros.imitation.review import review
from ae2_ros.progress_bar import with_progress
from ae2_ros.recordings.lerobot.dataset import Dataset
from ae2_ros.sample import model_path
from ae2_ros.task import StepGraph
from ae2_ros.tracker import Tracker


def main(
    model: Path,
    dataset: Path,
    /,
    camera: str | None = None,
    out: Path | None = None,
    device: Literal["auto", "cuda", "cpu"] = "auto",
) -> None:
    """Write progress for every frame of a LeRobot data set, and list the episodes that went wrong.

    A run that was stopped goes on where it was. Under torchrun, the processes share the episodes.

    Args:
        model: A model folder, or `sample`.
        dataset: The data set's root, which holds meta/info.json.
        camera: The robot's own camera, if the data set has several.
        out: Where to write, in place of DATASET/ae2_progress.parquet.
        device: Where the encoder runs.
    """
    rank = Rank.from_environment()
    source = Dataset(dataset)
    key = source.camera(camera)
    rank.claim_gpu()
    tracker = Tracker.load(model, device, rank.threads)
    labels = ProgressFile(out or dataset / FILE_NAME, model_path(model), source, key)

    share = list(source.episodes)[rank.index :: rank.count]
    pending = [episode for episode in share if not labels.has(episode)]
    if len(pending) < len(share):
        print(f"{len(share) - len(pending)} of {len(share)} episodes are labelled already.")
    for episode in with_progress(pending, "Labelling", len(share), len(share) - len(pending)):
        labels.add(episode, tracker)

    table = labels.finish()
    if table is None:
        print(f"Rank {rank.index} of {rank.count} is done; the last one writes {labels.path}.")
    else:
        print(f"{labels.path}: {len(table)} frames of {len(source.episodes)} episodes.")
        _report(table, source.fps, tracker.model.graph)


def _report(table: pa.Table, fps: float, graph: StepGraph) -> None:
    table = table.sort_by([("episode_index", "ascending"), ("frame_index", "ascending")])
    episodes, firsts = np.unique(table["episode_index"].to_numpy(), return_index=True)
    progress, lost = (
        np.split(table[c].to_numpy(), firsts[1:]) for c in ("progress_sparse", "lost")
    )
    flagged = 0
    for row, episode in enumerate(episodes):
        if findings := review(progress[row], lost[row], fps, graph):
            flagged += 1
            print(f"episode {episode}: {'; '.join(findings)}")
    print(f"{len(episodes) - flagged} of {len(episodes)} episodes went straight through.")
