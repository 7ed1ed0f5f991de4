"""Bad frames are counted and skipped; a broken encoder ends the process."""

import array

import numpy as np
from faulty_models import WHITE, failing_model, nan_model
from ros_images import compressed_image, raw_image, stamped
from sensor_msgs.msg import CompressedImage, Image
from toy_task import toy_frame, toy_run

FRAME = toy_frame(0.9)
BAD_FRAMES = {
    "empty": raw_image(FRAME, data=array.array("B")),
    "cut_short": raw_image(FRAME, data=array.array("B", FRAME.tobytes()[:-100])),
    "step": raw_image(FRAME, step=10),
    "size": raw_image(FRAME, width=2**31, height=2**31),
    "depth": raw_image(np.ones((48, 64), np.float32), "32FC1"),
    "encoding": Image(height=1, width=1, step=3, encoding="cmyk", data=array.array("B", b"abc")),
}


def check_skipped(rig, bad_frames, make_good):
    """Each kind is sent twice in mid-run, with a stamp that would upset the filter."""
    run = toy_run()[:30]
    clean = [rig.answer(make_good(rgb), 1000 + stamp).progress for rgb, stamp in run]
    rig.reset()
    heard = [rig.answer(make_good(rgb), 1000 + stamp).progress for rgb, stamp in run[:15]]
    for kind, message in bad_frames.items():
        rig.camera.publish(stamped(message, 2000))
        rig.until(lambda kind=kind: f"bad frame ({kind})" in rig.tracker.log)
    for kind, message in bad_frames.items():
        rig.camera.publish(stamped(message, 2000))
        status = rig.diagnostics(lambda status, kind=kind: status.get(f"frames_bad/{kind}") == "2")
        assert not status["ok"]
    heard += [rig.answer(make_good(rgb), 1000 + stamp).progress for rgb, stamp in run[15:]]

    assert heard == clean
    assert status["frames_bad"] == str(2 * len(bad_frames))
    assert rig.tracker.log.count("Skipped a bad frame") == len(bad_frames)


def test_bad_frames_and_a_nan_from_the_encoder_leave_the_filter_as_it_was(rig, tmp_path):
    rig.start_tracker(model=nan_model(tmp_path / "nan"))
    rig.add_camera()
    check_skipped(rig, {**BAD_FRAMES, "embedding": raw_image(WHITE)}, raw_image)


def test_a_broken_jpeg_leaves_the_filter_as_it_was(rig):
    rig.start_tracker()
    rig.add_camera(CompressedImage, "image/compressed")
    broken = compressed_image(FRAME)
    broken.data = broken.data[:100]
    check_skipped(
        rig,
        {"cut_short": broken, "corrupt": CompressedImage(format="jpeg", data=b"not a picture")},
        compressed_image,
    )


def test_failed_inference_clears_the_phase_and_exits_non_zero(rig, tmp_path):
    tracker = rig.start_tracker(model=failing_model(tmp_path / "failing"), frame_timeout=3600.0)
    camera = rig.add_camera()
    rig.play(toy_run()[:3])
    camera.publish(stamped(raw_image(WHITE), 1001))
    rig.until(rig.is_waiting)
    assert tracker.wait() == 1
    assert "Inference failed" in tracker.log
    assert "Traceback" not in tracker.log
