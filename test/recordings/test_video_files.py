import av
import numpy as np
import pytest
from recording_files import numbers, ramp, stamps, write_video

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import open_recording

NOISE = list(np.random.default_rng(0).integers(0, 256, (30, 48, 64, 3), dtype=np.uint8))


def first_picture(path):
    return next(open_recording(path).frames()).rgb


@pytest.mark.parametrize(
    ("name", "count", "width", "height"),
    [
        ("dolbyVision-hdr.MOV", 4, 720, 1280),
        ("nasa_13013_rotated.mp4", 17, 270, 480),
        ("sample_portrait.mp4", 30, 720, 1080),
        ("sample_android_slow_motion.mp4", 7, 1280, 720),
        ("test_non_zero_start.mp4", 12, 200, 112),
        ("av1_video.mkv", 125, 640, 360),
        ("h265_10bits.mp4", 30, 200, 200),
        ("hlg10-color-test.mp4", 9, 1920, 1080),
        ("bt601.mov", 30, 640, 428),
        ("testsrc2_odd_height_and_width_vp9.mp4", 25, 321, 241),
    ],
)
def test_real_files_give_their_size_and_count(shared_data, caplog, name, count, width, height):
    video = open_recording(shared_data / "files/video" / name)
    shapes, times = zip(*((rgb.shape, stamp) for rgb, stamp in video.frames()), strict=True)
    assert shapes == ((height, width, 3),) * count
    assert times[0] == 0 and (np.diff(times) > 0).all()
    np.testing.assert_allclose(video.stamps(), times, atol=1e-9)
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.MP4", "libx264", "yuv420p"),
        ("take:2.mov", "libx265", "yuv420p10le"),
        ("a.mkv", "libsvtav1", "yuv420p"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("a.avi", "mjpeg", "yuvj420p"),
        ("b_frames.avi", "libx264", "yuv420p"),
        ("a.ts", "libx264", "yuv420p"),
    ],
)
def test_codecs_and_containers(tmp_path, monkeypatch, name, codec, pixels):
    path = write_video(tmp_path / name, ramp(size=(64, 64)), codec=codec, pixels=pixels)
    monkeypatch.chdir(tmp_path)
    video = open_recording(path.relative_to(tmp_path))
    assert numbers(video) == list(range(10))
    np.testing.assert_allclose(stamps(video), np.arange(10) / 10, atol=1e-6)


def test_uneven_stamps_count_from_a_late_first_frame(tmp_path):
    path = write_video(tmp_path / "a.mkv", ramp(4), times=[8.3, 8.625, 8.659, 9.0])
    np.testing.assert_allclose(stamps(open_recording(path)), [0, 0.325, 0.359, 0.7], atol=1e-6)


def test_odd_size(tmp_path):
    path = write_video(tmp_path / "a.webm", ramp(size=(33, 47)), codec="libvpx-vp9")
    assert first_picture(path).shape == (33, 47, 3) and first_picture(path).flags.c_contiguous


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotated_and_mirrored_video_is_upright(tmp_path, turns, mirrored):
    if not hasattr(av.VideoStream, "set_display_rotation"):
        pytest.skip("this PyAV cannot write a display matrix")
    stored = np.zeros((32, 48, 3), np.uint8)
    stored[:16, :16] = 255

    def tag(stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    shown = np.rot90(stored, turns)[:, :: -1 if mirrored else 1]
    rgb = first_picture(write_video(tmp_path / "a.mp4", [stored], setup=tag))
    np.testing.assert_array_equal(rgb > 128, shown > 128)


def coded_colour(path, rgb, red, blue, full_range=False, bits=8, **tags):
    """Store one colour by the standards' own equations, and read it back."""
    r, g, b = np.array(rgb) / 255
    luma = red * r + (1 - red - blue) * g + blue * b
    chroma = np.array([(b - luma) / (2 - 2 * blue), (r - luma) / (2 - 2 * red)])
    codes = (
        [255 * luma, *(128 + 255 * chroma)]
        if full_range
        else [16 + 219 * luma, *(128 + 224 * chroma)]
    )
    pixels = "yuv420p" if bits == 8 else "yuv420p10le"
    frame = av.VideoFrame(48, 32, pixels)
    for plane, code in zip(frame.planes, codes, strict=True):
        np.frombuffer(plane, f"u{bits // 10 + 1}")[:] = round(code * 2 ** (bits - 8))
    tags["color_range"] = 2 if full_range else 1
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 10, options={"qp": "0"})
        stream.width, stream.height, stream.pix_fmt = 48, 32, pixels
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
            setattr(frame, name, value)
        container.mux([*stream.encode(frame), *stream.encode()])
    return first_picture(path)[16, 24]


