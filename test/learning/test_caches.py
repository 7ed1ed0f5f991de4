import os
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from moving_square import Square, square_clips

from ae2_ros.cache import cached, write_blocks
from ae2_ros.encoder.frames import fit_frame
from ae2_ros.errors import Ae2Error
from ae2_ros.learning.feature_cache import cache_features
from ae2_ros.learning.frame_cache import cache_clips
from ae2_ros.learning.trunk import Trunk
from ae2_ros.recordings import Clip, Labels

pytestmark = pytest.mark.usefixtures("empty_cache")


def cache_one(square, labels=None, size=32, rate=10):
    return cache_clips([Clip(square, "ego", "train", labels)], size, rate)[0]


def test_frames_are_fitted_as_the_tracker_fits_them_and_thinned():
    square = Square("a", count=31, rate=30)
    clip = cache_one(square)
    expected = [fit_frame(frame.rgb, 32) for frame in square.frames()][::3]
    np.testing.assert_array_equal(clip.images, expected)
    np.testing.assert_allclose(clip.stamps, np.arange(11) / 10)
    assert clip.aspect == 1.5


@pytest.mark.parametrize(("rate", "kept"), [(4, 100), (10.01, 100), (25, 40), (29.97, 34)])
def test_the_rate_is_a_ceiling(rate, kept):
    assert len(cache_one(Square("a", count=100, rate=rate))) == kept


def test_only_other_content_or_settings_decode_again():
    square = Square("a")
    whole = cache_one(square)
    trimmed = cache_one(replace(square, name="renamed"), Labels((0,), (0.5,), end=1.2))
    assert len(square.decodes) == 1
    np.testing.assert_array_equal(trimmed.images, whole.images[5:12])
    np.testing.assert_array_equal(trimmed.stamps, whole.stamps[5:12])
    cache_one(square, size=64)
    cache_one(square, rate=5)
    cache_one(replace(square, count=21))
    assert len(square.decodes) == 4


def test_labels_are_checked_against_a_cached_clip_too():
    cache_one(Square("a"))
    with pytest.raises(Ae2Error, match="the clip lasts"):
        cache_one(Square("a"), Labels((0, 1), (0.0, 60.0)))


def test_one_frame_is_too_few():
    with pytest.raises(Ae2Error, match=r"still\.mp4 shows the task for fewer than 2"):
        cache_one(Square("still.mp4", count=1))


def test_an_interrupted_entry_is_never_read(empty_cache):
    def interrupted(folder):
        (folder / "data").write_text("half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("kind", "key", interrupted)
    (empty_cache / "kind" / "key.partial").mkdir()  # as a kill would leave it
    entry = cached("kind", "key", lambda folder: (folder / "data").write_text("whole"))
    assert (entry / "data").read_text() == "whole"
    assert not list(empty_cache.rglob("*.partial"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(path.read_bytes()[:20]),
        lambda path: path.write_bytes(path.read_bytes()[:-9] + b"x" * 9),
        lambda path: path.unlink(),
    ],
    ids=["cut", "changed", "gone"],
)
@pytest.mark.parametrize("name", ["images.npy", "times.npz", "checksums.json"])
def test_a_damaged_entry_is_made_again(name, damage):
    square = Square("a")
    clip = cache_one(square)
    expected = np.array(clip.images)
    damage(clip.folder / name)
    np.testing.assert_array_equal(cache_one(square).images, expected)
    assert len(square.decodes) == 2


def test_the_entries_used_longest_ago_make_room_unless_they_are_in_use(empty_cache, monkeypatch):
    def entry(number):
        return cached("kind", f"{number:032x}", lambda to: (to / "a").write_bytes(bytes(10_000)))

    monkeypatch.setenv("AE2_CACHE_GB", "0.000035")
    entries = [entry(number) for number in range(5)]
    assert all(path.exists() for path in entries)  # this process uses them
    foreign = empty_cache / "other" / f"{0:032x}"
    foreign.mkdir(parents=True)
    for day, path in enumerate([foreign, *entries]):
        os.utime(path, (0, day * 86_400))
    entry(0)
    entry(5)
    assert [path.exists() for path in entries] == [True, False, False, False, True]
    assert foreign.exists()


def test_a_full_disk_is_named(empty_cache):
    with pytest.raises(Ae2Error, match=f"{empty_cache}.* No space left.* AE2_CACHE"):
        cached("kind", "key", lambda _: Path("/dev/full").write_text("a"))


def test_clips_that_cannot_be_decoded_are_named_together():
    clips = [
        Clip(Square(name, count), "ego", "train")
        for name, count in zip("abc", (0, 5, 0), strict=True)
    ]
    with pytest.raises(Ae2Error, match=r"a has no frames.\nc has no frames.\n.*--exclude a c"):
        cache_clips(clips, 32, 10)


def test_of_several_that_want_an_entry_one_fills_it():
    square, together = Square("a", count=200), threading.Barrier(3)

    def want(_):
        together.wait()
        return len(cache_one(square).images)

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(want, range(3))) == [200] * 3
    assert len(square.decodes) == 1


def test_blocks_make_one_array(tmp_path):
    whole = np.arange(3300).reshape(1100, 3)
    write_blocks(tmp_path / "a.npy", np.split(whole, [1, 20]), np.int32)
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), whole)


def test_features_are_the_trunks_and_follow_its_weights():
    clips = cache_clips(square_clips([20])[:1], 32, 10)
    trunk = Trunk("test_resnet", pretrained=False)
    [[plain, first, second]] = cache_features(clips, trunk, augmented_copies=2, with_stem=True)
    with torch.no_grad():
        maps = trunk(torch.tensor(clips[0].images))
    np.testing.assert_allclose(plain.deep, maps.deep.permute(0, 2, 3, 1), rtol=2e-3, atol=1e-4)
    np.testing.assert_allclose(plain.stem, maps.stem.permute(0, 2, 3, 1), rtol=2e-3, atol=1e-4)
    assert not np.array_equal(first.deep, second.deep)
    assert cache_features(clips, trunk, 1)[0][1].deep_file == first.deep_file
    [[other]] = cache_features(clips, Trunk("test_resnet", pretrained=False))
    assert other.deep_file != plain.deep_file
