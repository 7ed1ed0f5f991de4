from dataclasses import replace

import numpy as np
import pytest
from toy_task import build_toy_model, toy_run

from ae2_ros.encoder import Embedded
from ae2_ros.encoder.vectors import unit
from ae2_ros.evaluation.live_runs import Run
from ae2_ros.evaluation.self_check import self_check
from ae2_ros.tracker import Tracker

STAMPS = np.arange(61) / 10
PROGRESS = np.linspace(0, 1, 61)
STEPS = np.repeat([0, 1, 2], [20, 20, 21])


def test_a_model_that_cannot_tell_frames_apart_is_told_so():
    model = build_toy_model()
    seen = Tracker(model, "cpu").encoder.embed(toy_run())
    muddled = Embedded(
        STAMPS,
        np.random.default_rng(0).permutation(seen.embeddings),
        seen.descriptors,
        seen.glances,
    )
    good, bad = (self_check(model, [Run("", s, STEPS, PROGRESS)], True) for s in (seen, muddled))
    assert "beats a clock" in good.verdict()
    assert "does not clearly beat a clock" in bad.verdict()


def test_runs_that_share_nothing_do_not_pass_by_being_scored_against_themselves():
    model = build_toy_model()
    seen = Tracker(model, "cpu").encoder.embed(toy_run())
    walks = unit(np.random.default_rng(0).normal(size=(3, 61, 32)).cumsum(1))
    runs = [
        Run(str(index), Embedded(STAMPS, walk, seen.descriptors, seen.glances), STEPS, PROGRESS)
        for index, walk in enumerate(walks)
    ]
    references = tuple(
        replace(model.references[0], name=r.name, fingerprint=r.name, embeddings=walk)
        for r, walk in zip(runs, walks, strict=True)
    )
    assert not self_check(replace(model, references=references), runs, True).is_good


def test_confidence_falls_to_the_share_of_left_out_runs_that_are_followed_rightly():
    model = build_toy_model()
    seen = Tracker(model, "cpu").encoder.embed(toy_run())
    right = Run("right", seen, STEPS, PROGRESS)
    wrong = Run("wrong", seen, (STEPS + 1) % 3, PROGRESS)

    def confidence(*runs):
        fitted = replace(model, temperature=self_check(model, runs, True).temperature)
        estimates = Tracker(fitted, "cpu").follow(seen)
        assert [e.step for e in estimates] == [e.step for e in Tracker(model, "cpu").follow(seen)]
        return np.mean([estimate.confidence for estimate in estimates])

    assert confidence(right) > 0.9
    assert confidence(right, right, right, wrong) == pytest.approx(0.75, abs=0.1)
