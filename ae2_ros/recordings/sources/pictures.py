"""Decode one JPEG or PNG, and say what is wrong with a frame that cannot be used."""

import io
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, JpegImagePlugin, PngImagePlugin

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.limits import MAX_SIDE

Fault = Literal["empty", "cut_short", "step", "size", "depth", "encoding", "corrupt"]

# By their first bytes: the header's reader, and the bytes with which the pixels end.
_FORMATS = {
    b"\xff\xd8": (JpegImagePlugin.JpegImageFile, b"\xff\xd9"),
    b"\x89P": (PngImagePlugin.PngImageFile, b"IEND"),
}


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


def is_picture(data: bytes) -> bool:
    """Tell whether `data` starts as a JPEG or a PNG does."""
    return data[:2] in _FORMATS


def decode_picture(data: bytes, flags: int = cv2.IMREAD_COLOR) -> NDArray[np.uint8]:
    """Decode a JPEG or PNG with OpenCV's `flags`; colour comes in OpenCV's order, BGR."""
    if not data:
        raise BadFrame("empty", "The image is empty (0 bytes).")
    if not is_picture(data):
        raise BadFrame("corrupt", "The compressed image is neither a JPEG nor a PNG.")
    read_header, end = _FORMATS[data[:2]]
    file = io.BytesIO(data)
    try:
        size = read_header(file).size
    except Image.DecompressionBombError as error:
        raise BadFrame("size", f"The image is larger than {MAX_SIDE} pixels a side.") from error
    except (SyntaxError, OSError, ValueError) as error:
        if end in data:
            raise BadFrame("corrupt", "The compressed image's header is damaged.") from error
        size = None
    # OpenCV decodes faster than Pillow, but some releases fill what is missing with grey.
    if size is None or data.rfind(end) < file.tell():
        raise BadFrame("cut_short", f"The compressed image is cut short at {len(data)} bytes.")
    check_frame_size(*size)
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
