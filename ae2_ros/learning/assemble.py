"""From an exported encoder and clips to the vectors that a model is fitted on. Needs no torch."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ae2_ros.cache import digest
from ae2_ros.encoder import Embedded, Encoder
from ae2_ros.learning.close_ups import with_close_ups
from ae2_ros.learning.frame_cache import CachedClip
from ae2_ros.learning.nuisances import blank_frames, on_another_day
from ae2_ros.progress_bar import with_progress
from ae2_ros.task.observation.appearance import Appearance
from ae2_ros.task.references import Reference, encode_thumbnail

MOST_FRAMES = 1500  # that are kept of a clip
LONG_CLIP, LONG_CLIP_RATE = 30.0, 5.0  # seconds; frames a second that are kept of a longer one
PICTURED_RUNS = 3  # of the robot's runs keep their pictures, to show the boundaries on
VARIED_FRAMES = 600


def embed_references(
    encoder: Encoder, clips: Sequence[CachedClip], rate: float, shown: Sequence[bool]
) -> list[Reference]:
    """Embed whole recordings, the task or not: labels may change later."""
    close_ups = with_close_ups(clips, encoder.spec.close_up, rate)
    runs = [clip for clip in clips if clip.clip.view == "ego"][:PICTURED_RUNS]
    references = []
    for cached, close_up, is_shown in with_progress(
        zip(clips, close_ups, shown, strict=True), "Embedding", len(clips)
    ):
        clip, rows = cached.clip, _kept(cached.all_stamps)
        pictures = cached.all_images[rows] if is_shown or cached in runs else ()
        references.append(
            Reference(
                clip.recording.name,
                clip.view,
                _embed(encoder, cached, rows),
                None if close_up is cached else _embed(encoder, close_up, rows).embeddings,
                [encode_thumbnail(image, cached.aspect) for image in pictures],
                is_shown,
                clip.recording.fingerprint(),
                clip.episode,
                clip.labels,
                clip.outcome,
            )
        )
    return references


def embed_close_ups(encoder: Encoder, clips: Sequence[CachedClip], rate: float) -> list[Embedded]:
    """Only the vectors by which these exo clips are compared with the robot's."""
    close_ups = with_close_ups(clips, encoder.spec.close_up, rate)
    return [
        _embed(encoder, clip, _kept(clip.all_stamps))
        for clip in with_progress(close_ups, "Embedding", len(clips))
    ]


def learn_appearance(encoder: Encoder, clips: Sequence[CachedClip]) -> Appearance:
    """Show the encoder some frames of each clip, as they are and as on another day."""
    pairs: dict[str, list[tuple[Embedded, Embedded]]] = {}
    for clip in clips:
        view = clip.clip.view
        count = -(-VARIED_FRAMES // sum(other.clip.view == view for other in clips))
        count = count if view == "ego" else -(-count // 3)
        plain, varied = (
            encoder.embed_once(
                digest(clip.folder.name, count, vary), partial(_sample, clip, count, vary)
            )
            for vary in (False, True)
        )
        pairs.setdefault(view, []).append((plain, varied))
    blanks = blank_frames(encoder.spec.image_size)
    return Appearance.fit(pairs, encoder.embed(zip(blanks, range(len(blanks)), strict=True)))


def _kept(stamps: NDArray[np.float64]) -> slice:
    rate = LONG_CLIP_RATE if stamps[-1] > LONG_CLIP else np.inf
    wanted = min(len(stamps), rate * stamps[-1], MOST_FRAMES)
    return slice(None, None, max(round(len(stamps) / wanted), 1))


def _embed(encoder: Encoder, clip: CachedClip, rows: slice) -> Embedded:
    return encoder.embed_once(
        digest(clip.folder.name, rows.step),
        lambda: zip(clip.all_images[rows], clip.all_stamps[rows], strict=True),
    )


def _sample(clip: CachedClip, count: int, vary: bool) -> list[tuple[NDArray[np.uint8], float]]:
    rng = np.random.default_rng(int(clip.folder.name, 16))
    images = clip.all_images
    rows = ((np.arange(count) + rng.random(count)) * len(images) / count).astype(int)
    return [
        (on_another_day(image, rng) if vary else image, float(second))
        for second, image in enumerate(images[rows])
    ]
