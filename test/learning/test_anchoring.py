from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from ae2_ros.learning.anchoring import anchor_clips
from ae2_ros.learning.anchoring.boundaries import GRID, match_edges
from ae2_ros.learning.anchoring.cross_fit import CrossFit
from ae2_ros.learning.config import TrainConfig
from ae2_ros.learning.heads.linear import CODE_SIZE, MEMBERS, member_codes
from ae2_ros.learning.objectives.anchored import Anchored
from ae2_ros.recordings import Clip, Labels

PHASES = ("a", "b", "c", "d")
EDGES = np.linspace(0, 1, 5)
rng = np.random.default_rng(0)
LOOKS = {view: rng.normal(size=(24, 40)) for view in ("ego", "exo")}


@dataclass(eq=False)
class Played:
    """A cached clip whose features are a view's own function of the true progress."""

    clip: Clip
    stamps: np.ndarray
    truth: np.ndarray

    def __len__(self):
        return len(self.stamps)

    @property
    def images(self):
        rng = np.random.default_rng(0)
        _, places = np.unique(self.truth, return_inverse=True)
        pictures = rng.integers(0, 250, (len(self), 4, 4, 3))[places]
        return (pictures + rng.integers(0, 4, pictures.shape)).astype(np.uint8)

    def features(self, rows):
        places = self.truth[rows, None]
        bumps = np.exp(-(((places - np.linspace(0, 1, 20)) / 0.08) ** 2))
        phase = (places >= EDGES[:-1]) & (places <= EDGES[1:])
        noise = np.random.default_rng(len(self)).normal(0, 0.5, (len(rows), 40))
        return (np.hstack([bumps, phase]) @ LOOKS[self.clip.view] + noise).astype(np.float32)


def played(view, seconds, places=EDGES, labelled=False, episode=None):
    times = np.cumsum([0, *seconds])
    stamps = np.arange(0, times[-1], 0.1)
    labels = Labels((0, 1, 2, 3), tuple(times[:-1])) if labelled else None
    clip = Clip(None, view, "train", labels, episode=episode)
    return Played(clip, stamps, np.interp(stamps, times, places))


def varied(view, count, usual=(2, 2, 2, 2), **options):
    rng = np.random.default_rng(count)
    return [played(view, usual * rng.uniform(0.6, 1.4, 4), **options) for _ in range(count)]


def share_right(clips, judged):
    anchors = anchor_clips(clips, PHASES, Played.features, across_views=False)
    steps = [anchors.graph.step_of(anchors.progress[clip]) for clip in judged]
    truth = [np.minimum(clip.truth * 4, 3).astype(int) for clip in judged]
    return (np.concatenate(steps) == np.concatenate(truth)).mean()


def test_one_labelled_demonstration_gives_every_clip_its_phases():
    others = varied("exo", 4) + varied("ego", 8)
    assert share_right([played("exo", [2] * 4, labelled=True), *others], others) > 0.93


def test_a_training_run_may_go_back_and_try_again():
    retry = played("ego", [2, 2, 1, 0.1, 2, 2, 2, 2], [0, 0.25, 0.5, 0.62, 0, 0.25, 0.5, 0.75, 1])
    clips = [played("exo", [2] * 4, labelled=True), *varied("ego", 8), retry]
    assert share_right(clips, [retry]) > 0.9


@pytest.mark.parametrize("by", ["labels", "synchrony"])
def test_one_known_ego_run_corrects_a_robot_that_divides_its_time_otherwise(by):
    usual = (5, 1, 1, 4)
    known = [played("ego", usual, labelled=True)]
    if by == "synchrony":
        known = [played(v, usual, labelled=v == "exo", episode="1") for v in ("ego", "exo")]
    ego = varied("ego", 6, usual)
    clips = [*varied("exo", 5, labelled=True), *ego]
    assert share_right(clips, ego) < 0.8
    assert share_right(clips + known, ego) > 0.95


def test_waiting_before_during_and_after_a_run_shifts_no_phase():
    places = [0, 0, 0.25, 0.4, 0.4, 0.5, 0.75, 1, 1]
    ego = [
        played("ego", [4 + n, 2, 1.2, 9 * (n == 0) + 0.1, 0.8, 2, 2, 5], places) for n in range(6)
    ]
    clips = [played("exo", [2] * 4, labelled=True), *ego]
    anchors = anchor_clips(clips, PHASES, Played.features, across_views=False)
    assert share_right(clips, ego) > 0.93
    assert anchors.graph.duration == pytest.approx(9, abs=1)
    assert all(anchors.progress[clip][-30] > 0.97 for clip in ego)


def test_without_labels_there_is_one_phase_and_progress():
    clips = varied("ego", 5)
    anchors = anchor_clips(clips, PHASES, Played.features, across_views=False)
    assert anchors.graph.phases == ("task",)
    assert max(np.abs(anchors.progress[clip] - clip.truth).mean() for clip in clips) < 0.07


def test_a_lone_ego_clip_is_cut_at_the_shares():
    lone = played("ego", [2] * 4)
    assert share_right([played("exo", [2.1] * 4, labelled=True), lone], [lone]) > 0.9


def pausing(edges):
    moving = np.abs(np.sin(np.pi * np.interp(GRID, edges, np.arange(len(edges)))))
    return (moving - moving.mean()) / moving.std()


def test_boundaries_move_to_where_both_views_pause_unless_motion_disagrees():
    theirs, ours = np.array([0, 0.55, 0.7, 1]), np.array([0, 0.4, 0.8, 1])
    found = match_edges(theirs, pausing(theirs), pausing(ours), pace_ratio=1.5)
    np.testing.assert_allclose(found, ours, atol=0.03)
    unrelated = np.random.default_rng(0).normal(size=len(GRID))
    np.testing.assert_array_equal(match_edges(theirs, pausing(theirs), unrelated, 1.5), theirs)


def test_a_clips_own_targets_do_not_reach_its_predictions():
    fit = CrossFit(list(np.random.default_rng(0).normal(size=(3, 10, 5)).astype(np.float32)))
    targets = np.ones((30, 1))
    before = fit.predict(targets)
    targets[:10] = 9
    after = fit.predict(targets)
    np.testing.assert_allclose(after[:10], before[:10], atol=1e-4)
    assert np.abs(after[10:] - before[10:]).mean() > 1


def test_a_member_learns_nothing_from_the_clips_that_it_leaves_out():
    embeddings = torch.randn(2, 16, MEMBERS * CODE_SIZE + 1, requires_grad=True)
    batch = SimpleNamespace(
        codes=torch.randn(2, 16, CODE_SIZE),
        folds=torch.tensor([2, -1]),
        boxes=torch.zeros(2, 16, 4, 5),
        elapsed=0.0,
    )
    Anchored(TrainConfig())(embeddings, batch).backward()
    learned = member_codes(embeddings.grad).abs().sum((1, 3)) > 0
    assert learned.tolist() == [[member != 2 for member in range(MEMBERS)], [True] * MEMBERS]