@pytest.mark.parametrize("bits", [8, 10])
@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(("matrix", "red", "blue"), [(1, 0.2126, 0.0722), (6, 0.299, 0.114)])
def test_colour_matrix_and_range(tmp_path, matrix, red, blue, full_range, bits):
    green = (30, 220, 60)
    rgb = coded_colour(tmp_path / "a.mp4", green, red, blue, full_range, bits, colorspace=matrix)
    np.testing.assert_allclose(rgb, green, atol=4)


@pytest.mark.parametrize(("transfer", "white"), [(18, 0.75), (16, 0.58)], ids=["HLG", "PQ"])
def test_hdr_reference_white_is_a_light_grey(tmp_path, transfer, white):
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": transfer}
    rgb = coded_colour(tmp_path / "a.mp4", [255 * white] * 3, 0.2627, 0.0593, bits=10, **tags)
    np.testing.assert_allclose(rgb, 191, atol=6)


def test_wide_gamut_is_not_washed_out(tmp_path):
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": 18}
    rgb = coded_colour(tmp_path / "a.mp4", (163, 112, 72), 0.2627, 0.0593, bits=10, **tags)
    np.testing.assert_allclose(rgb, (196, 101, 61), atol=8)  # converted in linear light


@pytest.mark.parametrize("kept", [0.5, 0.97])
@pytest.mark.parametrize(
    ("name", "mux"),
    [
        ("a.mp4", {}),
        ("a.mp4", {"movflags": "faststart"}),
        ("a.mkv", {}),
        ("a.avi", {}),
        ("a.mp4", {"movflags": "frag_every_frame+empty_moov+skip_trailer"}),
    ],
)
def test_a_file_cut_short_is_named_before_its_first_frame(tmp_path, name, mux, kept):
    path = write_video(tmp_path / name, NOISE, **mux)
    assert len(stamps(open_recording(path))) == len(NOISE)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(Ae2Error, match=f"{name} is cut short"):
        first_picture(path)


@pytest.mark.parametrize("lost", [slice(0.4, 0.5), slice(0.8, 1.0)], ids=["middle", "end"])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_hole_in_the_file_is_named(tmp_path, name, lost):
    path = write_video(tmp_path / name, NOISE, movflags="faststart")
    content = np.fromfile(path, np.uint8)
    content[int(len(content) * lost.start) : int(len(content) * lost.stop)] = 0
    content.tofile(path)
    with pytest.raises(Ae2Error, match=name):
        stamps(open_recording(path))


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_sound_that_outlasts_the_picture_is_not_taken_for_a_cut(tmp_path, name):
    def add_sound(video):
        sound = video.container.add_stream("aac", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 24000), np.float32), "fltp", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        video.container.mux([*sound.encode(silence), *sound.encode()])

    assert numbers(open_recording(write_video(tmp_path / name, setup=add_sound))) == [*range(10)]


def test_frames_that_the_decoder_drops_are_counted(tmp_path, caplog):
    def short_groups(stream):
        stream.gop_size = 5

    whole = write_video(tmp_path / "whole.mkv", setup=short_groups)
    with av.open(str(whole)) as source, av.open(str(tmp_path / "a.mkv"), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in list(source.demux())[1:-1]:  # without the first key frame
            packet.stream = stream
            target.mux(packet)
    shown = numbers(open_recording(tmp_path / "a.mkv"))
    assert shown[0] > 1 and shown[-1] == 9
    assert f"a.mkv: only {len(shown)} of its 9 frames" in caplog.text


def test_a_phones_trailer_is_not_taken_for_a_cut(tmp_path):
    path = write_video(tmp_path / "a.mp4")
    path.write_bytes(path.read_bytes() + b"vendor's own data, after the last box")
    assert len(stamps(open_recording(path))) == 10


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"some notes\n" * 200, "cannot be read as a video"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_not_a_video(tmp_path, content, cause):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(Ae2Error, match=f"a.mp4 .*{cause}"):
        first_picture(tmp_path / "a.mp4")


@pytest.mark.parametrize("name", ["a.mp4", "a.avi"])
def test_no_frames(tmp_path, name):
    with pytest.raises(Ae2Error, match=f"{name} has no frames"):
        first_picture(write_video(tmp_path / name, []))


def test_limits(tmp_path):
    with pytest.raises(Ae2Error, match="8200 x 16 pixels; the limit is 8192"):
        first_picture(write_video(tmp_path / "wide.mp4", ramp(1, size=(16, 8200))))
    with pytest.raises(Ae2Error, match="more than 4 hours"):
        stamps(open_recording(write_video(tmp_path / "long.mkv", ramp(2), times=[0, 15000])))


def test_fingerprint_follows_the_content_and_not_the_name(tmp_path):
    one, other = (open_recording(write_video(tmp_path / name)) for name in ("a.mp4", "b.mp4"))
    assert one.fingerprint() == other.fingerprint()
    write_video(tmp_path / "b.mp4", ramp(first=1))
    assert one.fingerprint() != other.fingerprint()
