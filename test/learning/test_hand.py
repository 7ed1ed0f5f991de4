import numpy as np

from ae2_ros.learning.hand import find_hand


def test_the_hand_is_found_beside_a_moved_object_and_under_a_shaking_camera():
    rng = np.random.default_rng(0)
    table = np.kron(rng.integers(60, 120, (17, 17, 3), np.uint8), np.ones((8, 8, 1), np.uint8))
    stamps = np.arange(60) / 10
    hands = np.column_stack([0.45 + 0.1 * np.sin(stamps), 0.4 + 0.25 * np.sin(2 * stamps)])
    images = []
    for stamp, (x, y) in zip(stamps, (128 * hands).astype(int), strict=True):
        scene = table.copy()
        scene[y - 4 : y + 4, :x] = (230, 170, 130)
        if stamp > 4:
            scene[90:125, 90:125] = 255  # a drawer, left open
        left, top = rng.integers(0, 3, 2)
        images.append(scene[top : top + 128, left : left + 128])
    errors = np.abs(find_hand(np.array(images), stamps) - hands).max(1)
    assert np.quantile(errors, 0.9) < 0.1


def test_a_clip_in_which_nothing_moves_gives_its_middle():
    assert (find_hand(np.zeros((5, 32, 32, 3), np.uint8), np.arange(5.0)) == 0.5).all()
