import os
import pickle
from collections import defaultdict

import numpy as np
import pytest
from recording_files import ramp, stamps, write_task, write_video

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import Labels, TaskOptions, load_task
from ae2_ros.recordings.plain_pickle import load_plain

THERE_AND_BACK = np.array([0, 0, 1, 1, 1, 2, 2, 1, 0, 0])


def dump(path, value, protocol=4):
    path.write_bytes(pickle.dumps(value, protocol))
    return path


def test_split_folders_with_phases_that_come_back(tmp_path):
    write_task(tmp_path, "train/ego/a.mp4", "val/exo/b.mp4", "test/ego/c.mp4")
    numbers = {"a": THERE_AND_BACK, "b": [2] * 4 + [0] * 7, "c": THERE_AND_BACK[:9]}
    dump(tmp_path / "label.pickle", numbers)
    task = load_task(tmp_path)
    assert task.phases == ("phase 0", "phase 1", "phase 2")
    found = [clip.labels.step_at(stamps(clip.recording)).tolist() for clip in task.clips]
    assert found == [[*THERE_AND_BACK], [2] * 4 + [0] * 6, [*THERE_AND_BACK[:9], -1]]


def test_steps_are_in_the_order_of_time_whatever_their_numbers(tmp_path):
    dump(write_task(tmp_path, "ego/a.mp4") / "label.pickle", {"a": [7] * 5 + [3] * 5})
    task = load_task(tmp_path)
    assert (task.phases, task.clips[0].labels.steps) == (("phase 7", "phase 3"), (0, 1))


def test_an_exo_folder_keeps_its_own_labels_beside_the_pickle(tmp_path):
    dump(write_task(tmp_path / "task", "ego/a.mp4") / "label.pickle", {"a": [7] * 5 + [3] * 5})
    shown = write_task(tmp_path / "people", "b.mp4", labels="b.mp4,phase 7,0\nb.mp4,phase 3,0.2")
    task = load_task(tmp_path / "task", TaskOptions(exo=(str(shown),)))
    assert [clip.labels for clip in task.clips] == [Labels((0, 1), (0, s)) for s in (0.5, 0.2)]


def test_split_lists(tmp_path, caplog):
    write_task(tmp_path, "ego/a.mp4", "ego/b.mp4", "ego/c.mp4", "ego/spare.mp4")
    for split, name in (("train", "b"), ("val", "c"), ("test", "a")):
        (tmp_path / f"ego/{split}.csv").write_text(f"{name}.mp4\n\n")
    assert [clip.split for clip in load_task(tmp_path).clips] == ["test", "train", "val"]
    assert "ego/spare.mp4" in caplog.text
    (tmp_path / "ego/test.csv").write_text("a.mp4\nb.mp4\n")
    with pytest.raises(Ae2Error, match=r"test\.csv, line 2: ego/b\.mp4 is in train\.csv too"):
        load_task(tmp_path)


def test_pixel_boxes_become_fractions_of_each_clips_own_frame(tmp_path):
    write_video(tmp_path / "ego/a.mp4", ramp(size=(32, 64)))
    write_video(tmp_path / "exo/a.mp4", ramp(size=(64, 32)))
    rows = np.zeros((13, 4, 10))
    rows[..., :5], rows[..., -1] = (8, 8, 16, 40, 0.5), (0, -1, 2, -1)
    dump(tmp_path / "det_bounding_box.pickle", {"ego_a": rows, "exo_a": rows})
    wide, tall = (clip.boxes for clip in load_task(tmp_path).clips)
    assert wide.scores.tolist() == [[0.5, 0, 0.5, 0]] * 10
    assert wide.corners[9, 0].tolist() == [0.125, 0.25, 0.25, 1]
    assert tall.corners[9, 2].tolist() == [0.25, 0.125, 0.5, 0.625]


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_arrays_and_plain_containers_load(tmp_path, protocol):
    grid = np.arange(6).reshape(2, 3)
    values = {
        "fortran": np.asfortranarray(grid),
        "big endian": grid.astype(">f4"),
        "bytes": grid.astype(np.uint8),
        "empty": np.zeros(0),
        "scalars": [np.int64(3), np.float32(0.5)],
        "arrays": [grid, grid],
    }
    loaded = load_plain(dump(tmp_path / "a.pickle", defaultdict(list, values), protocol))
    for key, value in values.items():
        np.testing.assert_array_equal(loaded[key], value)


def test_a_pickle_runs_no_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(Ae2Error, match="mkdir, which is not loaded"):
        load_plain(dump(tmp_path / "a.pickle", {"a": MakesAFolder()}))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("value", [{"a": np.array([{}])}, [1, 2], {"a": "text"}])
def test_other_contents_are_refused(tmp_path, value):
    with pytest.raises(Ae2Error, match="not a pickled dict of arrays"):
        load_plain(dump(tmp_path / "a.pickle", value))
