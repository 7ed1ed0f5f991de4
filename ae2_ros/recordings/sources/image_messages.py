"""Turn sensor_msgs' `Image` and `CompressedImage` into RGB, live or from a bag.

rosbags-image converts the colours. The layout is read here, since it ignores row padding.
"""

import re
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from rosbags.image.image import ENCODINGMAP, convert_color

from ae2_ros.recordings.sources.pictures import (
    BadFrame,
    check_frame_size,
    decode_picture,
    is_picture,
)

__all__ = ["BadFrame", "decode_image", "is_depth", "video_codec"]

_DEPTH_ENCODINGS = ("16UC1", "16SC1", "32FC1", "64FC1")
# OpenCV's types name no colours, so OpenCV's own order is taken.
_ALIASES = {"8UC1": "mono8", "8UC3": "bgr8", "8UC4": "bgra8", "16UC3": "bgr16", "16UC4": "bgra16"}
_VIDEO_CODECS = {"h264": r"[hx]\.?264|avc", "hevc": r"[hx]\.?265|hevc"}  # as in "h264_nvenc"
_SEMI_PLANAR = ("nv12", "nv21")  # half as many rows of colour follow the rows of brightness
_AS_STORED = cv2.IMREAD_IGNORE_ORIENTATION


def decode_image(message: Any) -> NDArray[np.uint8]:
    """Give an image message, rclpy's or rosbags', as RGB of shape (height, width, 3).

    The result of an `rgb8` message shares its memory. Raises `BadFrame`.
    """
    if is_depth(message):
        raise BadFrame("depth", "The image holds depth; use the camera's colour topic.")
    return _raw(message) if hasattr(message, "step") else _compressed(message)


def is_depth(message: Any) -> bool:
    """Tell whether an image message holds distances, not light."""
    return _format(message).startswith(_DEPTH_ENCODINGS) or "compressedDepth" in _format(message)


def video_codec(message: Any) -> str | None:
    """FFmpeg's name of the codec, if the message is a packet of an H.264 or H.265 stream."""
    stated = _format(message).lower()
    return next((name for name, known in _VIDEO_CODECS.items() if re.search(known, stated)), None)


def _format(message: Any) -> str:
    return message.format if hasattr(message, "format") else message.encoding


def _raw(message: Any) -> NDArray[np.uint8]:
    width, height, step = message.width, message.height, message.step
    data = np.frombuffer(message.data, np.uint8)
    check_frame_size(width, height)
    if not data.size:
        raise BadFrame("empty", "The image is empty (0 bytes).")
    encoding = _ALIASES.get(message.encoding.upper(), message.encoding.lower())
    if encoding not in ENCODINGMAP:
        raise BadFrame(
            "encoding",
            f"The encoding {encoding[:40]!r} is not one of: {', '.join(ENCODINGMAP)}.",
        )
    bits, _, _, channels = ENCODINGMAP[encoding]
    rows = height * 3 // 2 if encoding in _SEMI_PLANAR else height
    row_bytes = width * channels * bits // 8
    layout = f"{width} x {height} {encoding} with step {step}"
    if step < row_bytes or data.size >= (step + 1) * rows:  # less than a byte a row is padding
        raise BadFrame("step", f"The step is wrong: {data.size} bytes are not {layout}.")
    if data.size < step * rows:
        raise BadFrame("cut_short", f"The image is cut short: {data.size} bytes for {layout}.")

    pixels: Any = data[: step * rows].reshape(rows, step)[:, :row_bytes]
    if bits == 16:
        wide = pixels.view(">u2" if message.is_bigendian else "<u2")
        pixels = cv2.convertScaleAbs(np.ascontiguousarray(wide, np.uint16), alpha=255 / 65535)
        encoding = encoding.replace("16", "8")
    return _to_rgb(pixels.reshape(rows, width, channels), encoding)


def _compressed(message: Any) -> NDArray[np.uint8]:
    """Decode by content. The format reads "jpeg", or "rgb8; jpeg compressed bgr8"."""
    data, stated = bytes(message.data), _format(message)
    if data and not is_picture(data) and not re.search("jpe?g|png|^$", stated.lower()):
        raise BadFrame(
            "encoding",
            f"The compressed format {stated[:60]!r} is not read. "
            "JPEG and PNG are, and in bags H.264 and H.265.",
        )
    source = stated.partition(";")[0].strip().replace("16", "8")
    if source.startswith("bayer") and source in ENCODINGMAP and "bgr" not in stated:
        return _to_rgb(decode_picture(data, cv2.IMREAD_GRAYSCALE | _AS_STORED), source)
    pixels = decode_picture(data, cv2.IMREAD_COLOR | _AS_STORED)
    if "compressed rgb" not in stated:
        cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, dst=pixels)
    return pixels


def _to_rgb(pixels: NDArray[np.uint8], encoding: str) -> NDArray[np.uint8]:
    try:
        return np.ascontiguousarray(convert_color(pixels, encoding, "rgb8"), np.uint8)
    except cv2.error as error:  # such as an odd width in YUV
        raise BadFrame(
            "size", f"An image in {encoding} cannot be {pixels.shape[1]} x {len(pixels)} pixels."
        ) from error
