"""Write small videos, bags and LeRobot data sets, in the forms that their own tools save."""

import json
from fractions import Fraction

import av
import cv2
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore


def ramp(count=10, first=0, size=(32, 48)):
    """Grey frames whose brightness tells their number."""
    return [np.full((*size, 3), 20 + 8 * (first + i), np.uint8) for i in range(count)]


def numbers(recording):
    return [round((frame.rgb.mean() - 20) / 8) for frame in recording.frames()]


def stamps(recording):
    return [frame.stamp for frame in recording.frames()]


def png(rgb):
    return cv2.imencode(".png", rgb[..., ::-1])[1].tobytes()


def write_video(
    path, frames=None, *, rate=10, times=None, codec="libx264", pixels="yuv420p", setup=None, **mux
):
    frames = ramp() if frames is None else frames
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", options=mux) as container:
        stream = container.add_stream(codec, rate, options={"x265-params": "log-level=none"})
        stream.height, stream.width = frames[0].shape[:2] if frames else (32, 48)
        stream.pix_fmt, stream.thread_count = pixels, 1
        if times is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        if setup:
            setup(stream)
        container.start_encoding()
        for index, frame in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(frame, "rgb24")
            if times is not None:
                frame.pts, frame.time_base = round(times[index] * 1000), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_task(root, *names, labels=None):
    """A task folder whose clips last one second, at ten frames a second."""
    content = write_video(root / names[0]).read_bytes()
    for name in names[1:]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    if labels is not None:
        (root / "labels.csv").write_text(f"video,phase,start\n{labels}\n", encoding="utf-8")
    return root


def write_bag(path, topics, storage="mcap", header_times=None, compress=False):
    """`topics` maps a name to RGB arrays, float depth arrays, compressed bytes or strings."""
    ros1 = storage == "ros1"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    path.parent.mkdir(parents=True, exist_ok=True)
    if ros1:
        writer = rosbag1.Writer(path)
    else:
        plugin = rosbag2.StoragePlugin[storage.upper()]
        writer = rosbag2.Writer(path, version=9, storage_plugin=plugin)
        if compress:
            writer.set_compression(rosbag2.CompressionMode.FILE, rosbag2.CompressionFormat.ZSTD)
    with writer:
        for topic, contents in topics.items():
            connection = None
            for index, content in enumerate(contents):
                time = header_times[index] if header_times else 500 + index / 10
                message = _message(store.types, content, time, {"seq": index} if ros1 else {})
                kind = message.__msgtype__
                connection = connection or writer.add_connection(topic, kind, typestore=store)
                data = (store.serialize_ros1 if ros1 else store.serialize_cdr)(message, kind)
                writer.write(connection, 10**18 + index * 10**8, data)
    return path


def _message(types, content, time, extra):
    if isinstance(content, str):
        return types["std_msgs/msg/String"](content)
    stamp = types["builtin_interfaces/msg/Time"](*divmod(round(time * 1e9), 10**9))
    header = types["std_msgs/msg/Header"](stamp=stamp, frame_id="camera", **extra)
    if isinstance(content, bytes):
        data = np.frombuffer(content, np.uint8)
        return types["sensor_msgs/msg/CompressedImage"](header, "png", data)
    encoding = "32FC1" if content.ndim == 2 else "rgb8"
    data = content.view(np.uint8).ravel()
    return types["sensor_msgs/msg/Image"](
        header, *content.shape[:2], encoding, 0, content.strides[0], data
    )


def write_dataset(
    root,
    cameras,
    version="v3.0",
    dtype="video",
    *,
    columns=None,
    episode_columns=None,
    rate=10,
    **info,
):
    """`cameras` maps a name to each episode's frames. In v3.0, episodes share their files."""
    lengths = [len(frames) for frames in next(iter(cameras.values()))]
    starts = np.cumsum([0, *lengths])
    keys = {f"observation.images.{name}": episodes for name, episodes in cameras.items()}
    data = {
        "index": np.arange(starts[-1]),
        "episode_index": np.repeat(np.arange(len(lengths)), lengths),
        "frame_index": np.concatenate([np.arange(length) for length in lengths]),
        **(columns or {}),
    }
    features = {name: {"dtype": "int64"} for name in data} | {key: {"dtype": dtype} for key in keys}
    if dtype == "image":
        for key, episodes in keys.items():
            data[key] = [{"bytes": png(f), "path": "f.png"} for frames in episodes for f in frames]
    rows = [{"episode_index": index, "length": length} for index, length in enumerate(lengths)]
    for name, values in (episode_columns or {}).items():
        rows = [row | {name: value} for row, value in zip(rows, values, strict=True)]
    videos = keys if dtype == "video" else {}
    write = _write_v3 if version == "v3.0" else _write_v2
    paths = write(root, pa.table(data), rows, videos, starts, rate)
    info = {"codebase_version": version, "fps": rate, "features": features} | paths | info
    (root / "meta/info.json").write_text(json.dumps(info))
    return root


def write_parquet(path, table):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path)


def _write_v3(root, table, rows, videos, starts, rate):
    def short_groups(stream):
        stream.gop_size = 4

    write_parquet(root / "data/chunk-000/file-000.parquet", table)
    for key, episodes in videos.items():
        frames = [frame for episode in episodes for frame in episode]
        write_video(
            root / f"videos/{key}/chunk-000/file-002.mp4", frames, rate=rate, setup=short_groups
        )
    for row, start in zip(rows, starts, strict=False):
        row |= {"data/chunk_index": 0, "data/file_index": 0}
        for key in videos:
            where = {"chunk_index": 0, "file_index": 2, "from_timestamp": start / rate + 1e-4}
            row |= {f"videos/{key}/{name}": value for name, value in where.items()}
    write_parquet(root / "meta/episodes/chunk-000/file-000.parquet", pa.Table.from_pylist(rows))
    return {
        "data_path": "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet",
        "video_path": "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4",
    }


def _write_v2(root, table, rows, videos, starts, rate):
    for index, row in enumerate(rows):
        chunk, name = f"chunk-{index // 2:03d}", f"episode_{index:06d}"
        part = table.slice(starts[index], row["length"])
        write_parquet(root / f"data/{chunk}/{name}.parquet", part)
        for key, episodes in videos.items():
            write_video(root / f"videos/{chunk}/{key}/{name}.mp4", episodes[index], rate=rate)
    (root / "meta").mkdir()
    (root / "meta/episodes.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return {
        "chunks_size": 2,
        "data_path": "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet",
        "video_path": "videos/chunk-{episode_chunk:03d}/{video_key}/"
        "episode_{episode_index:06d}.mp4",
    }
