"""From a task to a model folder: decode, train, export, embed the clips, fit the steps."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ae2_ros.cache import cached, digest
from ae2_ros.drawing.boundary_sheet import draw_boundaries
from ae2_ros.encoder import Encoder, EncoderSpec
from ae2_ros.encoder.session import Session
from ae2_ros.errors import Ae2Error
from ae2_ros.learning.activations import BLOCK_FRAMES
from ae2_ros.learning.assemble import embed_references, learn_appearance
from ae2_ros.learning.checkpoint import Checkpoint, load_encoder
from ae2_ros.learning.config import TrainConfig
from ae2_ros.learning.export import export_encoder
from ae2_ros.learning.frame_cache import CachedClip, cache_clips
from ae2_ros.learning.learner import Learner
from ae2_ros.learning.network import Network
from ae2_ros.learning.quantise import quantise
from ae2_ros.learning.trainer import Trainer, start_accelerator
from ae2_ros.learning.training_clip import prepare_clips
from ae2_ros.learning.validation import box_overlap
from ae2_ros.recordings import Task
from ae2_ros.recordings.task import Split
from ae2_ros.task import Model, check_replaceable, write_model
from ae2_ros.task.fit import fit_model
from ae2_ros.task.model import Exported

SAMPLED_FRAMES = 192  # on which the descriptor and the int8 graph are set up
CHECK_FRAMES = 6
logger = logging.getLogger(__name__)


def train_model(
    task: Task, config: TrainConfig, out: Path, checkpoint: Path | None = None
) -> Model | None:
    """Train, or go on training, and write the model to `out`. With torchrun, only rank 0 does."""
    check_replaceable(out)
    task.require_training_clips()
    if checkpoint and checkpoint.resolve().is_relative_to(out.resolve()):
        raise Ae2Error(f"Keep the checkpoint {checkpoint} outside the model folder {out}.")
    if config.objects:
        _require_boxes(task)
    accelerator = start_accelerator()
    learner = Learner(config).to(accelerator.device)
    decoded = _cache(task, "train", config)
    clips = prepare_clips(decoded, learner.encoder)
    val_cached = _cache(task, "val", config) if config.validations else []
    val_clips = prepare_clips(val_cached, learner.encoder, augment=False)

    trainer = Trainer(learner, clips, val_clips, checkpoint)
    if accelerator.is_main_process:
        logger.info(f"Training on {accelerator.device.type}; the checkpoint is {trainer.path}")
    state = trainer.run()
    accelerator.end_training()
    if not accelerator.is_main_process:
        return None
    record = _record(state)
    for split, judged in (("val", val_clips), ("train", clips)):
        if (overlap := box_overlap(learner.encoder, judged)) is not None:
            logger.info(f"The box head overlaps the {split} clips' boxes by {overlap:.2f} (IoU).")
            record[f"box_overlap_{split}"] = overlap
    return _write(learner.encoder, state, decoded, record, out)


def export_model(checkpoint: Path, task: Task, out: Path) -> Model:
    """Write a model from a checkpoint, finished or not, fitted on `task`'s clips."""
    check_replaceable(out)
    task.require_training_clips()
    network, state = load_encoder(checkpoint)
    return _write(network, state, _cache(task, "train", network.config), _record(state), out)


def _require_boxes(task: Task) -> None:
    for clip in task.select("train"):
        if clip.boxes is None:
            raise Ae2Error(
                f"{clip.recording.name} has no boxes, which the object tokens need; "
                f"run ae2 detect {task.root}, or train with --set objects=false."
            )


def _cache(task: Task, split: Split, config: TrainConfig) -> list[CachedClip]:
    return cache_clips(task.select(split), config.image_size, config.frame_rate)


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
    network: Network,
    state: Checkpoint,
    clips: Sequence[CachedClip],
    record: dict[str, Any],
    out: Path,
) -> Model:
    runs = [clip for clip in clips if clip.clip.view == "ego"]
    exported = _export(network, state, runs, clips)
    probes = list(_sample(clips, CHECK_FRAMES))
    session = Session(exported.onnx, exported.spec, probes=probes, int8=exported.int8)
    encoder = Encoder(session, exported.spec)
    shown = [len(runs) == len(clips) or c not in runs or bool(c.clip.labels) for c in clips]
    references = embed_references(encoder, clips, network.config.frame_rate, shown)
    appearance = learn_appearance(encoder, clips)
    logger.info("Fitting the steps.")
    model = fit_model(exported, references, appearance, record)
    write_model(model, out, draw_boundaries)
    return model


def _export(
    network: Network, state: Checkpoint, runs: Sequence[CachedClip], clips: Sequence[CachedClip]
) -> Exported:
    """Kept in the cache, so that training again with other labels only fits."""

    def fill(folder: Path) -> None:
        logger.info("Exporting to ONNX.")
        with torch.no_grad():
            blocks = torch.tensor(_sample(runs, SAMPLED_FRAMES)).split(BLOCK_FRAMES)
            maps = [network.trunk(block.to(network.device)).deep for block in blocks]
        network.descriptor.adapt(torch.cat(maps))
        onnx, spec = export_encoder(network, _sample(clips, CHECK_FRAMES))
        (folder / "fp32.onnx").write_bytes(onnx)
        (folder / "int8.onnx").write_bytes(quantise(onnx, spec, _sample(clips, SAMPLED_FRAMES)))
        (folder / "spec.json").write_text(json.dumps(asdict(spec)))

    weights = [tensor.cpu().numpy() for tensor in network.state_dict().values()]
    sources = [(clip.folder.name, clip.clip.view) for clip in clips]
    entry = cached("exports", digest(state.run, sources, *weights), fill)
    spec = EncoderSpec.from_json(json.loads((entry / "spec.json").read_bytes()))
    return Exported((entry / "fp32.onnx").read_bytes(), spec, (entry / "int8.onnx").read_bytes())


def _sample(clips: Sequence[CachedClip], count: int) -> NDArray[np.uint8]:
    """Frames from all the clips, and from all along them."""
    along = (np.arange(count) * 0.618) % 1
    owners = [clips[index * len(clips) // count] for index in range(count)]
    return np.array(
        [c.all_images[int(at * len(c.all_stamps))] for c, at in zip(owners, along, strict=True)]
    )
