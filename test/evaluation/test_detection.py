import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from ae2_ros import cli
from ae2_ros.learning.detection.slots import fill_slots
from ae2_ros.recordings import load_task

SAMPLE_TASK = Path(__file__).parents[2] / "examples" / "sample_task"
LEFT, RIGHT = (0.1, 0.1, 0.3, 0.3), (0.6, 0.1, 0.8, 0.3)
BY_LEFT, FAR = (0.25, 0.25, 0.35, 0.35), (0.85, 0.85, 0.95, 0.95)


def choose(proposals, hands=1):
    corners, scores = fill_slots(np.array([*proposals]), np.array([*proposals.values()]), hands)
    return [
        tuple(np.round(box.tolist(), 2)) if score else None
        for box, score in zip(corners, scores, strict=True)
    ]


def test_a_faint_hand_is_kept_and_the_whole_scene_is_not():
    assert choose({LEFT: [0.004], RIGHT: [0.001], (0, 0, 1, 1): [0.9]}) == [LEFT, None, None, None]


def test_two_hands_go_left_to_right_and_a_finger_is_not_a_second_hand():
    finger = (0.62, 0.12, 0.66, 0.2)
    assert choose({RIGHT: [0.3], finger: [0.2], LEFT: [0.1]}, hands=2) == [LEFT, RIGHT, None, None]


def test_the_object_by_the_hand_beats_a_clearer_one_far_away():
    assert choose({LEFT: [0.3, 0], BY_LEFT: [0, 0.1], FAR: [0, 0.3]})[2] == BY_LEFT
    assert choose({LEFT: [0.3, 0], BY_LEFT: [0, 0.001], FAR: [0, 0.3]})[2] == FAR


def test_one_box_never_fills_two_slots():
    proposals = {LEFT: [0.9, 0.9, 0.9], BY_LEFT: [0, 0.5, 0.5], FAR: [0, 0.1, 0.1]}
    assert choose(proposals) == [LEFT, None, BY_LEFT, FAR]


def test_slots_stay_empty_when_no_proposal_has_an_area():
    assert choose({(1, 1, 1, 1): [0.5, 0.5]}) == [None] * 4


@pytest.fixture
def task(tmp_path):
    (tmp_path / "ego").mkdir()
    shutil.copy(SAMPLE_TASK / "test/ego/run_00.mp4", tmp_path / "ego")
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--objects", "a", "red", "cup"], "two at most"),
        (["--objects", " , "], "not empty"),
        (["--every", "0"], "more than 0 seconds"),
        (["--every", "nan"], "more than 0 seconds"),
    ],
)
def test_bad_arguments_are_refused(task, capsys, arguments, message):
    assert cli.main(["detect", str(task), *arguments]) == 1
    assert message in capsys.readouterr().err


def test_existing_boxes_are_kept(task, capsys):
    mine = (SAMPLE_TASK / "boxes.npz").read_bytes()
    (task / "boxes.npz").write_bytes(mine)
    assert cli.main(["detect", str(task)]) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert (task / "boxes.npz").read_bytes() == mine


def test_a_folder_that_holds_no_detector_is_named_and_nothing_is_left(task, capsys):
    pytest.importorskip("transformers")
    assert cli.main(["detect", str(task), "--detector", str(task / "ego")]) == 1
    assert f"{task / 'ego'} cannot be loaded" in capsys.readouterr().err
    assert [path.name for path in task.iterdir()] == ["ego"]


def test_the_real_detector_finds_the_sample_s_block(task, capsys):
    pytest.importorskip("transformers")
    arguments = ["detect", str(task), "--objects", "green cube", "--every", "2", "--size", "480"]
    status = cli.main(arguments)
    if "couldn't connect" in capsys.readouterr().err:
        pytest.skip("the detector's weights cannot be downloaded")
    assert status == 0
    found = load_task(task).clips[0].boxes
    truth = load_task(SAMPLE_TASK).select("test", "ego")[0].boxes.at(found.stamps)
    assert found.stamps == pytest.approx([0, 2, 4, 6, 8])
    assert found.scores.max(axis=0).tolist() == [1, 0, 1, 0]
    assert np.abs(found.corners - truth.corners)[:, 2].max() < 0.1
    assert cv2.imread(str(task / "boxes_sheet.jpg")).std() > 20
