"""Each objective's defining property, on embeddings that trace an arc."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from moving_square import TINY

from ae2_ros.learning.alignment import all_pairs, matching_cost, path_cost
from ae2_ros.learning.objectives import OBJECTIVES
from ae2_ros.learning.objectives.ae2 import hinge_frames
from ae2_ros.learning.objectives.gta import cycle_loss

TIME = torch.linspace(0, 1, 12)
CONFIG = replace(TINY, embedding_size=2, hinge_frames=len(TIME))


def arc(position):
    return 10 * torch.stack([torch.cos(3 * position), torch.sin(3 * position)], -1)


def objective(name, **settings):
    torch.manual_seed(0)
    return OBJECTIVES[name](replace(CONFIG, **settings))


def loss(of, *clips, seconds=6.0):
    position = TIME.expand(len(clips), -1)
    boxes = torch.zeros(*position.shape, 4, 5)
    batch = SimpleNamespace(position=position, stamps=seconds * position, boxes=boxes)
    return of(torch.stack(clips), batch).item()


FORWARD, BACKWARD, SLOW_START, STILL = arc(TIME), arc(1 - TIME), arc(TIME**1.5), arc(0 * TIME)


def test_ae2_is_equation_5():
    def align(x, y):
        return path_cost(matching_cost(*all_pairs(torch.stack([x, y])))).mean().item()

    plain, wrong_way = align(FORWARD, FORWARD), align(FORWARD, BACKWARD)
    assert loss(objective("ae2", hinge_weight=0), FORWARD, FORWARD) == pytest.approx(0.01 * plain)
    with_hinge = objective("ae2", hinge_weight=3)
    assert loss(with_hinge, FORWARD, FORWARD) == pytest.approx(0.01 * plain)
    expected = 0.01 * (wrong_way + 3 * (wrong_way - plain))
    assert loss(with_hinge, FORWARD, BACKWARD) == pytest.approx(expected, rel=1e-4)


def test_hinge_frames_follow_box_confidence_and_keep_their_order():
    confidence = torch.tensor([0.0, 0.9, 0.1, 0.0]).expand(2000, -1)
    assert (hinge_frames(confidence, 1, False) == 1).float().mean() == pytest.approx(0.9, abs=0.03)
    assert hinge_frames(confidence[:1], 2, False).tolist() == [[1, 2]]
    assert hinge_frames(torch.zeros(1, 4), 32, False).tolist() == [[0, 1, 2, 3]]


def test_a_cyclic_action_is_reversed_by_halves():
    halves = {str(hinge_frames(torch.ones(2, 4), 4, True).tolist()) for _ in range(20)}
    assert halves == {"[[0, 1], [0, 1]]", "[[2, 3], [2, 3]]"}


def test_tcc_wants_a_way_back_and_ignores_order():
    tcc = objective("tcc")
    assert loss(tcc, FORWARD, FORWARD) < 0.01
    assert loss(tcc, FORWARD, BACKWARD) == pytest.approx(loss(tcc, FORWARD, FORWARD), abs=1e-3)
    assert loss(tcc, FORWARD, STILL) > 1


def test_gta_wants_a_way_back_in_order():
    gta = objective("gta")
    assert loss(gta, FORWARD, SLOW_START) < loss(gta, FORWARD, BACKWARD) / 2
    shift = 50 * (1 - torch.eye(4).roll(1, 1))[None]  # frame i leads to frame i + 1
    assert cycle_loss(shift, shift.mT).item() == pytest.approx(0, abs=1e-6)
    assert cycle_loss(shift, shift).item() > 40


def test_carl_is_least_when_similarity_is_a_gaussian_of_time():
    carl = objective("carl")
    carl.project = torch.nn.Identity()
    # On a short arc, cosine / 0.1 is a constant less (angle * gap)^2 / 0.2: the prior at angle 3.
    seconds = 0.3
    stamps = seconds * TIME
    prior = (-((stamps[:, None] - stamps) ** 2) * 45).softmax(-1)
    matched, flat, sharp = (
        loss(carl, arc(pace * stamps), arc(pace * stamps), seconds=seconds) for pace in (1, 0.5, 2)
    )
    assert matched == pytest.approx(-(prior * prior.log()).sum(-1).mean().item(), abs=1e-3)
    assert matched < min(flat, sharp)


@pytest.mark.parametrize("name", ["single_view_tcn", "multi_view_tcn"])
def test_tcn_wants_the_positive_closer_than_distant_frames_by_a_margin(name):
    tcn, distinct = objective(name), torch.eye(len(TIME))
    assert loss(tcn, distinct, distinct) == 0
    assert loss(tcn, STILL, STILL) == pytest.approx(0.2, abs=1e-5)
    assert loss(tcn, distinct, distinct.roll(3, 0)) == pytest.approx(0.2, abs=1e-5)
    assert loss(tcn, STILL, STILL, seconds=0.3) == 0  # no frame is distant


def test_actor_observer_matches_instants_and_can_pass_over_a_bad_frame():
    net = objective("actor_observer")
    assert loss(net, FORWARD, FORWARD) < 0.05
    assert loss(net, STILL, STILL) == pytest.approx(0.5)
    blurred = FORWARD.clone()
    blurred[3] = torch.tensor([0.0, -30.0])
    with torch.no_grad():
        for weights in net.parameters():
            weights.zero_()
        unselective = loss(net, FORWARD, blurred)
        net.select_ego.weight[0, 1] = 1
    assert loss(net, FORWARD, blurred) < unselective / 2
