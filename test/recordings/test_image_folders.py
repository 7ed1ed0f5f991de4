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


THIRTIETHS = [42_991_333 + 33_333_333 * frame for frame in (0, 1, 2, 3)]


@pytest.mark.parametrize(
    ("stems", "period"),
    [
        ([f"{175 * 10**16 + n * 10**8}left{n:04d}" for n in range(4)], 0.1),
        ([f"frame{n + 9}_{1750000000.9 + n / 10:.3f}" for n in range(4)], 0.1),
        (["1750000000_900000000", "1750000001_000000000", "1750000001_100000000"], 0.1),
        (["1750000000_900000000", "1750000001_0", "1750000001_100000000"], 0.1),
        (["12_900000000", "13_000000000", "13_100000000"], 0.1),
        (["9.900000", "10.000000", "10.100000"], 0.1),
        (["t0.9", "t0.95", "t1.0", "t1.05", "t1.1"], 0.05),
        (["1750000000.125", "1750000000.25", "1750000000.375", "1750000000.5"], 0.125),
        ([f"image_raw_1738133056.{part}" for part in THIRTIETHS], 1 / 30),
        (["1738133056.990", "1738133057.40", "1738133057.90", "1738133057.140"], 0.05),
        (["2026-01-05_10-00-59.900", "2026-01-05_10-01-00.000", "2026-01-05_10-01-00.100"], 0.1),
        (["IMG_20260105_235959750", "IMG_20260106_000000000", "IMG_20260106_000000250"], 0.25),
        (["20260105-100059", "20260105-100100", "20260105-100101"], 1),
        (["1750000000_7", "1750000001_8", "1750000001_9", "1750000002_10"], 0.5),
        (["1750000000_1", "1750000001_0", "1750000001_1", "1750000002_0"], 0.5),
        (["at_900ms", "at_1000ms", "at_1100ms"], 0.1),
        (["1750000000_0009", "1750000000_0010", "1750000000_0011"], 1 / 30),
        (["2026-01-05_10-00-00_009", "2026-01-05_10-00-00_010"], 1 / 30),
        (["cam1.9", "cam1.10", "cam1.11"], 1 / 30),
        (["cam1.0009", "cam1.0010", "cam1.0011"], 1 / 30),
        (["9_cam0", "10_cam0", "11_cam0"], 1 / 30),
        (["ep3_000010", "ep3_000020", "ep3_000030"], 1 / 3),
    ],
)
def test_times_and_counters_in_names(tmp_path, stems, period):
    images = open_recording(write_images(tmp_path, *(f"{stem}.png" for stem in stems)))
    assert numbers(images) == list(range(len(stems)))
    np.testing.assert_allclose(stamps(images), np.arange(len(stems)) * period, atol=1e-6)


@pytest.mark.parametrize(
    ("stems", "message"),
    [
        (["cam0_1", "cam0_2", "cam1_1", "cam1_2"], "mixes two series"),
        (["cam0_1750000000.1", "cam1_1750000000.2", "cam0_1750000000.3"], "mixes two series"),
        (["cam0_1750000000", "cam1_1750000000", "cam0_1750000001", "cam1_1750000001"], "mixes"),
        (["1", "01"], "mixes two series"),
        ([f"1750000000.{part}" for part in (5, 113, 127, 891)], "order is unclear"),
        (["12100000000", "12200000000"], "1e9 for nanoseconds"),
    ],
)
def test_names_that_tell_no_order_or_time_are_refused(tmp_path, stems, message):
    with pytest.raises(Ae2Error, match=message):
        open_recording(write_images(tmp_path, *(f"{stem}.png" for stem in stems)))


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
