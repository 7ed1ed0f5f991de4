"""Which frames earn progress, since RA-BC learns from those."""

from dataclasses import replace

import numpy as np
import pytest
from toy_task import SECONDS, build_toy_model, fit_toy, toy_reference, toy_run

from ae2_ros.imitation.credit import credited
from ae2_ros.task import Fault
from ae2_ros.tracker import Tracker


@pytest.fixture(scope="module")
def tracker():
    return Tracker(build_toy_model(), "cpu")


def judged(tracker, *waypoints):
    seen = tracker.encoder.embed(toy_run(*waypoints))
    return tracker.smooth(seen), seen.stamps


def gain(progress, stamps, first, last):
    return np.diff(np.interp([first, last], stamps, progress))[0]


def test_a_good_run_keeps_its_progress(tracker):
    smoothed, stamps = judged(tracker)
    assert credited(smoothed, stamps, tracker.model) == pytest.approx(smoothed.progress)


def test_idling_earns_nothing_and_costs_nothing(tracker):
    smoothed, stamps = judged(tracker, (0, 0), (4, 0), (7, 0.5), (10, 0.5), (13, 1), (20, 1))
    progress = credited(smoothed, stamps, tracker.model)
    for idle in ((0, 3.5), (7.5, 9.5), (13.5, 20)):
        assert abs(gain(progress, stamps, *idle)) < 0.02
    assert gain(progress, stamps, 0, 20) > 0.9


def test_of_labelled_rests_only_a_wait_between_two_steps_earns(tracker):
    times, places = np.array([0, 3, 6, 10, 13, 22]), (0, 0, 0.5, 0.5, 1, 1)
    marks = list(zip(("ready", "reach", "wait", "carry", "rest"), times.tolist(), strict=False))

    def paced(pace):
        return zip(pace * times, places, strict=True)

    clips = [toy_reference(tracker.encoder, "exo/a.mp4", toy_run(*paced(1)), marks)]
    for pace in (0.9, 0.95, 1.0, 1.05, 1.1):
        clips.append(toy_reference(tracker.encoder, f"ego/{pace}.mp4", toy_run(*paced(pace))))
    tracker = Tracker(fit_toy(tracker.model.exported, clips), "cpu")
    smoothed, stamps = judged(tracker, *paced(1))
    progress = credited(smoothed, stamps, tracker.model)
    assert abs(gain(progress, stamps, 0, 2.7)) < 0.01 > abs(gain(progress, stamps, 13.5, 22))
    assert gain(progress, stamps, 6, 10) == pytest.approx(0.4, abs=0.1)
    assert smoothed.done and progress[-1] > 0.99
    for stop, is_done in ((14, True), (11, False), (8, False)):  # the work ends at 13 s
        seen = tracker.encoder.embed(toy_run(*paced(1))[: 10 * stop])
        assert tracker.smooth(seen).done == is_done


def test_a_detour_falls_on_its_way_out_and_rises_on_its_way_back(tracker):
    smoothed, stamps = judged(tracker, (0, 0), (3, 0.5), (6, 0.5), (9, 1))
    progress = credited(replace(smoothed, worked=stamps), stamps, tracker.model)
    assert gain(progress, stamps, 3.2, 4.2) == pytest.approx(-1 / SECONDS, rel=0.3)
    assert gain(progress, stamps, 4.8, 5.8) == pytest.approx(1 / SECONDS, rel=0.3)
    assert progress[-1] == smoothed.progress[-1]


@pytest.mark.parametrize("cleared", [False, True])
def test_work_after_a_fault_counts_only_if_it_was_put_right(tracker, cleared):
    smoothed, stamps = judged(tracker)
    faulty = replace(smoothed, done=False, faults=((Fault.DEVIATION.value, 3.0, cleared),))
    progress = credited(faulty, stamps, tracker.model)
    assert gain(progress, stamps, 0, 1.5) > 0.15
    assert (gain(progress, stamps, 3, SECONDS) > 0) == cleared
