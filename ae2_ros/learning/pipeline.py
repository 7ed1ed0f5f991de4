"""From a task to a model folder: decode, train, export, embed the demonstrations."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ae2_ros.errors import Ae2Error
from ae2_ros.evaluation.self_check import SelfCheck
from ae2_ros.learning.anchoring import Anchors
from ae2_ros.learning.assemble import assemble_model
from ae2_ros.learning.checkpoint import Checkpoint, load_encoder
from ae2_ros.learning.config import TrainConfig
from ae2_ros.learning.export import export_encoder
from ae2_ros.learning.frame_cache import CachedClip, cache_clips
from ae2_ros.learning.learner import Learner
from ae2_ros.learning.network import Network
from ae2_ros.learning.targets import anchor_by_trunk, scale_head, with_targets
from ae2_ros.learning.trainer import Trainer, start_accelerator
from ae2_ros.learning.training_clip import TrainingClip, prepare_clips
from ae2_ros.learning.validation import box_overlap
from ae2_ros.recordings import Task
from ae2_ros.recordings.task import Split
from ae2_ros.task import check_replaceable, write_model

CHECK_FRAMES = 5
logger = logging.getLogger(__name__)


def train_model(task: Task, config: TrainConfig, out: Path, checkpoint: Path | None = None) -> None:
    """Train, or go on training, and write the model to `out`. With torchrun, rank 0 writes it."""
    check_replaceable(out)
    task.require_training_clips()
    if checkpoint and checkpoint.resolve().is_relative_to(out.resolve()):
        raise Ae2Error(f"Keep the checkpoint {checkpoint} outside the model folder {out}.")
    if config.objects:
        _require_boxes(task)
    accelerator = start_accelerator()
    learner = Learner(config).to(accelerator.device)
    clips, anchors = prepare_training(task, learner.encoder)
    val_cached = _cache(task, "val", config) if config.validations else []
    val_clips = prepare_clips(val_cached, learner.encoder, augment=False)

    trainer = Trainer(learner, clips, val_clips, checkpoint)
    if accelerator.is_main_process:
        logger.info(f"Training on {accelerator.device.type}; the checkpoint is {trainer.path}")
    record = _record(trainer.run())
    accelerator.end_training()
    if not accelerator.is_main_process:
        return
    for split, judged in (("val", val_clips), ("train", clips)):
        if (overlap := box_overlap(learner.encoder, judged)) is not None:
            logger.info(f"The box head overlaps the {split} clips' boxes by {overlap:.2f} (IoU).")
            record[f"box_overlap_{split}"] = overlap
    _write(learner.encoder, [clip.cached for clip in clips], task, anchors, record, out)


def export_model(checkpoint: Path, task: Task, out: Path) -> None:
    """Write a model from a checkpoint, finished or not, with `task`'s demonstrations."""
    check_replaceable(out)
    task.require_training_clips()
    encoder, state = load_encoder(checkpoint)
    cached = _cache(task, "train", encoder.config)
    _write(encoder, cached, task, _anchors(cached, task, encoder), _record(state), out)


def prepare_training(task: Task, encoder: Network) -> tuple[list[TrainingClip], Anchors | None]:
    """The task's training clips, with targets and a scaled head if the objective is anchored."""
    cached = _cache(task, "train", encoder.config)
    clips, anchors = prepare_clips(cached, encoder), _anchors(cached, task, encoder)
    if anchors:
        clips = with_targets(clips, anchors)
        scale_head(cached, encoder)
    return clips, anchors


def _require_boxes(task: Task) -> None:
    for clip in task.select("train"):
        if clip.boxes is None:
            raise Ae2Error(
                f"{clip.recording.name} has no boxes, which the object tokens need; "
                f"run ae2 detect {task.root}, or train with --set objects=false."
            )


def _cache(task: Task, split: Split, config: TrainConfig) -> list[CachedClip]:
    return cache_clips(task.select(split), config.image_size, config.frame_rate)


def _anchors(clips: Sequence[CachedClip], task: Task, encoder: Network) -> Anchors | None:
    anchored = encoder.config.objective == "anchored"
    return anchor_by_trunk(clips, task.phases, encoder) if anchored else None


def _record(checkpoint: Checkpoint) -> dict[str, Any]:
    """What model.json says of the training."""
    if checkpoint.validation_score is not None:
        logger.info(f"The weights of step {checkpoint.encoder_step} did best on the val clips.")
    return {
        "config": checkpoint.settings,
        "step": checkpoint.encoder_step,
        "validation_score": checkpoint.validation_score,
    }


def _write(
    encoder: Network,
    clips: Sequence[CachedClip],
    task: Task,
    anchors: Anchors | None,
    record: dict[str, Any],
    out: Path,
) -> None:
    logger.info("Exporting to ONNX.")
    frames = np.linspace(0, len(clips[0]) - 1, CHECK_FRAMES).astype(int)
    onnx, spec = export_encoder(encoder, clips[0].images[frames])
    model = assemble_model(onnx, spec, clips, task.phases, record, anchors)
    write_model(model, out)
    logger.info(SelfCheck(**model.training["self_check"]).verdict())
    logger.info(f"Wrote {out}")
