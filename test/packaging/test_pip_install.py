"""Installed outside the checkout, from a wheel or a git URL, the package finds its sample."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]

pytestmark = pytest.mark.skipif(not (REPOSITORY / ".git").exists(), reason="not a git checkout")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    """Built by way of a source archive, so that a file missing from either shows."""
    run("git", "clone", REPOSITORY, folder / "clone")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, folder / "clone")
    return next(folder.glob("*.whl"))


def git_url(_):
    return f"git+{REPOSITORY.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_ae2_track_runs_on_the_sample(source, tmp_path):
    prefix = tmp_path / "prefix"
    options = ["--no-deps", "--no-build-isolation", "--ignore-installed", "--prefix", prefix]
    run(sys.executable, "-m", "pip", "install", *options, source(tmp_path))
    packages = next(prefix.glob("lib/python*/site-packages"))
    outside = {"cwd": prefix, "env": {**os.environ, "PYTHONPATH": str(packages)}}

    run(prefix / "bin" / "ae2", "track", "sample", "sample", "--csv", "out.csv", **outside)
    header, *rows = (prefix / "out.csv").read_text().splitlines()
    assert header == "time,phase,progress,confidence,state,fault"
    assert any(",tracking," in row for row in rows)

    where = "from ae2_ros.sample import model_path; print(model_path('sample'))"
    assert run(sys.executable, "-c", where, **outside).startswith(str(prefix / "share"))
    for name in ("ae2", "tracker", "player", "visualizer"):
        assert os.access(prefix / "lib" / "ae2_ros" / name, os.X_OK)
    assert (prefix / "share/ae2_ros/launch/track_progress.launch.py").is_file()
