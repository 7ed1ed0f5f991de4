"""Frames of one view beside their nearest frames in the other (the paper's Figures 4 and 7)."""

from collections.abc import Sequence
from typing import NamedTuple

from ae2_ros.encoder import fit_frame
from ae2_ros.evaluation.report.contents import ShownClip
from ae2_ros.evaluation.warping import cosine_cost
from ae2_ros.task.references import encode_thumbnail

QUERY_PLACES = (0.125, 0.375, 0.625, 0.875)  # along the clip; fixed, so not chosen to look good
ANSWERS = 4
THUMBNAIL_SIZE = 160  # pixels, the shorter side


class Moment(NamedTuple):
    """One frame of a clip."""

    shown: ShownClip
    frame: int

    @property
    def stamp(self) -> float:
        return float(self.shown.stamps[self.frame])

    @property
    def step(self) -> int:
        return int(self.shown.steps[self.frame])


def retrieve(asking: Sequence[ShownClip], answering: Sequence[ShownClip]) -> list[list[Moment]]:
    """Strips of a query and then the nearest frame in each of the nearest answering clips."""
    strips = []
    for number, place in enumerate(QUERY_PLACES):
        clip = asking[number % len(asking)]
        query = Moment(clip, int(place * len(clip.stamps)))
        costs = {a: cosine_cost(a.embeddings, clip.embeddings[query.frame]) for a in answering}
        nearest = sorted(costs, key=lambda answer: costs[answer].min())[:ANSWERS]
        strips.append([query, *(Moment(a, int(costs[a].argmin())) for a in nearest)])
    return strips


def thumbnails(moments: Sequence[Moment]) -> dict[Moment, bytes]:
    """A JPEG of each moment, decoding each clip once."""
    pictures = {}
    for shown in {moment.shown for moment in moments}:
        wanted = {moment.stamp: moment for moment in moments if moment.shown is shown}
        for rgb, stamp in shown.clip.recording.frames():
            if stamp in wanted:
                jpeg = encode_thumbnail(fit_frame(rgb, THUMBNAIL_SIZE), rgb.shape[1] / rgb.shape[0])
                pictures[wanted[stamp]] = jpeg.tobytes()
    return pictures
