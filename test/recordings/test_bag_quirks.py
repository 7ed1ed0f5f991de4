"""Bags as real recorders leave them: killed, split, with bad clocks, or holding video packets."""

import shutil
import sqlite3
import struct
from contextlib import closing
from fractions import Fraction

import av
import numpy as np
import pytest
import yaml
import zstandard
from mcap.writer import CompressionType, Writer
from recording_files import numbers, png, ramp, stamps, write_bag
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import load_task, open_recording
from ae2_ros.recordings.sources.bags.timeline import timeline

IMAGE, VIDEO = "sensor_msgs/msg/CompressedImage", "foxglove_msgs/msg/CompressedVideo"
PACKET = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
TENTHS = np.arange(6) / 10


def cdr(*fields):
    """Little-endian CDR of strings, byte arrays and (struct code, number) pairs."""
    body = b""
    for field in fields:
        content = field.encode() + b"\0" if isinstance(field, str) else field
        code, number, rest = (
            (*field, b"") if isinstance(field, tuple) else ("I", len(content), content)
        )
        body += bytes(-len(body) % struct.calcsize(code)) + struct.pack(f"<{code}", number) + rest
    return b"\0\1\0\0" + body


def message(kind, seconds, data, format):
    stamp = [("i", part) for part in divmod(round(seconds * 1e9), 10**9)]
    if kind == PACKET:
        return cdr(
            *stamp, "camera", ("i", 64), ("i", 64), format, ("Q", 0), ("B", 0), ("B", 0), data
        )
    return cdr(*stamp, "camera", *((format, data) if kind == IMAGE else (data, format)))


