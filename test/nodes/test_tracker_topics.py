"""What the tracker publishes, and that it is never stale."""

import csv
import math
import re
import signal
import subprocess
import sys

import pytest
from faulty_models import slow_model
from ros_images import raw_image, stamped
from ros_workspace import REPOSITORY
from std_srvs.srv import SetBool
from toy_task import PHASES, toy_frame, toy_run

from ae2_ros.recordings import open_recording
from ae2_ros.sample import video_path
from ae2_ros.tracker import Tracker


def test_a_published_clip_yields_what_ae2_track_yields(make_rig, workspace, tmp_path):
    table = tmp_path / "track.csv"
    command = [workspace.executable("ae2"), "track", "sample", "sample", "--csv", table]
    subprocess.run(command, env=workspace.environment(), cwd=tmp_path, check=True)
    rows = list(csv.DictReader(table.read_text().splitlines()))

    rig = make_rig("/ae2")  # by default
    rig.start_tracker(model="sample")
    rig.add_camera()
    rig.reset()
    estimates = rig.play(open_recording(video_path("sample")).frames(), epoch=0.0)

    expected = [row["phase"] for row in rows if row["phase"]]
    assert len(set(expected)) > 1
    rig.until(lambda: sum(map(bool, rig.values("phase"))) >= len(expected))
    assert [phase for phase in rig.values("phase") if phase] == expected
    assert [estimate.phase for estimate in estimates] == [row["phase"] for row in rows]
    assert [estimate.progress for estimate in estimates] == pytest.approx(
        [float(row["progress"] or "nan") for row in rows], abs=2e-3, nan_ok=True
    )


def test_estimate_holds_everything_under_the_images_header(running, toy_model):
    running.add_camera()
    frames = toy_run()[:31]
    heard = running.play(frames)[-1]
    *_, (_, expected) = Tracker.load(toy_model, "cpu").track(frames)

    assert (heard.header.stamp.sec, heard.header.stamp.nanosec) == (1003, 0)
    assert (heard.state, heard.phase, heard.step) == (heard.TRACKING, "carry", 1)
    assert (tuple(heard.phase_names), heard.demonstration) == (PHASES, "exo/a.mp4")
    assert list(heard.phase_probabilities) == pytest.approx(expected.phase_probabilities, abs=1e-3)
    for name in ("progress", "phase_progress", "confidence", "seconds_left", "demonstration_time"):
        assert getattr(heard, name) == pytest.approx(getattr(expected, name), abs=1e-2)
    running.until(lambda: heard.progress in running.values("progress"))
    running.until(lambda: "tracking" in running.values("state"))


def test_the_phase_is_cleared_when_the_camera_stops(running):
    running.add_camera()
    assert running.play(toy_run()[:10])[-1].phase == "reach"
    running.until(running.is_waiting)
    running.until(lambda: running.values("phase")[-1] == "")
    running.until(lambda: math.isnan(running.values("progress")[-1]))
    assert running.play(toy_run()[10:11])[0].phase == "reach"


def test_enable_pauses_and_resumes(running):
    camera = running.add_camera()
    running.play(toy_run()[:30])
    assert running.call(SetBool, "enable", data=False).success
    running.until(lambda: running.is_waiting() and not camera.get_subscription_count())
    assert running.diagnostics(lambda status: status["message"] == "disabled")["ok"]

    assert running.call(SetBool, "enable", data=True).success
    running.until(camera.get_subscription_count)
    assert running.play(toy_run()[30:31])[0].phase == "carry"


def test_reset_starts_a_new_attempt(running):
    running.add_camera()
    first = running.play(toy_run())
    running.reset()
    again = running.play(toy_run()[:5], epoch=1006.1)
    assert [e.progress for e in again] == pytest.approx([e.progress for e in first[:5]], abs=1e-3)


def test_the_newest_frame_wins_behind_a_slow_encoder(rig, tmp_path):
    rig.start_tracker(model=slow_model(tmp_path / "slow"), threads=1)
    camera = rig.add_camera()
    frame = raw_image(toy_frame(0.1))
    stamps = iter(range(1, 10**6))

    def send_three():
        for _ in range(3):
            camera.publish(stamped(frame, 1000 + next(stamps) / 100))

    rig.diagnostics(lambda status: int(status["frames_dropped"]) >= 10, send_three)
    rig.answer(frame, 1000 + next(stamps) / 100)
    status = rig.diagnostics(lambda status: status["state"] == "waiting")
    received, dropped = int(status["frames_received"]), int(status["frames_dropped"])
    assert int(status["frames_processed"]) == received - dropped
    assert f"in {status['precision']}." in rig.tracker.log and status["precision"].startswith("fp")
    assert status["provider"].endswith("ExecutionProvider")
    assert float(status["latency_p99_ms"]) >= float(status["latency_median_ms"]) > 0


def test_two_trackers_run_side_by_side(running, rig):
    rig.start_tracker()
    rig.add_camera()
    running.add_camera()
    assert running.play(toy_run()[:30])[-1].phase == "carry"
    assert rig.play(toy_run()[:5])[-1].phase == "reach"
    assert "carry" not in rig.values("phase")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_example_subscriber_prints_each_change_of_phase(running, stop):
    example = running.run(
        sys.executable,
        REPOSITORY / "examples" / "subscriber.py",
        *("--ros-args", "-r", f"/ae2/phase:={running.namespace}/phase"),
    )
    running.until(lambda: "no phase" in example.log)
    running.add_camera()
    for frame in toy_run():  # in step with the example, whose queue holds only ten messages
        (estimate,) = running.play([frame])
        running.until(lambda phase=estimate.phase: f"Now in: {phase}" in example.log)
    assert tuple(dict.fromkeys(re.findall(r"Now in: (\w+)", example.log))) == PHASES
    example.popen.send_signal(stop)
    assert example.wait() == 0, example.log
    assert "Traceback" not in example.log
