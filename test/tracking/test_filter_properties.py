import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toy_task import SIZE, build_toy_model, toy_run

from ae2_ros.encoder import Embedded
from ae2_ros.encoder.vectors import unit
from ae2_ros.task import State
from ae2_ros.task.following.follower import Follower
from ae2_ros.tracker import Tracker

TRACKER = Tracker(build_toy_model(), "cpu")
FAMILIAR = TRACKER.encoder.embed(toy_run()).descriptors

vectors = st.one_of(
    st.sampled_from(list(FAMILIAR)),
    st.lists(st.floats(-1e6, 1e6), min_size=SIZE, max_size=SIZE).map(np.array).map(unit),
)
gaps = st.one_of(st.floats(0, 0.2), st.floats(0, 1e9))
streams = st.lists(st.tuples(vectors, vectors, gaps), min_size=1, max_size=30)
quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)


def frames(stream):
    embeddings, descriptors, gaps = map(np.array, zip(*stream, strict=True))
    glances = (100 * np.abs(descriptors)).astype(np.uint8)
    return Embedded(gaps.cumsum(), embeddings, descriptors, glances)


@quick
@given(streams)
def test_the_belief_sums_to_1_and_progress_is_in_range(stream):
    tracked, stamp = Follower(TRACKER.model), 0.0
    for embedding, descriptor, gap in stream:
        stamp += gap
        [estimate] = tracked.follow(frames([(embedding, descriptor, stamp)]))
        assert tracked.belief.sum() == pytest.approx(1, abs=1e-5)
        assert tracked.belief.min() >= 0
        if estimate.state is State.LOST:
            assert (estimate.phase, math.isnan(estimate.progress)) == ("", True)
        else:
            assert 0 <= estimate.progress <= 1
            assert 0 <= estimate.phase_progress <= 1
            assert 0 <= estimate.confidence <= 1
            assert sum(estimate.phase_probabilities) == pytest.approx(1)


@quick
@given(streams)
def test_smoothed_progress_is_in_range_at_every_frame(stream):
    progress = TRACKER.smooth(frames(stream)).progress
    assert ((progress >= 0) & (progress <= 1)).all()
