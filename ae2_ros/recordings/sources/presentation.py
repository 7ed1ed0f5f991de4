"""Show a decoded video frame as a player would: upright, in ordinary 8-bit colour."""

from typing import Any

import cv2
import numpy as np
from av import VideoFrame
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

_BT2020_PRIMARIES, _PQ_TRANSFER = 9, 16  # code points of ITU-T H.273
_BT2020_TO_BT709 = np.array(  # ITU-R BT.2407
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


class Presenter:
    """Converts the frames of one video, whose first frame tells how."""

    def __init__(self, first: VideoFrame) -> None:
        self._to_8_bits, self._to_rgb = VideoReformatter(), VideoReformatter()
        self._curve = _pq_to_hlg() if first.color_trc == _PQ_TRANSFER else None
        self._wide_gamut = first.color_primaries == _BT2020_PRIMARIES
        # The display matrix sends the pixel (x, y) to (a x + c y, b x + d y).
        matrix: Any = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(matrix, np.int32)[:5]
        self._transpose = abs(b) > abs(a)
        across, down = (c, b) if self._transpose else (a, d)
        self._flip = {(True, False): 1, (False, True): 0, (True, True): -1}.get(
            (bool(across < 0), bool(down < 0))
        )

    def rgb(self, frame: VideoFrame) -> NDArray[np.uint8]:
        """Give (height, width, 3) pixels, by the frame's own colour matrix and range."""
        if frame.format.name.startswith("yuv420p1"):  # 10 or 12 bits: faster in two steps
            frame = self._to_8_bits.reformat(frame, format="yuv420p", threads=1)
        pixels: Any = self._to_rgb.reformat(frame, format="rgb24", threads=1).to_ndarray()
        if self._curve is not None:
            pixels = cv2.LUT(pixels, self._curve)
        if self._wide_gamut:  # on coded values, not on light: exact for greys, close near them
            pixels = cv2.transform(pixels, _BT2020_TO_BT709)
        if self._transpose:
            pixels = cv2.transpose(pixels)
        if self._flip is not None:
            pixels = cv2.flip(pixels, self._flip)
        return np.ascontiguousarray(pixels)  # FFmpeg pads the rows of some widths


def _pq_to_hlg() -> NDArray[np.uint8]:
    """Map PQ codes to HLG codes at 1000 nits, by the curves of ITU-R BT.2100.

    HLG was made to be viewable on ordinary screens, so it needs no curve, and keeps highlights.
    """
    root = np.linspace(0, 1, 256) ** (1 / 78.84375)
    ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
    nits = 10_000 * ratio ** (1 / 0.1593017578125)
    scene = np.minimum(nits / 1000, 1) ** (1 / 1.2)
    bright = 0.17883277 * np.log(np.maximum(12 * scene, 1) - 0.28466892) + 0.55991073
    return np.round(255 * np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)).astype(np.uint8)
