"""Decode one JPEG or PNG, and say what is wrong with a frame that cannot be used."""

import struct
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.limits import MAX_SIDE

Fault = Literal["empty", "cut_short", "step", "size", "depth", "encoding", "corrupt"]

_JPEG, _PNG = b"\xff\xd8", b"\x89PNG"
_JPEG_FRAME_HEADERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_SCAN, _JPEG_END = 0xDA, b"\xff\xd9"


class BadFrame(Ae2Error):
    """One frame that cannot be used. `kind` groups them, for counts and throttled warnings."""

    def __init__(self, kind: Fault, message: str) -> None:
        super().__init__(kind, message)
        self.kind = kind

    def __str__(self) -> str:
        return self.args[1]


def check_frame_size(width: int, height: int) -> None:
    """Refuse a size that no camera has, before memory is spent on it."""
    if min(width, height) == 0:
        raise BadFrame("empty", f"The image is empty ({width} x {height} pixels).")
    if max(width, height) > MAX_SIDE:
        raise BadFrame(
            "size", f"The image is {width} x {height} pixels; the limit is {MAX_SIDE} a side."
        )


def decode_picture(data: bytes, flags: int = cv2.IMREAD_COLOR) -> NDArray[np.uint8]:
    """Decode a JPEG or PNG with OpenCV's `flags`; colour comes in OpenCV's order, BGR."""
    if not data:
        raise BadFrame("empty", "The image is empty (0 bytes).")
    if not data.startswith((_JPEG, _PNG)):
        raise BadFrame("corrupt", "The compressed image is neither a JPEG nor a PNG.")
    try:
        width, height, whole = _jpeg_header(data) if data.startswith(_JPEG) else _png_header(data)
    except struct.error:
        whole = False
    if not whole:  # decoders fill what is missing with grey, and say nothing
        raise BadFrame("cut_short", f"The compressed image is cut short at {len(data)} bytes.")
    check_frame_size(width, height)
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None:
        raise BadFrame("corrupt", "The compressed image is damaged.")
    return np.asarray(pixels, np.uint8)


def picture_rgb(content: bytes, source: object) -> NDArray[np.uint8]:
    """Decode a stored picture, upright; `source` names it if it cannot be."""
    try:
        pixels = decode_picture(content)
    except BadFrame as error:
        raise Ae2Error(f"{source}: {error}") from error
    cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, dst=pixels)
    return pixels


def _png_header(data: bytes) -> tuple[int, int, bool]:
    width, height = struct.unpack_from(">II", data, 16)
    return width, height, data.rfind(b"IEND") > 0


def _jpeg_header(data: bytes) -> tuple[int, int, bool]:
    """Walk the segments up to the pixel data, which steps over any embedded thumbnail."""
    width = height = 0
    position = len(_JPEG)
    while True:
        lead, marker, length = struct.unpack_from(">BBH", data, position)
        if lead != 0xFF:
            raise BadFrame("corrupt", "The JPEG's header is damaged.")
        if marker == _JPEG_SCAN:
            return width, height, data.rfind(_JPEG_END) > position
        if marker in _JPEG_FRAME_HEADERS:
            height, width = struct.unpack_from(">HH", data, position + 5)
        position += 1 if marker == 0xFF else 2 + length  # 0xFF is padding
