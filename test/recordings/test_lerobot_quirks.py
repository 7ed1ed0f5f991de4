"""Data sets whose rows, videos and metadata disagree, as recorders and converters leave them."""

import json
import shutil

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from recording_files import numbers, ramp, stamps, write_dataset, write_parquet, write_video

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import TaskOptions, choose, find_recordings, load_task, open_recording
from ae2_ros.recordings.lerobot.dataset import Dataset

ONE = {"wrist": [ramp(6), ramp(7, first=6), ramp(5, first=13)]}
OWN_FRAMES = [[*range(6)], [*range(6, 13)], [*range(13, 18)]]
VIDEO = "videos/observation.images.wrist/"
EVEN = np.arange(10) / 10
SLOW = np.round(EVEN * 1.3 + [0, 0.01] * 5, 3)


def every_frame(root):
    return [numbers(episode) for episode in find_recordings(root)]


def shared_file(root, **columns):
    """A v3.0 data set with these columns of its episodes' metadata changed."""
    (path,) = write_dataset(root, ONE).glob("meta/episodes/*/*")
    table = pq.read_table(path).to_pydict()
    table |= {(name if name in table else VIDEO + name): column for name, column in columns.items()}
    write_parquet(path, pa.table(table))
    return next(root.rglob("*.mp4"))


def one_episode(root, rows, frames):
    """A v2.1 data set at 10 fps whose rows and frames have these times."""
    write_dataset(root, {"wrist": [ramp(len(rows))]}, "v2.1", columns={"timestamp": rows})
    write_video(next(root.rglob("*.mp4")), ramp(len(frames)), times=frames)
    return root


@pytest.mark.parametrize(
    ("rows", "frames", "shown", "expected"),
    [
        (SLOW, SLOW, range(10), SLOW),
        (SLOW + 1.7e9, SLOW, range(10), SLOW),
        (SLOW, EVEN, range(10), EVEN),
        (EVEN, EVEN / 3, range(10), EVEN),
        (EVEN, EVEN + 8, range(10), EVEN),
        (EVEN * 2, EVEN * 2, range(10), EVEN * 2),
        (EVEN * 0, EVEN, range(10), EVEN),
        (EVEN, np.arange(20) / 20, range(0, 20, 2), EVEN),
        (EVEN, np.arange(4) * 0.3, [0, 0, 1, 1, 1, 2, 2, 2, 3, 3], EVEN),
        (EVEN, np.arange(11) / 10, range(10), EVEN),
        (EVEN[[2, 3, 7, 8]], EVEN, [2, 3, 7, 8], [0, 0.1, 0.5, 0.6]),
    ],
    ids=[
        *("the camera's stamps", "unix times", "only the rows jitter", "encoded at another rate"),
        *("late video", "wrong fps", "no times", "faster camera", "slower camera", "one more"),
        "idle rows removed",
    ],
)
def test_each_row_gets_its_frame(tmp_path, rows, frames, shown, expected):
    episode = open_recording(one_episode(tmp_path, rows, frames))
    assert numbers(episode) == list(shown)
    np.testing.assert_allclose(stamps(episode), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        (EVEN[:9], "has 9 of the 10 frames"),
        (np.delete(EVEN, 4), "has 9 of the 10 frames"),
        (np.arange(12) / 30, "12 frames in 0.37 s, which do not match its 10 rows in 0.90 s"),
    ],
)
def test_frames_that_fit_no_rows_are_refused(tmp_path, frames, message):
    with pytest.raises(Ae2Error, match=message):
        open_recording(one_episode(tmp_path, EVEN, frames))


def test_video_beyond_the_rows_is_said(tmp_path, caplog):
    assert len(numbers(open_recording(one_episode(tmp_path, EVEN, np.arange(20) / 10)))) == 10
    assert "last 1.0 s have no rows" in caplog.text


@pytest.mark.parametrize("stops", [[0.6, 1.3, 1.8], [0.5, 1.2, 1.7], [None] * 3])
def test_the_stop_may_be_the_last_frame_s_time(tmp_path, stops, caplog):
    shared_file(tmp_path, to_timestamp=stops)
    assert every_frame(tmp_path) == OWN_FRAMES and not caplog.text


