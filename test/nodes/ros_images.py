"""Image messages, as camera drivers make them."""

import array

import cv2
import numpy as np
from rclpy.time import Time
from sensor_msgs.msg import CompressedImage, Image

BAYER = {"rggb": (0, 1, 1, 2), "bggr": (2, 1, 1, 0), "gbrg": (1, 2, 0, 1), "grbg": (1, 0, 2, 1)}
ENCODINGS = [
    *("rgb8", "bgr8", "rgba8", "bgra8", "mono8", "mono16", "yuv422", "yuv422_yuy2"),
    *(f"bayer_{order}8" for order in BAYER),
]


def stamped(message, seconds):
    message.header.stamp = Time(nanoseconds=round(seconds * 1e9)).to_msg()
    return message


def raw_image(pixels, encoding="rgb8", padding=0, **changes):
    height, width = pixels.shape[:2]
    rows = np.pad(
        np.frombuffer(pixels.tobytes(), np.uint8).reshape(height, -1), ((0, 0), (0, padding))
    )
    fields = {"height": height, "width": width, "encoding": encoding, "step": rows.shape[1]}
    return Image(**{**fields, "data": array.array("B", rows.tobytes()), **changes})


def compressed_image(rgb, kind="jpeg"):
    data = array.array("B", cv2.imencode(f".{kind}", rgb[..., ::-1])[1].tobytes())
    return CompressedImage(format=f"rgb8; {kind} compressed bgr8", data=data)


def pixels_in(encoding, rgb):
    """`rgb`, as a camera with this encoding would send it."""
    if encoding.startswith("mono"):
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        return grey if encoding == "mono8" else grey.astype("<u2") * 257
    if encoding.startswith("bayer"):
        cell = np.reshape(BAYER[encoding[6:10]], (2, 2))
        channels = np.tile(cell, (rgb.shape[0] // 2, rgb.shape[1] // 2))
        return np.take_along_axis(rgb, channels[..., None], 2)
    if encoding.startswith("yuv"):  # BT.601, studio range
        matrix = [[0.257, 0.504, 0.098], [-0.148, -0.291, 0.439], [0.439, -0.368, -0.071]]
        y, u, v = np.moveaxis(rgb @ np.transpose(matrix) + (16, 128, 128), 2, 0)
        chroma = np.where(np.arange(rgb.shape[1]) % 2, v, u)
        return np.dstack((chroma, y) if encoding == "yuv422" else (y, chroma)).round().astype("u1")
    ordered = rgb if encoding.startswith("rgb") else rgb[..., ::-1]
    return np.dstack([ordered, np.full_like(rgb[..., 0], 77)]) if "a" in encoding else ordered
