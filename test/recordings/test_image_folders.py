import numpy as np
import pytest
from recording_files import numbers, png, ramp, stamps

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import open_recording


def write_images(folder, *names):
    for name, rgb in zip(names, ramp(), strict=False):
        (folder / name).write_bytes(png(rgb))
    return folder


def test_images_go_by_number_at_the_stated_rate(tmp_path):
    write_images(tmp_path, "f8.PNG", "f9.png", "f10.png", "f12.png", "cover.png", "._f11.png")
    (tmp_path / "fps.txt").write_text("2,5\r\n")
    assert numbers(open_recording(tmp_path)) == [0, 1, 2, 3]
    assert stamps(open_recording(tmp_path)) == [0, 0.4, 0.8, 1.6]


def test_an_assumed_rate_is_said(tmp_path, caplog):
    assert stamps(open_recording(write_images(tmp_path, "0.png", "1.png"))) == [0, 1 / 30]
    assert "fps.txt" in caplog.text


@pytest.mark.parametrize(
    "names",
    [
        ("1305031102.175.png", "1305031102.425.png"),
        (f"{14 * 10**17}.png", f"{14 * 10**17 + 25 * 10**7}.png"),
    ],
)
def test_names_that_are_unix_times_are_the_stamps(tmp_path, names):
    assert stamps(open_recording(write_images(tmp_path, *names))) == [0, 0.25]


def test_colours_are_rgb(tmp_path):
    for name in ("0.png", "1.png"):
        (tmp_path / name).write_bytes(png(np.full((4, 4, 3), (200, 120, 40), np.uint8)))
    assert next(open_recording(tmp_path).frames()).rgb[0, 0].tolist() == [200, 120, 40]


def test_two_series_are_not_interleaved(tmp_path):
    with pytest.raises(Ae2Error, match="mixes two series"):
        open_recording(write_images(tmp_path, "rgb_0.png", "rgb_1.png", "depth_0.png"))


def test_a_cut_image_is_named(tmp_path):
    write_images(tmp_path, "0.png", "1.png")
    (tmp_path / "1.png").write_bytes((tmp_path / "1.png").read_bytes()[:-30])
    with pytest.raises(Ae2Error, match=r"1\.png: .*cut short"):
        stamps(open_recording(tmp_path))


@pytest.mark.parametrize("rate", ["fast", "0", "nan"])
def test_a_bad_rate_is_named(tmp_path, rate):
    (write_images(tmp_path, "0.png", "1.png") / "fps.txt").write_text(rate)
    with pytest.raises(Ae2Error, match=r"fps\.txt must hold one number"):
        open_recording(tmp_path)