@pytest.mark.parametrize("stops", [[0.5, 1.2, 1.7], [0.4, 1.1, 1.6], [0.6, 1.2, 1.7]])
def test_a_dropped_frame_is_not_made_up_from_the_next_episode(tmp_path, stops):
    video = shared_file(tmp_path, from_timestamp=[0, 0.5, 1.2], to_timestamp=stops)
    write_video(video, ramp(5) + ramp(12, first=6))
    episodes = find_recordings(tmp_path)
    with pytest.raises(Ae2Error, match=r"episode 0 has 5 of the 6 frames.*\n.*--exclude 0$"):
        choose(episodes)
    assert [*map(numbers, choose(episodes, exclude=["0"]).values())] == OWN_FRAMES[1:]


def write_joined(path, *episodes):
    """Encode each episode by itself, with every second frame a key frame, as LeRobot does."""
    settings = {"x264-params": "keyint=2:scenecut=0"}
    with av.open(str(path), "w") as joined:
        count = 0
        for frames in episodes:
            part = path.with_name("part.mkv")
            write_video(part, frames, setup=lambda stream: setattr(stream, "options", settings))
            with av.open(str(part)) as source:
                if not count:
                    stream = joined.add_stream_from_template(source.streams.video[0])
                for packet in list(source.demux())[:-1]:
                    packet.stream, packet.pts, packet.dts = stream, 100 * count, 100 * count
                    joined.mux(packet)
                    count += 1


@pytest.mark.parametrize(
    ("lengths", "readable"),
    [
        *[(lost, []) for lost in [(3, 7, 5), (5, 7, 5), (4, 7, 5), (6, 5, 5), (5, 6, 4)]],
        *[(lost, [0, 1]) for lost in [(6, 7, 2), (6, 7, 4), (6, 7)]],
    ],
)
def test_a_short_shared_video_is_read_only_as_far_as_it_is_surely_whole(
    tmp_path, lengths, readable
):
    """(4, 7, 5) and (6, 5, 5) have the same key frames, so episode 0 is in doubt in both."""
    video = shared_file(tmp_path, to_timestamp=[0.6, 1.3, 1.8])
    write_joined(video, *(frames[:n] for frames, n in zip(ONE["wrist"], lengths, strict=False)))
    for episode in find_recordings(tmp_path):
        if episode.index in readable:
            assert numbers(episode) == OWN_FRAMES[episode.index]
        else:
            with pytest.raises(Ae2Error, match=r"shorter than meta/ep|of the 5 frames|video's end"):
                episode.check()


def test_a_late_stop_is_no_loss_if_the_last_episode_has_its_frames(tmp_path):
    shared_file(tmp_path, to_timestamp=[0.6, 1.3, 2.5])
    assert every_frame(tmp_path) == OWN_FRAMES


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"file_index": [2, None, 2]}, "episode 1 has no video"),
        ({"from_timestamp": [0, np.nan, 1.3]}, "episode 1 has no video"),
        ({"file_index": [2, 3, 2]}, r"Episode 1 has no video: .*file-003.mp4 is missing"),
        ({"from_timestamp": [0, 0, 1.3]}, "starts both episode 0 and 1 at 0.00 s"),
        ({"from_timestamp": [0, 50, 1.3]}, "episode 1 should start at 50.00 s, after the video"),
    ],
)
def test_an_episode_without_its_video_is_named_alone(tmp_path, columns, message):
    shared_file(tmp_path, **columns)
    with pytest.raises(Ae2Error, match=f"{message}.*\n1 of 3 .* --exclude 1$"):
        load_task(tmp_path)
    clips = load_task(tmp_path, TaskOptions(exclude=("1",))).clips
    assert [numbers(clip.recording) for clip in clips] == OWN_FRAMES[::2]


