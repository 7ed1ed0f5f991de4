"""From an exported encoder and the training clips to a model that can track."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ae2_ros.learning.frame_cache import CachedClip
from ae2_ros.learning.progress_bar import with_progress
from ae2_ros.tracking import Calibration, Encoder, EncoderSpec, Model, Timeline
from ae2_ros.tracking.references import Reference, encode_thumbnail
from ae2_ros.tracking.session import Session
from ae2_ros.tracking.timeline import mean_shares, phase_seconds


def assemble_model(
    onnx: bytes,
    spec: EncoderSpec,
    clips: Sequence[CachedClip],
    phases: tuple[str, ...],
    training: Mapping[str, Any],
) -> Model:
    """Embed the training clips; those without labels are placed by elapsed time."""
    encoder = Encoder(Session(onnx, spec), spec)
    steps = {c: c.clip.labels.step_at(c.stamps) for c in clips if c.clip.labels}
    spent = [phase_seconds(s, c.stamps, len(phases)) for c, s in steps.items()]
    shares = mean_shares(spent) if spent else (1.0,)
    duration = np.median([np.ptp(c.stamps) for c in clips if c.clip.view == "ego"])
    timeline = Timeline(phases, shares, tuple(float(duration * share) for share in shares))
    references, descriptors = [], []
    for c in with_progress(clips, "Embedding", len(clips)):
        seen = encoder.embed(zip(c.images, c.stamps, strict=True))
        progress = (
            timeline.progress_of(steps[c], c.stamps) if c in steps else np.linspace(0, 1, len(c))
        )
        shown = c.clip.view == "exo" or c in steps
        jpegs = [encode_thumbnail(image, c.aspect) for image in c.images] if shown else []
        name = c.clip.recording.name
        references.append(Reference(name, c.clip.view, c.stamps, progress, seen.embeddings, jpegs))
        descriptors.append(seen.descriptors[::10])
    calibration = Calibration(sharpness=30.0, novelty_limit=0.3, usual_motion=0.1)
    familiar = np.concatenate(descriptors)
    return Model(onnx, spec, timeline, tuple(references), familiar, calibration, training)
