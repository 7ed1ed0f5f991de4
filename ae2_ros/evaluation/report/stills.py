"""Single frames of the clips, for the report to show."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ae2_ros.encoder import fit_frame
from ae2_ros.recordings import Recording
from ae2_ros.task.references import encode_thumbnail

SIZE = 160  # pixels, the shorter side
ROUNDING = 1e-6  # seconds


@dataclass(frozen=True, eq=False)
class Still:
    """A moment of a clip, and what to write under it."""

    recording: Recording
    stamp: float
    caption: str = ""


def photograph(stills: Iterable[Still]) -> dict[Still, bytes]:
    """A JPEG of each. A clip is read once, as far as its last one, and only these are converted."""
    by_clip = defaultdict(list)
    for still in sorted(stills, key=lambda still: -still.stamp):
        by_clip[id(still.recording)].append(still)
    jpegs = {}
    for waiting in by_clip.values():
        first = None
        for convert, stamp in waiting[0].recording.stored():
            seconds = (0.0 if first is None else stamp - first) + ROUNDING
            if (first is not None and seconds < waiting[-1].stamp) or (rgb := convert()) is None:
                continue
            first = stamp if first is None else first
            while waiting and waiting[-1].stamp <= seconds:
                jpeg = encode_thumbnail(fit_frame(rgb, SIZE), rgb.shape[1] / rgb.shape[0])
                jpegs[waiting.pop()] = jpeg.tobytes()
            if not waiting:
                break
    return jpegs
