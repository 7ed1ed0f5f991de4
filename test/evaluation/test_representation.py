import json
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from ae2_ros.evaluation.classification import few_shot_f1, phase_f1
from ae2_ros.evaluation.ordering import kendalls_tau, phase_progression
from ae2_ros.evaluation.representation import EmbeddedClip, score_few_shot, score_representation
from ae2_ros.evaluation.retrieval import mean_average_precision
from ae2_ros.recordings import Clip, Labels

DATA = Path(__file__).parents[1] / "data"


def known_clips(split):
    with np.load(DATA / "known_case.npz") as case:
        embedding, phase, clip, is_ego = (
            case[f"{split}_{name}"] for name in ("embedding", "phase", "clip", "is_ego")
        )
    return [
        EmbeddedClip(embedding[rows], phase[rows], "ego" if is_ego[rows][0] else "exo")
        for rows in (clip == number for number in np.unique(clip))
    ]


def random_clips(lengths, dim=6, offset=0.0):
    rng = np.random.default_rng(0)
    return [
        EmbeddedClip(
            (rng.normal(size=(n, dim)) + offset).astype(np.float32),
            rng.integers(3, size=n),
            ("ego", "exo")[number % 2],
        )
        for number, n in enumerate(lengths)
    ]


def plain_map(clips, k, asking, answering):
    precisions = []
    for clip in (clip for clip in clips if clip.view in asking):
        others = [other for other in clips if other is not clip and other.view in answering]
        phases = np.concatenate([other.phases for other in others])
        distances = cdist(clip.embeddings, np.concatenate([other.embeddings for other in others]))
        for phase, row in zip(clip.phases, distances, strict=True):
            ranks = np.flatnonzero(phases[row.argsort()[:k]] == phase) + 1
            precisions.append(np.mean(np.arange(1, len(ranks) + 1) / ranks) if len(ranks) else 0)
    return np.mean(precisions)


def test_scores_equal_those_of_the_authors_code():
    expected = json.loads((DATA / "known_case.json").read_text())
    scores = score_representation(known_clips("train"), known_clips("test"))
    assert scores.f1 == pytest.approx(expected["f1"], abs=1e-9)
    for k in (5, 10, 15):
        assert scores.map[k] == pytest.approx(expected["map"][str(k)], abs=1e-9)
    for name in ("progression_r2", "progression_r2_with_time_column", "kendall_tau"):
        assert getattr(scores, name) == pytest.approx(expected[name], abs=1e-6)


@pytest.mark.parametrize(
    ("lengths", "offset"), [((700, 300, 41, 600), 0), ((3, 2, 4), 0), ((90, 80, 70), 1000)]
)
def test_retrieval_equals_a_full_sort(lengths, offset):
    clips = random_clips(lengths, offset=offset)
    both = ("ego", "exo")
    for k, scores in mean_average_precision(clips).items():
        assert scores["regular"] == pytest.approx(plain_map(clips, k, both, both), abs=1e-4)
        assert scores["ego2exo"] == pytest.approx(plain_map(clips, k, ["ego"], ["exo"]), abs=1e-4)
        assert scores["exo2ego"] == pytest.approx(plain_map(clips, k, ["exo"], ["ego"]), abs=1e-4)


def test_retrieval_never_holds_all_distances():
    clips = random_clips([5000, 5000])
    tracemalloc.start()
    mean_average_precision(clips)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5000 * 5000 * 4 / 4


def test_only_the_scores_that_need_ego_training_labels_go_missing_without_them():
    train = [replace(c, phases=None) if c.view == "ego" else c for c in known_clips("train")]
    columns = score_representation(train, known_clips("test")).table_1()
    assert [name for name, score in columns.items() if np.isnan(score)] == ["F1 ego2exo"]


def test_without_labels_only_tau_is_left():
    clips = [replace(clip, phases=None) for clip in known_clips("test")]
    columns = score_representation(clips, clips).table_1()
    assert [name for name, score in columns.items() if not np.isnan(score)] == ["Kendall's tau"]
    assert score_few_shot(clips, clips) == []


def test_one_clip_has_no_neighbours_and_no_pairs():
    scores = score_representation([], random_clips([20]))
    assert np.isnan(list(scores.table_1().values())).all()


def test_tau_is_one_in_order_minus_one_reversed_and_undefined_when_collapsed():
    line = EmbeddedClip(np.arange(51.0)[:, None], None, "ego")
    assert kendalls_tau([line, replace(line)]) == pytest.approx(1)
    assert kendalls_tau([line, replace(line, embeddings=line.embeddings[::-1])]) == pytest.approx(
        -1
    )
    still = replace(line, embeddings=np.zeros((51, 1)))
    assert np.isnan(kendalls_tau([still, replace(still)]))


def test_progression_leaves_a_clip_out_only_for_the_phase_that_it_lacks():
    time = np.arange(30.0)[:, None]
    whole = EmbeddedClip(time, np.repeat([0, 1, 2], 10), "ego")
    skipping = EmbeddedClip(time, np.repeat([0, 2, 2], 10), "exo")
    assert phase_progression([whole, skipping], [whole, skipping]) == pytest.approx(1)


def test_classification_is_the_same_when_the_kernel_does_not_fit_in_memory(monkeypatch):
    train, test = known_clips("train"), known_clips("test")
    expected = phase_f1(train, test)
    monkeypatch.setattr("ae2_ros.evaluation.classification.MOST_AT_ONCE", 50)
    assert phase_f1(train, test) == expected


def test_a_classifier_that_saw_one_phase_always_answers_it():
    train = EmbeddedClip(np.zeros((4, 2)), np.zeros(4, int), "exo")
    test = EmbeddedClip(np.zeros((4, 2)), np.array([0, 0, 1, 1]), "ego")
    assert phase_f1([train], [test]) == pytest.approx(0.5 * 2 / 3)


def test_few_shot_rises_to_the_regular_score():
    train, test = known_clips("train"), known_clips("test")
    full = phase_f1(train, test)
    assert few_shot_f1(train, test, len(train)) == pytest.approx((full, 0))
    assert np.isnan(few_shot_f1(train, test, len(train) + 1)[0])
    scores = score_few_shot(train, test, draws=4)
    assert scores == score_few_shot(train, test, draws=4)
    assert [(score.share, score.clips) for score in scores[:3]] == [
        (0.1, int(np.ceil(len(train) / 10))),
        (0.5, int(np.ceil(len(train) / 2))),
        (None, 1),
    ]
    assert scores[2].f1 < full
    assert scores[2].deviation > 0


def test_frames_outside_the_task_are_left_out():
    clip = Clip(None, "ego", "test", Labels(steps=(0, 1), starts=(1.0, 2.0), end=4.0))
    stamps = np.arange(6.0)
    embedded = EmbeddedClip.of(clip, stamps, stamps[:, None])
    assert embedded.embeddings[:, 0].tolist() == [1, 2, 3]
    assert embedded.phases.tolist() == [0, 1, 1]
