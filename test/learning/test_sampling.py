from dataclasses import replace

import numpy as np
import pytest
import torch
from moving_square import TINY, Square, square_clips
from square_training import prepared

from ae2_ros.errors import Ae2Error
from ae2_ros.learning.augmentation import Augmentation
from ae2_ros.learning.network import Network
from ae2_ros.learning.sampling import Pairing, Sampler
from ae2_ros.recordings import Clip

CONFIG = replace(TINY, fine_tune=True)


def batch_of(clips, pairing=Pairing.ANY, **settings):
    config = replace(CONFIG, **settings)
    return Sampler(prepared(Network(config), clips), config, pairing).batch(0)


@pytest.mark.parametrize("rate", [5, 10])
def test_context_is_in_seconds_whatever_the_rate(rate):
    clips = [Clip(Square("a", 30, rate), view, "train") for view in ("ego", "exo")]
    config = replace(CONFIG, head="pooled", context_seconds=(0.4, 1.0))
    ready = prepared(Network(config), clips)
    batch = Sampler(ready, config, Pairing.ANY).batch(0)
    earlier = (batch.stamps[..., None] - torch.tensor([0, 0.4, 1.0])).clamp(min=0)
    expected = ready[0].cached.images[(earlier * rate).round().long().numpy()]
    rows = torch.cat([batch.rows[..., None], batch.context], -1)
    np.testing.assert_array_equal(batch.images[rows], expected)


def test_a_batch_holds_both_views_however_few_one_has():
    clips = square_clips(range(10, 16))
    assert batch_of(clips).ego.sum() == 2
    assert batch_of(clips[5:]).ego.tolist() == [True, False, False, False]
    assert batch_of(clips[:6]).ego.all()
    assert len(batch_of(clips[5:7]).ego) == 2


def test_frames_rise_through_the_whole_clip_even_a_short_one():
    batch = batch_of(square_clips([3, 40]))
    assert (batch.stamps.diff() >= 0).all()
    assert (batch.position[:, 0] < 0.13).all()
    assert (batch.position[:, -1] > 0.87).all()


def test_synchronised_pairs_show_one_instant_from_both_views():
    batch = batch_of(square_clips(synchronised=True), Pairing.SYNCHRONISED)
    assert batch.ego.tolist() == [False, True] * 2
    torch.testing.assert_close(batch.stamps[0::2], batch.stamps[1::2])
    with pytest.raises(Ae2Error, match="same episode"):
        batch_of(square_clips(), Pairing.SYNCHRONISED)


def test_nearby_pairs_are_a_moment_apart_in_one_view():
    batch = batch_of(square_clips(), Pairing.NEARBY)
    assert torch.equal(batch.ego[0::2], batch.ego[1::2])
    assert 0 < (batch.stamps[0::2] - batch.stamps[1::2]).abs().max() <= 0.2 + 1e-6


def test_boxes_move_with_an_augmented_frame():
    image = torch.zeros(1, 100, 100, 3, dtype=torch.uint8)
    image[0, 30:50, 40:70] = 255
    boxes = torch.tensor([[0.4, 0.3, 0.7, 0.5, 0.9], [0, 0, 0.1, 0.1, 0.9]])
    crop = Augmentation(0.2, 0.1, 0.8, 0.8, 1, 1, 1)
    rows, columns = (crop.images(image)[0, ..., 0] > 127).nonzero().T
    seen = torch.tensor([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / 100
    torch.testing.assert_close(crop.boxes(boxes)[0, :4], seen, atol=0.011, rtol=0)
    assert not crop.boxes(boxes)[1].any()
