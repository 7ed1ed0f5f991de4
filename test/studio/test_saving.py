"""What reaches labels.csv and outcomes.csv, asked of the real server."""

import pickle
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from recording_files import ramp, write_dataset, write_task
from studio_rig import rows

from ae2_ros.recordings import Outcome, TaskOptions, load_task

A, B, RUN = "exo/a.mp4", "exo/b.mp4", "ego/run.mp4"
SPREADSHEET = (
    "\ufeffMonday's clips\r\n"
    "Note;Start (s);Video;Phase\r\n"
    'slow;0;a;Reach\r\n"two\nlines; really";0,5;a;carry\r\n'
    "\r\n"
    "a remark on its own;;;\r\n"
    ";0:00.1;B.MP4;  reach\r\n"
    "blurred;0.6s;B.MP4;carry"
)


@pytest.fixture
def task(tmp_path):
    return write_task(tmp_path, A, B, RUN)


def marks(*pairs):
    return [{"phase": phase, "start": start} for phase, start in pairs]


def test_a_moved_row_changes_in_one_cell_and_the_rest_stays_to_the_byte(task, serve):
    path = task / "Labels.csv"
    path.write_bytes(SPREADSHEET.encode())
    path.chmod(0o640)
    serve(task).label(A, ("Reach", 0), ("carry", 0.7))
    assert path.read_bytes().decode() == SPREADSHEET.replace("0,5", "0,7") + "\r\n"
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert sorted(path.name for path in task.iterdir()) == ["Labels.csv", "ego", "exo"]


def test_notes_follow_their_rows_through_inserting_renaming_and_undoing(task, serve):
    path = task / "labels.csv"
    path.write_bytes(SPREADSHEET.encode())
    served = serve(task)
    edits = [served.label(B, ("reach", 0.1), ("grip; hard", 0.3), ("carry", 0.6))["edit"]]
    edits.append(served.post("rename", old="CARRY", new='lift, "high"')["edit"])
    assert load_task(task).phases == ("Reach", "grip; hard", 'lift, "high"')
    assert rows(path)[-2:] == [';0,3;B.MP4;"grip; hard"', 'blurred;0.6s;B.MP4;"lift, ""high"""']
    edits.append(served.label(B)["edit"])
    assert "blurred" not in path.read_text()
    redo = [served.post("undo", edit=edit)["edit"] for edit in reversed(edits)]
    assert path.read_bytes().decode() == SPREADSHEET
    served.post("undo", edit=redo[-1])
    assert "grip; hard" in load_task(task).phases


def test_guesses_get_a_column_that_the_library_passes_over(task, serve):
    served = serve(task)
    served.label(A, ("reach", 0), ("carry", 0.5))
    after = [{"phase": "reach", "start": 0, "guessed": True}, *marks(("carry", 0.4), (None, 0.9))]
    served.post("labels", changes=[{"clip": RUN, "before": [], "after": after}])
    assert (task / "labels.csv").read_text().splitlines() == [
        *("video,phase,start,guessed", f"{A},reach,0,", f"{A},carry,0.5,"),
        *(f"{RUN},reach,0,yes", f"{RUN},carry,0.4,", f"{RUN},end,0.9,"),
    ]
    assert [mark["guessed"] for mark in served.clip(RUN)["marks"]] == [True, False, False]
    labels = load_task(task).select(view="ego")[0].labels
    assert (labels.starts, labels.end) == ((0, 0.4), 0.9)


def test_a_change_elsewhere_is_never_overwritten_unasked(task, serve):
    served, path = serve(task), task / "labels.csv"
    edit = served.label(A, ("reach", 0))["edit"]
    seen = served.clip(A)["marks"]
    path.write_text(theirs := f"video,phase,start\n{A},reach,0.2\n{B},reach,0\n")
    change = {"clip": A, "before": seen, "after": marks(("reach", 0.1))}
    assert served.ask("/api/labels", {"changes": [change]})[0] == 409
    assert served.ask("/api/undo", {"edit": edit})[0] == 409
    assert path.read_text() == theirs
    served.post("labels", changes=[change], force=True)
    assert rows(path) == [f"{A},reach,0.1", f"{B},reach,0"]


def test_two_studios_on_one_task_lose_nothing(tmp_path, serve):
    names = [f"ego/{number}.mp4" for number in range(12)]
    studios = [serve(write_task(tmp_path, *names)), serve(tmp_path)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: studios[n % 2].label(names[n], ("reach", 0)), range(12)))
    assert sorted(rows(tmp_path / "labels.csv")) == sorted(f"{name},reach,0" for name in names)


