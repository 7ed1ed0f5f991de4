"""From an exported encoder and the training clips to a model that can track."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ae2_ros.encoder import Encoder, EncoderSpec
from ae2_ros.encoder.session import Session
from ae2_ros.evaluation.live_runs import Run
from ae2_ros.evaluation.self_check import MOST_RUNS, self_check
from ae2_ros.learning.anchoring import Anchors, anchor_clips
from ae2_ros.learning.anchoring.idle import working_frames
from ae2_ros.learning.frame_cache import CachedClip
from ae2_ros.learning.heads.linear import left_out
from ae2_ros.learning.targets import folds
from ae2_ros.progress_bar import with_progress
from ae2_ros.task import Model
from ae2_ros.task.appearance import Appearance, blank_frames, motion
from ae2_ros.task.references import Reference, encode_thumbnail

DESCRIPTORS_PER_CLIP = 150  # about this many are kept in memory


def assemble_model(
    onnx: bytes,
    spec: EncoderSpec,
    clips: Sequence[CachedClip],
    phases: tuple[str, ...],
    training: Mapping[str, Any],
    anchors: Anchors | None = None,
) -> Model:
    """Embed the clips as references, learn what the task looks like, and check the result.

    With `anchors`, the encoder is the default one that was trained on them, and each clip is
    embedded by the member that left it out. Without, the embeddings align the clips.
    """
    encoder = Encoder(Session(onnx, spec), spec)
    fold = folds(clips) if anchors else dict.fromkeys(clips, -1)
    embeddings: dict[CachedClip, NDArray[np.float32]] = {}
    kept, replays, motions = {}, {}, []
    for clip in with_progress(clips, "Embedding", len(clips)):
        seen = encoder.embed(zip(clip.images, clip.stamps, strict=True))
        embeddings[clip] = seen.embeddings
        if fold[clip] >= 0:
            embeddings[clip] = left_out(torch.from_numpy(seen.embeddings), fold[clip]).numpy()
        frames, stamps = working_frames(clip)
        stride = max(round(len(frames) / DESCRIPTORS_PER_CLIP), 1)
        kept[clip] = frames[::stride]
        replays[clip] = replace(seen, embeddings=embeddings[clip]).take(
            kept[clip], stamps[::stride]
        )
        if clip.clip.view == "ego":
            motions.append(motion(seen.descriptors, seen.stamps)[frames])
    anchors = anchors or anchor_clips(
        clips, phases, lambda clip, rows: embeddings[clip][rows], across_views=True
    )

    by_view: dict[str, list[NDArray]] = {}
    for clip in clips:
        by_view.setdefault(clip.clip.view, []).append(replays[clip].descriptors)
    blanks = encoder.embed(blank_frames(spec.image_size)).descriptors
    appearance = Appearance.fit(by_view, blanks, np.concatenate(motions))
    has_exo = "exo" in by_view
    references = tuple(
        _reference(clip, anchors.progress[clip], embeddings[clip], has_exo) for clip in clips
    )
    model = Model(onnx, spec, anchors.graph, references, appearance)

    runs = []
    ego = [clip for clip in clips if clip.clip.view == "ego"]
    for clip in ego[:: -(-len(ego) // MOST_RUNS)]:
        progress = anchors.progress[clip][kept[clip]]
        steps = model.graph.step_of(progress)
        runs.append(Run(clip.clip.recording.name, replays[clip], steps, progress))
    check = self_check(model, runs, left_out=fold[ego[0]] >= 0)
    record = {**training, "self_check": asdict(check)}
    return replace(model, training=record, temperature=check.temperature)


def _reference(
    cached: CachedClip, progress: NDArray, embeddings: NDArray[np.float32], has_exo: bool
) -> Reference:
    clip = cached.clip
    shown = clip.view == "exo" or clip.labels is not None or not has_exo
    thumbnails = (
        [encode_thumbnail(image, cached.aspect) for image in cached.images] if shown else []
    )
    name, content = clip.recording.name, clip.recording.fingerprint()
    return Reference(name, clip.view, cached.stamps, progress, embeddings, thumbnails, content)
