import signal
import subprocess
import sys

from ae2_ros.recordings import open_recording


def test_the_demo_prints_phases_and_leaves_a_video(plain_workspace, tmp_path):
    demo = subprocess.run(
        [sys.executable, "-m", "ae2_ros.nodes.demo"],
        cwd=tmp_path,
        env=plain_workspace.environment(),
        capture_output=True,
        text=True,
    )
    assert demo.returncode == 0, demo.stderr
    printed = {line.split()[1] for line in demo.stdout.splitlines() if "/ae2/progress" in line}
    assert len(printed) > 1
    assert len(list(open_recording(tmp_path / "demo.mp4").frames())) > 1


def test_ctrl_c_ends_the_demo_without_a_traceback(plain_workspace, tmp_path):
    with subprocess.Popen(
        [sys.executable, "-m", "ae2_ros.nodes.demo"],
        cwd=tmp_path,
        env=plain_workspace.environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as demo:
        assert "/ae2/phase" in demo.stdout.readline()
        demo.send_signal(signal.SIGINT)
        _, errors = demo.communicate()
    assert demo.returncode == 130, errors
    assert "Traceback" not in errors