def test_a_file_that_cannot_be_read_is_named_and_left_alone(task, serve):
    (task / "labels.csv").write_text(text := f"video,phase,start\n{A},reach,soon\n")
    served = serve(task)
    assert "line 2: 'soon' is not a time" in served.get("task")["problem"]
    change = {"clip": B, "before": [], "after": marks(("reach", 0))}
    status, message = served.ask("/api/labels", {"changes": [change], "force": True})
    assert (status, b"line 2" in message) == (400, True)
    assert (task / "labels.csv").read_text() == text


def test_labels_that_training_would_refuse_are_saved_and_the_refusal_is_shown(task, serve):
    served = serve(task)
    served.label(A, ("reach", 0))
    shown = served.label(B, ("raech", 0))["task"]
    assert "spell them alike" in shown["problem"]
    assert served.post("rename", old="raech", new="reach")["task"]["problem"] is None


def test_outcomes_keep_their_notes_and_times(task, serve):
    path = task / "outcomes.csv"
    path.write_text("video,why,outcome,at\nrun,slipped,failed,0:00.5\n")
    served = serve(task)

    def mark(name, result, at=None):
        after = result and {"result": result, "at": at}
        served.post("outcome", clip=name, before=served.clip(name)["outcome"], after=after)

    mark(RUN, "exclude")
    assert [clip.recording.name for clip in load_task(task).excluded] == [RUN]
    mark(RUN, "failed")
    assert load_task(task).select(view="ego")[0].outcome == Outcome("failed", 0.5)
    mark(A, "failed", 0.25)
    assert rows(path) == ["run,slipped,failed,0:00.5", f"{A},,failed,0.25"]
    mark(A, None)
    assert rows(path) == ["run,slipped,failed,0:00.5"]
    stale = {"clip": RUN, "before": None, "after": {"result": "succeeded"}}
    assert served.ask("/api/outcome", stale)[0] == 409


def test_a_data_sets_own_annotations_survive_the_first_label(tmp_path, serve):
    columns = {
        "subtask_names": [["reach", "carry"]] * 2,
        "subtask_start_frames": [[0, 4], [0, 6]],
        "subtask_end_frames": [[3, 9], [5, 9]],
    }
    write_dataset(tmp_path, {"wrist": [ramp()] * 2, "top": [ramp()] * 2}, episode_columns=columns)
    options = TaskOptions(ego=("wrist",), exo=("top",), episodes=("0",))
    serve(tmp_path, options=options).label("top/episode_000000", ("reach", 0), ("carry", 0.2))
    task = load_task(tmp_path, TaskOptions(ego=("wrist",)))
    assert [clip.labels.starts for clip in task.clips] == [(0, 0.2), (0, 0.6)]


def test_cameras_that_the_file_tells_apart_stay_apart(task, serve):
    (task / "episodes.csv").write_text(f"video,episode\n{A},monday\n{RUN},monday\n")
    (task / "labels.csv").write_text("video,phase,start,note\nmonday,reach,0,x\nrun,carry,0.5,y\n")
    serve(task).label(A, ("reach", 0.1), ("carry", 0.3))
    starts = {c.recording.name: c.labels.starts for c in load_task(task).clips if c.labels}
    assert starts == {A: (0.1, 0.3), RUN: (0, 0.5)}


def test_the_benchmarks_pickle_survives_the_first_label(task, serve):
    frames = {name: np.array([0] * 4 + [1] * 6) for name in ("a", "b")}
    (task / "label.pickle").write_bytes(pickle.dumps(frames))
    serve(task).label(A, ("phase 0", 0), ("phase 1", 0.7))
    assert [clip.labels.starts for clip in load_task(task).select(view="exo")] == [
        (0, 0.7),
        (0, 0.4),
    ]


def test_labels_go_to_the_file_that_the_option_names(task, serve):
    other = task / "mine.csv"
    serve(task, options=TaskOptions(labels=other)).label(A, ("reach", 0))
    assert rows(other) == [f"{A},reach,0"]
    assert not (task / "labels.csv").exists()


def test_bad_rows_are_refused(task, serve):
    served = serve(task)
    for after in (
        *(marks(("reach", start)) for start in (-1, float("nan"), "soon", None)),
        *(marks((name, 0)) for name in (" \u200b", 3, "x" * 1001)),
        *(marks(("b", 0.5), ("a", 0.1)), marks(("a", 0)) * 1001, [{"start": 0}], ["reach"], None),
    ):
        change = {"clip": A, "before": [], "after": after}
        assert served.ask("/api/labels", {"changes": [change]})[0] == 400, after
    assert served.ask("/api/labels", b"{")[0] == 400
    assert not (task / "labels.csv").exists()
