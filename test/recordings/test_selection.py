"""--episodes, --exclude, --test, a data set's splits, and outcomes.csv."""

import shlex

import pytest
from recording_files import ramp, write_dataset, write_task

from ae2_ros.cli import main
from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import Outcome, TaskOptions, choose, find_recordings, load_task

SIX = {"wrist": [ramp(2)] * 6}
CLIPS = ("ego/a.mp4", "ego/b.mp4", "ego/c, d.mp4", "exo/e.mp4")


def numbered(root, **options):
    """One letter for each episode: trained on, val, tested on, or not used."""
    found = {c.recording.index: c.split for c in load_task(root, TaskOptions(**options)).clips}
    return "".join(
        {"train": "r", "val": "v", "test": "t", None: "-"}[found.get(e)] for e in range(6)
    )


@pytest.mark.parametrize(
    ("stated", "options", "expected"),
    [
        ({"train": "0:4"}, {}, "rrrr--"),
        ({"train": "0:2", "holdout": "2:4", "Validation": "4:"}, {}, "rr--vv"),
        ({"train": "0:6", "test": [1, 3]}, {}, "rtrtrr"),
        ({"eval": "0:1,5"}, {}, "trrrrt"),
        ({"train": "0:4"}, {"test": ("4:",)}, "rrrrtt"),
        ({"train": "0:4"}, {"episodes": ("3:99",)}, "---rrr"),
        ({}, {"episodes": ("0:2,3",), "test": ("episode_000005",)}, "rr-r-t"),
        ({}, {"exclude": ("1", "4,"), "test": ("3:6",)}, "r-rt-t"),
    ],
)
def test_episodes_of_a_data_set(tmp_path, stated, options, expected):
    assert numbered(write_dataset(tmp_path, SIX, splits=stated), **options) == expected


def test_episodes_in_no_split_are_said(tmp_path, caplog):
    load_task(write_dataset(tmp_path, SIX, splits={"train": "0:3"}))
    assert "Episodes 3:6 are in no split" in caplog.text


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"exclude": ("a,ego/b.mp4",)}, {"ego/c, d.mp4": "train", "exo/e.mp4": "train"}),
        ({"episodes": ("1", "exo")}, {"ego/b.mp4": "train", "exo/e.mp4": "train"}),
        ({"episodes": ("a",), "test": ("c, d.mp4",)}, {"ego/a.mp4": "train", CLIPS[2]: "test"}),
    ],
)
def test_clips_of_a_folder(tmp_path, options, expected):
    clips = load_task(write_task(tmp_path, *CLIPS), TaskOptions(**options)).clips
    assert {clip.recording.name: clip.split for clip in clips} == expected


def test_a_synchronised_episode_is_held_out_whole(tmp_path):
    (write_task(tmp_path, *CLIPS) / "episodes.csv").write_text("video,episode\na,one\ne,one")
    held = load_task(tmp_path, TaskOptions(test=("a.mp4",))).select("test")
    assert [clip.recording.name for clip in held] == ["ego/a.mp4", "exo/e.mp4"]


def test_added_demonstrations_stay(tmp_path):
    people = write_task(tmp_path / "people", "anna.mp4")
    options = TaskOptions(exo=(str(people),), episodes=("1",))
    clips = load_task(write_dataset(tmp_path / "set", SIX), options).clips
    assert [clip.recording.name for clip in clips] == ["wrist/episode_000001", "people/anna.mp4"]


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("9", "no such number. There are: 0:3"),
        ("2:1", "no such number"),
        ("1", "could mean ego/1.mp4, or ego/2.mp4"),
        ("0-2", "there is no clip '0-2'"),
        (":", "no clip left"),
    ],
)
def test_a_word_that_chooses_nothing_or_two_things_is_refused(tmp_path, word, message):
    write_task(tmp_path, "ego/1.mp4", "ego/2.mp4", "ego/3.mp4")
    with pytest.raises(Ae2Error, match=message):
        load_task(tmp_path, TaskOptions(exclude=(word,)))


def test_a_folder_s_numbers_stay_when_some_are_left_out(tmp_path):
    chosen = choose(find_recordings(write_task(tmp_path, *CLIPS) / "ego"), exclude=["b"])
    assert {number: one.name for number, one in chosen.items()} == {0: CLIPS[0], 2: CLIPS[2]}


@pytest.mark.parametrize("kind", ["data set", "folder"])
def test_the_option_in_the_message_is_the_way_on(tmp_path, capsys, kind):
    root = tmp_path / "task"
    write_dataset(root, SIX, "v2.1") if kind == "data set" else write_task(root, *CLIPS)
    broken = sorted(root.rglob("*.mp4"))[1:-1]
    for path in broken:
        path.unlink() if kind == "data set" else path.write_bytes(b"")
    command = ["inspect", str(root), "--out", str(tmp_path / "a.png")]
    assert main(command) == 1
    message = capsys.readouterr().err
    assert all(message.count(str(path)) == 1 for path in broken)
    assert main([*command, *shlex.split(message.rpartition("pass: ")[2])]) == 0


def test_outcomes_are_read_and_excluded_clips_are_not_opened(tmp_path):
    write_task(tmp_path, *CLIPS, labels="e,reach,0\ne,pour,0.5\nb,pour,0\nb,typo,0.5\na,pour,0")
    (tmp_path / "ego/b.mp4").write_bytes(b"")
    rows = "Video;Note;Outcome;At (s)\na;slipped;Failed;0,4\nb;;exclude;\ne;;succeeded"
    (tmp_path / "outcomes.csv").write_text(rows)
    task = load_task(tmp_path)
    assert [c.outcome for c in task.clips] == [Outcome("failed", 0.4), None, Outcome("succeeded")]
    assert [clip.recording.name for clip in task.excluded] == ["ego/b.mp4"]
    assert task.phases == ("reach", "pour")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,ok,", "line 2: 'ok' is not an outcome"),
        ("a,failed,soon", "line 2: 'soon' is not a time"),
        ("z,failed,", "line 2: there is no clip 'z'"),
        ("a,failed,\na.mp4,exclude,", "line 3: an earlier row says otherwise"),
    ],
)
def test_a_bad_outcome_is_named_by_its_line(tmp_path, rows, message):
    (write_task(tmp_path, *CLIPS) / "outcomes.csv").write_text(f"video,outcome,at\n{rows}")
    with pytest.raises(Ae2Error, match=message):
        load_task(tmp_path)
