import array
import pickle

import cv2
import numpy as np
import pytest
from rosbags.image.image import ENCODINGMAP

from ae2_ros.recordings import BadFrame, decode_image

messages = pytest.importorskip("sensor_msgs.msg")

ORANGE = (200, 120, 40)
FLAT = np.full((8, 12, 3), ORANGE, np.uint8)
NOISE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), dtype=np.uint8)


def raw(pixels, encoding, padding=0, **changes):
    rows = np.pad(pixels.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)))
    fields = {
        "height": pixels.shape[0],
        "width": pixels.shape[1],
        "encoding": encoding,
        "step": rows.shape[1],
        "is_bigendian": int(pixels.dtype.byteorder == ">"),
        "data": array.array("B", rows.tobytes()),
    }
    return messages.Image(**fields | changes)


def compressed(data, format="jpeg"):
    return messages.CompressedImage(format=format, data=array.array("B", data))


def encoded(rgb, suffix):
    return cv2.imencode(suffix, rgb[..., ::-1])[1].tobytes()


def mosaic(order):
    tile = np.array([ORANGE["rgb".index(colour)] for colour in order], np.uint8)
    return np.tile(tile.reshape(2, 2), (4, 6))


def packed(*four_bytes):
    return np.tile(np.array(four_bytes, np.uint8), (8, 6)).reshape(8, 12, 2)


Y, U, V = 132, 81, 169  # ORANGE by BT.601
ORANGE_AS = {
    "rgb8": FLAT,
    "bgr8": FLAT[..., ::-1].copy(),
    "8UC3": FLAT[..., ::-1].copy(),
    "RGB8": FLAT,
    "rgba8": np.dstack([FLAT, FLAT[..., 0]]),
    "bgra8": np.dstack([FLAT[..., ::-1], FLAT[..., 0]]),
    "rgb16": FLAT.astype(np.uint16) * 257,
    "yuv422": packed(U, Y, V, Y),
    "uyvy": packed(U, Y, V, Y),
    "yuv422_yuy2": packed(Y, U, Y, V),
    "yuyv": packed(Y, U, Y, V),
    "bayer_rggb16": mosaic("rggb").astype(np.uint16) * 257,
    **{f"bayer_{order}8": mosaic(order) for order in ("rggb", "bggr", "gbrg", "grbg")},
}


@pytest.mark.parametrize("padding", [0, 7])
@pytest.mark.parametrize("encoding", ORANGE_AS)
def test_orange_is_orange_in_every_encoding(encoding, padding):
    rgb = decode_image(raw(ORANGE_AS[encoding], encoding, padding))
    assert rgb.dtype == np.uint8 and rgb.flags.c_contiguous
    np.testing.assert_allclose(rgb, FLAT, atol=2 if "y" in encoding[:2] else 0)


@pytest.mark.parametrize(("encoding", "colour"), [("nv12", (U, V)), ("nv21", (V, U))])
def test_semi_planar(encoding, colour):
    planes = np.vstack([np.full((8, 12), Y), np.tile(colour, (4, 6))]).astype(np.uint8)
    np.testing.assert_allclose(decode_image(raw(planes, encoding, height=8)), FLAT, atol=2)


@pytest.mark.parametrize("dtype", ["<u2", ">u2"])
def test_mono16_in_either_byte_order(dtype):
    rgb = decode_image(raw(np.array([[0, 0x4000, 0xFFFF]], dtype), "mono16", padding=1))
    assert rgb.tolist() == [[[0] * 3, [64] * 3, [255] * 3]]


@pytest.mark.parametrize(
    "encoding",
    ["rgb8", "bgr8", "rgba8", "bgra8", "mono8", "yuv422"]
    + [f"bayer_{order}8" for order in ("rggb", "bggr", "gbrg")],
)
def test_agrees_with_cv_bridge(encoding):
    """PyPI's port of cv_bridge converts no others; the known colours above cover those."""
    convert = pytest.importorskip("cv_bridge.boost.cv_bridge_boost").cvtColor2
    bits, _, dtype, channels = ENCODINGMAP[encoding]
    pixels = np.random.default_rng(1).integers(0, 2**bits, (10, 16, channels)).astype(dtype)
    rgb = decode_image(raw(pixels, encoding))
    np.testing.assert_array_equal(rgb, convert(pixels, encoding, "rgb8"))


def test_rgb8_is_not_copied():
    message = raw(NOISE, "rgb8")
    assert np.shares_memory(decode_image(message), np.frombuffer(message.data, np.uint8))


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (compressed(encoded(FLAT, ".jpg")), FLAT),
        (compressed(encoded(FLAT, ".jpg") + bytes(64), "rgb8; jpeg compressed bgr8"), FLAT),
        (compressed(encoded(FLAT[..., ::-1], ".jpg"), "rgb8; jpeg compressed rgb8"), FLAT),
        (compressed(encoded(NOISE, ".png"), "png"), NOISE),
        (compressed(cv2.imencode(".png", mosaic("grbg"))[1], "bayer_grbg8; png compressed "), FLAT),
        (compressed(cv2.imencode(".png", NOISE[..., 0])[1], "mono8; png"), NOISE[..., [0, 0, 0]]),
    ],
)
def test_compressed(message, expected):
    np.testing.assert_allclose(decode_image(message), expected, atol=2)


JPEG, PNG = encoded(NOISE, ".jpg"), encoded(NOISE, ".png")
SIZE_AT = JPEG.index(b"\xff\xc0") + 5


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        (messages.Image(), "empty"),
        (raw(FLAT, "rgb8", data=array.array("B")), "empty"),
        (compressed(b""), "empty"),
        (raw(FLAT, "rgb8", height=9), "cut_short"),
        (compressed(JPEG[:-200]), "cut_short"),
        (compressed(JPEG[:30]), "cut_short"),
        (compressed(PNG[:-200]), "cut_short"),
        (raw(FLAT, "rgb8", step=12), "step"),
        (raw(FLAT, "rgb8", step=0), "step"),
        (raw(FLAT, "rgb8", padding=4, step=36), "step"),
        (raw(FLAT, "rgb8", width=2**31), "size"),
        (raw(packed(U, Y, V, Y)[:, :11].copy(), "yuv422"), "size"),
        (compressed(JPEG[:SIZE_AT] + b"\x70\0\x70\0" + JPEG[SIZE_AT + 4 :]), "size"),
        (compressed(encoded(np.zeros((1, 9000, 3), np.uint8), ".png")), "size"),
        (raw(np.ones((4, 4), np.uint16), "16UC1"), "depth"),
        (raw(np.ones((4, 4), np.float32), "32FC1"), "depth"),
        (compressed(PNG, "16UC1; compressedDepth png"), "depth"),
        (compressed(b"RIFF....WEBP", "webp"), "encoding"),
        (raw(FLAT, "hsv8"), "encoding"),
        (compressed(b"not a picture"), "corrupt"),
        (compressed(b"\xff\xd8" + bytes(100) + b"\xff\xd9"), "corrupt"),
        (compressed(PNG[:100] + bytes(50) + PNG[150:]), "corrupt"),
    ],
)
def test_a_bad_frame_is_told_by_kind(message, kind):
    with pytest.raises(BadFrame) as caught:
        decode_image(message)
    assert caught.value.kind == kind
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