def write_mcap(path, items, kind=IMAGE, format="png", compression=CompressionType.ZSTD, **options):
    """`items` are (seconds, data). Each gets a chunk of its own."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        writer = Writer(file, chunk_size=1, compression=compression, **options)
        writer.start("ros2")
        channel = writer.register_channel("/image", "cdr", writer.register_schema(kind, "", b""))
        for seconds, data in items:
            time = round((500 + seconds) * 1e9)
            writer.add_message(channel, time, message(kind, 500 + seconds, data, format), time)
        writer.finish()
    return path


def pictures(first, count, start=None):
    start = first / 10 if start is None else start
    return [(start + index / 10, png(rgb)) for index, rgb in enumerate(ramp(count, first))]


@pytest.mark.parametrize(
    ("captured", "received", "expected"),
    [
        (TENTHS + 5000, [0, 0, *(TENTHS[2:] + 5000)], TENTHS),
        (TENTHS + 5000, [5000, 5000.1, 5000.2, 0, 0, 5000.5], TENTHS),
        (TENTHS, np.add(TENTHS, [9, 9, 9, 3, 3, 3]), TENTHS),
        (TENTHS, np.add(TENTHS, [0, 0, 0, 5, 4.9, 4.8]), TENTHS),
        (TENTHS, TENTHS * 30, TENTHS),
        (TENTHS * 20, TENTHS / 1e4, TENTHS * 20),
        (
            np.add(TENTHS, [0, 0, 0, 5, 5, 5]),
            np.add(TENTHS, [0, 0, 0, 5, 5, 5]),
            np.add(TENTHS, [0, 0, 0, 5, 5, 5]),
        ),
        (np.add(TENTHS, [0, 0, 0, 5, 5, 5]), TENTHS, TENTHS),
        (TENTHS * [1, 1, 0, 1, 1, 1] + [9, 9, 0, 9, 9, 9], TENTHS, TENTHS),
        (TENTHS * 0, [0, 0, *(TENTHS[2:] + 5000)], TENTHS),
        (
            np.add(TENTHS, [0, 0, 0, 2000000000.0, 2000000000.0, 2000000000.0]),
            np.add(TENTHS, [0, 0, 0, 2000000000.0, 2000000000.0, 2000000000.0]),
            TENTHS,
        ),
    ],
    ids=[
        *("received at 0", "at 0 in the middle", "recorder set back", "recorder stalls"),
        *("slow simulation", "converted", "a real gap", "camera jumps", "one stamp is 0"),
        *("both fail", "the computer's clock is set"),
    ],
)
def test_the_clock_that_runs_steadily_is_believed(captured, received, expected):
    order, found = timeline(*([round(t * 1e9) for t in times] for times in (captured, received)))
    assert order.tolist() == list(range(6))
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_messages_that_were_written_unsorted(tmp_path):
    items = [pictures(0, 6)[index] for index in (3, 0, 5, 1, 4, 2)]
    bag = open_recording(write_mcap(tmp_path / "a.mcap", items))
    assert (numbers(bag), stamps(bag)) == ([*range(6)], TENTHS.tolist())


def test_a_bag_with_no_clock_says_what_is_assumed(tmp_path, caplog):
    path = write_mcap(tmp_path / "a.mcap", [(0, data) for _, data in pictures(0, 2)])
    assert stamps(open_recording(path)) == [0, 1 / 30] and "no usable stamps" in caplog.text


@pytest.mark.parametrize(
    "options",
    [{"compression": kind} for kind in CompressionType] + [{"use_chunking": False}],
)
def test_a_killed_recorder_s_whole_frames_are_read(tmp_path, caplog, options):
    path = write_mcap(tmp_path / "run/run_0.mcap", pictures(0, 12), **options)
    content, counts = path.read_bytes(), []
    for size in range(len(content) // 3, len(content), 97):
        path.write_bytes(content[:size])
        found = numbers(open_recording(path.parent))
        assert found == list(range(len(found)))
        counts.append(len(found))
    assert counts == sorted(counts) and counts[-1] == 12
    assert "killed recorder" in caplog.text


def test_damage_within_a_file_is_not_taken_for_its_end(tmp_path):
    path = write_mcap(tmp_path / "a.mcap", pictures(0, 12), compression=CompressionType.NONE)
    content = path.read_bytes().replace(png(ramp(1, 3)[0]), bytes(len(png(ramp(1, 3)[0]))))
    for kept in (content, content[:-50]):
        path.write_bytes(kept)
        with pytest.raises(Ae2Error, match=r"a\.mcap cannot be read as a bag: it is damaged"):
            open_recording(path)


def test_a_killed_recorder_s_sqlite_log_is_read(tmp_path):
    (path,) = write_bag(tmp_path / "run", {"/image": ramp(1)}, "sqlite3").glob("*.db3")
    (path.parent / "metadata.yaml").unlink()
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode=WAL")
        database.execute(
            "INSERT INTO messages SELECT 2, topic_id, timestamp + 1e8, data FROM messages"
        )
        shutil.copytree(path.parent, tmp_path / "killed")
    assert len(stamps(open_recording(tmp_path / "killed"))) == 2


def describe(folder, files, count):
    topic = {"topic_metadata": {"name": "/image", "type": "wrong"}, "message_count": count}
    said = {"relative_file_paths": files, "topics_with_message_count": [topic]}
    (folder / "metadata.yaml").write_text(yaml.dump({"rosbag2_bagfile_information": said}))


def write_parts(folder, pattern, count=11):
    return [write_mcap(folder / pattern.format(n), pictures(2 * n, 2)) for n in range(count)]


@pytest.mark.parametrize(
    ("listed", "count"),
    [
        (["a_0.mcap"], 2),
        (["old/a_1.mcap", "old/a_0.mcap"], 0),
        (["b_0.mcap", "b_1.mcap"], 9),
        (3, 4),
    ],
    ids=["stale", "other order", "files renamed", "damaged"],
)
def test_the_files_count_and_not_the_metadata(tmp_path, listed, count):
    write_parts(tmp_path, "a_{}.mcap", 2)
    describe(tmp_path, listed, count)
    assert numbers(open_recording(tmp_path)) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "pattern",
    [
        "run/run_{}.mcap",
        "run/rosbag2_2026_01_05-10_00_00_{}.mcap",
        "run/old name_{}.mcap",
        "run/{0}_old_2026_01_05-10_00_{0:02d}.mcap",
        "run_2026-01-05-10-00-{0:02d}_{0}.mcap",
    ],
)
def test_a_split_recording_is_one_clip(tmp_path, pattern):
    write_parts(tmp_path / "ego", pattern)
    (clip,) = load_task(tmp_path).clips
    assert clip.recording.name.startswith("ego/run") and numbers(clip.recording) == [*range(22)]


def test_numbered_runs_are_not_joined(tmp_path):
    for number in range(3):
        write_mcap(tmp_path / f"ego/run_{number}.mcap", pictures(0, 2, start=20 * number))
    assert len(load_task(tmp_path).clips) == 3


def test_a_lost_part_is_named(tmp_path):
    parts = write_parts(tmp_path / "run", "run_{}.mcap", 3)
    parts[1].write_bytes(parts[1].read_bytes()[:-20])
    with pytest.raises(Ae2Error, match=r"run_1\.mcap is cut short"):
        open_recording(tmp_path / "run")
    parts[1].unlink()
    with pytest.raises(Ae2Error, match="part 1 is missing"):
        open_recording(tmp_path / "run")
    describe(tmp_path / "run", [path.name for path in parts], 6)
    with pytest.raises(Ae2Error, match=r"run_1\.mcap is missing"):
        open_recording(tmp_path / "run")


def test_compressed_parts_with_no_metadata_and_an_empty_last_one(tmp_path):
    first, second = write_parts(tmp_path / "run", "run_{}.mcap", 2)
    first.with_suffix(".mcap.zstd").write_bytes(zstandard.compress(first.read_bytes()))
    first.unlink()
    second.with_suffix(".mcap.zstd").write_bytes(b"half")
    second.with_name("run_2.mcap").touch()
    assert numbers(open_recording(tmp_path / "run")) == [0, 1, 2, 3]


def test_compressed_messages_and_bytes_after_the_last_field(tmp_path):
    (path,) = write_bag(tmp_path / "run", {"/image": ramp(3)}, "sqlite3").glob("*.db3")
    with closing(sqlite3.connect(path)) as database, database:
        database.create_function("pack", 1, lambda data: zstandard.compress(data + bytes(8)))
        database.execute("UPDATE messages SET data = pack(data)")
    old = write_bag(tmp_path / "old.bag", {"/image": ramp(3)}, "ros1")
    with rosbag1.Reader(old) as reader, rosbag1.Writer(tmp_path / "sdk.bag") as writer:
        (c,) = reader.connections
        copy = writer.add_connection(c.topic, c.msgtype, msgdef=c.msgdef.data, md5sum=c.digest)
        for _, time, data in reader.messages():
            writer.write(copy, time, data + struct.pack("<f", 0.001))
    assert numbers(open_recording(path)) == numbers(open_recording(writer.path)) == [0, 1, 2]


def packets(encoder, b_frames=0):
    """A key frame every 6, each with its parameter sets, as (its own time, data)."""
    settings = f"keyint=6:min-keyint=6:scenecut=0:bframes={b_frames}:b-adapt=0:repeat-headers=1"
    codec = av.CodecContext.create(encoder, "w")
    codec.width = codec.height = 64
    codec.pix_fmt, codec.time_base, codec.thread_count = "yuv420p", Fraction(1, 10), 1
    codec.options = {f"{encoder[3:]}-params": f"{settings}:open-gop=0:log-level=none:qp=5"}
    frames = [av.VideoFrame.from_ndarray(rgb, "rgb24") for rgb in ramp(18, size=(64, 64))]
    return [(p.pts / 10, bytes(p)) for frame in (*frames, None) for p in codec.encode(frame)]


@pytest.mark.parametrize(
    ("kind", "encoder", "format", "b_frames"),
    [
        (VIDEO, "libx264", "h264", 0),
        (VIDEO, "libx265", "h265", 0),
        (PACKET, "libx264", "libx264", 2),
        (PACKET, "libx264", "h264;yuv420p;bgr8;bgr8", 0),
        (PACKET, "libx265", "hevc_nvenc", 2),
        (IMAGE, "libx264", "h264", 0),
    ],
)
@pytest.mark.parametrize("missed", [0, 2], ids=["from the start", "joined late"])
def test_video_topics(tmp_path, caplog, kind, encoder, format, b_frames, missed):
    path = write_mcap(tmp_path / "a.mcap", packets(encoder, b_frames)[missed:], kind, format)
    shown = list(range(6 if missed else 0, 18))
    assert numbers(open_recording(path)) == shown
    np.testing.assert_allclose(stamps(open_recording(path)), np.arange(len(shown)) / 10, atol=1e-6)
    assert ("4 of 16 images" in caplog.text) == bool(missed)


@pytest.mark.parametrize(
    ("kind", "format"), [(VIDEO, "av1"), (PACKET, "libvpx-vp9"), (IMAGE, "bgr8; tiff compressed")]
)
def test_another_format_is_refused_by_its_name(tmp_path, kind, format):
    path = write_mcap(tmp_path / "a.mcap", [(0, b"II*\0"), (0.1, b"II*\0")], kind, format)
    with pytest.raises(Ae2Error, match=f"format '{format}' is not read"):
        stamps(open_recording(path))


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3", "ROS1"])
def test_a_video_topic_with_its_own_definition(tmp_path, storage):
    store = get_typestore(Stores.ROS1_NOETIC if storage == "ROS1" else Stores.ROS2_JAZZY)
    fields = "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format"
    store.register(get_types_from_msg(fields, VIDEO))
    if storage == "ROS1":
        writer, serialize = rosbag1.Writer(tmp_path / "a.bag"), store.serialize_ros1
    else:
        plugin = rosbag2.StoragePlugin[storage]
        writer = rosbag2.Writer(tmp_path / "a", version=9, storage_plugin=plugin)
        serialize = store.serialize_cdr
    with writer:
        connection = writer.add_connection("/video", VIDEO, typestore=store)
        for index, (_, data) in enumerate(packets("libx264")):
            stamp = store.types["builtin_interfaces/msg/Time"](index, 0)
            packet = store.types[VIDEO](stamp, "camera", np.frombuffer(data, np.uint8), "h264")
            writer.write(connection, index * 10**9, serialize(packet, VIDEO))
    assert numbers(open_recording(writer.path)) == [*range(18)]


def test_a_stream_with_no_key_frame_is_refused(tmp_path):
    path = write_mcap(tmp_path / "a.mcap", packets("libx264")[1:5], VIDEO, "h264")
    with pytest.raises(Ae2Error, match="before the first key frame"):
        stamps(open_recording(path))
