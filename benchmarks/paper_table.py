"""The paper's Table 1 and its ablation, for every method, on the tasks that are named.

    python benchmarks/paper_table.py examples/sample_task [MORE TASKS...]

Without --preset, every method trains a small version of the paper's head on a frozen ResNet-18,
which takes a few minutes a task on one core. docs/paper.md has the method and the results.
"""

import math
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import tyro

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from ae2_ros.errors import Ae2Error
from ae2_ros.evaluation.classification import phase_f1
from ae2_ros.evaluation.representation import EmbeddedClip, score_representation
from ae2_ros.learning.config import PRESETS, TrainConfig, choose
from ae2_ros.learning.feature_cache import cache_features
from ae2_ros.learning.frame_cache import CachedClip, cache_clips
from ae2_ros.learning.learner import Learner
from ae2_ros.learning.network import Network
from ae2_ros.learning.objectives import OBJECTIVES
from ae2_ros.learning.sampling import Pairing
from ae2_ros.learning.settings import with_settings
from ae2_ros.learning.trainer import Trainer, start_accelerator
from ae2_ros.learning.training_clip import prepare_clips
from ae2_ros.learning.validation import box_overlap, embed_clips
from ae2_ros.recordings import Task, TaskOptions, load_task

SMALL = replace(
    PRESETS["paper"],
    backbone="resnet18.a1_in1k",
    fine_tune=False,
    augmented_copies=1,
    image_size=96,
    frame_rate=4.0,
    width=32,
    transformer_width=32,
    steps=120,
    clips_per_step=4,
    frames_per_clip=16,
    hinge_frames=8,
    learning_rate=1e-3,
    validations=3,
)
METHODS: dict[str, dict] = {
    "ActorObserverNet": {"objective": "actor_observer", "objects": False},
    "Single-view TCN": {"objective": "single_view_tcn", "objects": False},
    "Multi-view TCN": {"objective": "multi_view_tcn", "objects": False},
    "CARL": {"objective": "carl", "objects": False},
    "TCC": {"objective": "tcc", "objects": False},
    "GTA": {"objective": "gta", "objects": False},
    "Base DTW": {"objective": "ae2", "objects": False, "hinge_weight": 0.0},
    "+ object": {"objective": "ae2", "objects": True, "hinge_weight": 0.0},
    "+ object + contrast (AE2)": {"objective": "ae2", "objects": True},
}
Splits = Sequence[Sequence[CachedClip]]  # train, val, test


def main(
    tasks: tuple[Path, ...],
    /,
    preset: str | None = None,
    set: tuple[str, ...] = (),
    boxes: Path | None = None,
    only: str = "",
) -> None:
    """Print one Markdown table a task. A task's labels_all.csv is used if it has one.

    Args:
        tasks: Task folders with train and test clips.
        preset: A preset of `ae2 train` that has the paper's head, in place of the small one.
        set: Changes to the preset, such as seed=1.
        boxes: A folder in which TASK.npz, if it is there, holds the boxes of the task TASK.
        only: Train only the methods whose name holds this word.
    """
    config = with_settings(choose("preset", preset, PRESETS) if preset else SMALL, set)
    for path in tasks:
        labels = path / "labels_all.csv"
        own_boxes = boxes / f"{path.name}.npz" if boxes else None
        options = TaskOptions(
            labels=labels if labels.exists() else None,
            boxes=own_boxes if own_boxes and own_boxes.exists() else None,
        )
        print_table(load_task(path, options), config, only)
    print(f"This took {time.process_time() / 60:.1f} core-minutes.")


def print_table(task: Task, config: TrainConfig, only: str) -> None:
    splits = [
        cache_clips(task.select(split), config.image_size, config.frame_rate)
        for split in ("train", "val", "test")
    ]
    clock = score_representation(*(embed(clips, elapsed(clips)) for clips in splits[::2])).table_1()
    print(f"### {task.root.name}\n\n| Method | {' | '.join(clock)} |")
    print("|---|" + "---:|" * len(clock))
    print_row("Clock", list(clock.values()))
    for name, pretrained in (("Random features", False), ("ImageNet features", True)):
        encoder = Network(replace(config, pretrained=pretrained)).to(start_accelerator().device)
        train, test = (embed(clips, pooled(clips, encoder)) for clips in splits[::2])
        print_row(name, list(score_representation(train, test).table_1().values()))
    note = ""
    for name in (name for name in METHODS if only in name):
        method = replace(config, **METHODS[name])
        if applies(method, task):
            scores, note = train_and_score(method, splits)
            print_row(name, scores)
    print(f"\n{note}\n" if note else "", flush=True)


def applies(config: TrainConfig, task: Task) -> bool:
    if config.objects:
        return all(clip.boxes is not None for clip in task.clips)
    ego, exo = ({clip.episode for clip in task.select("train", view)} for view in ("ego", "exo"))
    synchronised = bool(ego & exo - {None})
    return synchronised or OBJECTIVES[config.objective].pairing is not Pairing.SYNCHRONISED


def train_and_score(config: TrainConfig, splits: Splits) -> tuple[list[float], str]:
    """Table 1's columns with the given boxes, as in the paper, and a note on the box head."""
    learner = Learner(config).to(start_accelerator().device)
    encoder = learner.encoder
    train, val, test = (prepare_clips(clips, encoder, clips is splits[0]) for clips in splits)
    Trainer(learner, train, val).run()
    scores = score_representation(
        *(embed_clips(encoder, c, own_boxes=False) for c in (train, test))
    )
    note = ""
    if (overlap := box_overlap(encoder, test)) is not None:
        own = phase_f1(embed_clips(encoder, train), embed_clips(encoder, test))
        note = (
            f"AE2's box head overlaps the given test boxes by {overlap:.2f}. Regular F1 is "
            f"{100 * own:.1f} with its boxes and {100 * scores.f1['regular']:.1f} "
            "with the given ones."
        )
    return list(scores.table_1().values()), note


def elapsed(clips: Sequence[CachedClip]) -> Iterator[np.ndarray]:
    return ((clip.stamps - clip.stamps[0])[:, None] for clip in clips)


def pooled(clips: Sequence[CachedClip], encoder: Network) -> Iterator[np.ndarray]:
    for [plain] in cache_features(clips, encoder.trunk):
        mean = torch.from_numpy(plain.deep.mean((1, 2), dtype=np.float32))
        yield torch.nn.functional.normalize(mean, dim=-1).numpy()


def embed(clips: Sequence[CachedClip], embeddings: Iterator[np.ndarray]) -> list[EmbeddedClip]:
    return [
        EmbeddedClip(
            own, clip.clip.labels and clip.clip.labels.step_at(clip.stamps), clip.clip.view
        )
        for clip, own in zip(clips, embeddings, strict=True)
    ]


def print_row(name: str, scores: Sequence[float]) -> None:
    digits = [1] * (len(scores) - 2) + [2, 2]
    cells = ["-" if math.isnan(s) else f"{s:.{d}f}" for s, d in zip(scores, digits, strict=True)]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    try:
        tyro.cli(main)
    except Ae2Error as error:
        sys.exit(str(error))