@pytest.mark.parametrize("cut", [6, 9], ids=["between episodes", "within one"])
def test_rows_are_found_in_another_file_than_the_stated_one(tmp_path, cut):
    (path,) = write_dataset(tmp_path, ONE).glob("data/*/*")
    table = pq.read_table(path)
    write_parquet(path, table[:cut])
    write_parquet(path.with_name("file-001.parquet"), table[cut:])
    assert [Dataset(tmp_path).rows(e)["index"].to_pylist() for e in range(3)] == OWN_FRAMES


def test_the_rows_count_and_not_the_stated_length(tmp_path, caplog):
    shared_file(tmp_path, length=[6, 9, 4])
    assert every_frame(tmp_path) == OWN_FRAMES
    assert "episode 1 has 7 rows, though meta/ says 9" in caplog.text


@pytest.mark.parametrize("column", ["index", "episode_index", "frame_index"])
def test_a_missing_index_is_counted(tmp_path, column):
    expected = Dataset(write_dataset(tmp_path, ONE, "v2.1")).rows(1)
    for path in tmp_path.glob("data/*/*"):
        write_parquet(path, pq.read_table(path).drop_columns(column))
    assert Dataset(tmp_path).rows(1).equals(expected)


@pytest.mark.parametrize(
    "info",
    [
        {"data_path": "data/chunk-{chunk_index:03d}/episode_{episode_index:06d}.parquet"},
        {"video_path": "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"},
        {"video_path": None},
        {"codebase_version": "v3.0"},
    ],
)
def test_files_are_found_under_a_wrong_template_and_folder_name(tmp_path, info):
    write_dataset(tmp_path, ONE, "v2.1", **info)
    (tmp_path / "videos").rename(tmp_path / "video")
    assert every_frame(tmp_path) == OWN_FRAMES


def test_numbers_that_are_wrapped_in_lists(tmp_path):
    expected = Dataset(write_dataset(tmp_path, ONE)).rows(1)
    (path,) = tmp_path.glob("data/*/*")
    columns = pq.read_table(path).to_pydict()
    write_parquet(path, pa.table({name: [[n] for n in columns[name]] for name in columns}))
    assert Dataset(tmp_path).rows(1).equals(expected)


def test_videos_are_read_without_the_data_files(tmp_path):
    shutil.rmtree(write_dataset(tmp_path, ONE) / "data")
    assert every_frame(tmp_path) == OWN_FRAMES


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"PAR1" + bytes(99), "never closed"), (b"version https://git-lfs.github.com", "lfs pull")],
)
def test_an_unreadable_data_file_has_its_cause_named_once(tmp_path, content, cause):
    next(write_dataset(tmp_path, ONE).glob("data/*/*")).write_bytes(content)
    with pytest.raises(Ae2Error, match=cause) as caught:
        load_task(tmp_path)
    assert "\n" not in str(caught.value)


def test_an_episode_that_the_metadata_omits_is_said(tmp_path, caplog):
    path = write_dataset(tmp_path, ONE, "v2.1") / "meta/episodes.jsonl"
    path.write_text(json.dumps({"episode_index": 0, "length": 6}))
    assert len(load_task(tmp_path).clips) == 1
    assert "lists only 1 of the 3 episodes" in caplog.text


@pytest.mark.parametrize("codec", ["libx264", "libx265", "libsvtav1"])
@pytest.mark.parametrize("group", [2, 5])
def test_a_rate_gives_the_same_pictures_as_decoding_everything(tmp_path, codec, group):
    noise = np.random.default_rng(0).integers(0, 255, (64, 128, 3), np.uint8)
    frames = [np.ascontiguousarray(noise[:, shift : shift + 64]) for shift in range(41)]
    write_dataset(tmp_path, {"wrist": [frames[:9], frames[9:]]})
    video = next(tmp_path.rglob("*.mp4"))
    write_video(video, frames, codec=codec, setup=lambda stream: setattr(stream, "gop_size", group))
    whole, every_stamp = [rgb for rgb, _ in open_recording(video).frames()], []
    thinned = open_recording(tmp_path, episode=1).frames(10 / 3, every_stamp)
    np.testing.assert_array_equal([rgb for rgb, _ in thinned], whole[9::3])
    assert len(every_stamp) == 32
