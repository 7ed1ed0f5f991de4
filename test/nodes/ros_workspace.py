"""Build the packages with colcon, as a user would."""

import ctypes
import os
import subprocess
import sys
from dataclasses import dataclass
from importlib import invalidate_caches
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]


@dataclass(frozen=True)
class Workspace:
    prefixes: list[Path]  # ae2_ros's first

    def executable(self, name):
        return self.prefixes[0] / "lib" / "ae2_ros" / name

    def environment(self):
        """What sourcing the workspace does; and messages check their fields, as Humble's do."""
        environment = _prepended(
            AMENT_PREFIX_PATH=self.prefixes,
            LD_LIBRARY_PATH=[prefix / "lib" for prefix in self.prefixes],
        )
        inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        folders = [
            *(str(_python_folder(prefix)) for prefix in self.prefixes),
            *(f for f in inherited if not Path(f, "ae2_msgs").exists()),  # a sourced build's
        ]
        return environment | {
            "PYTHONPATH": os.pathsep.join(folders),
            "ROS_PYTHON_CHECK_FIELDS": "1",
        }


def colcon_build(root, *options):
    # With the ROS wheels, the virtual environment is the ROS installation.
    environment = _prepended(AMENT_PREFIX_PATH=[sys.prefix], CMAKE_PREFIX_PATH=[sys.prefix])
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    command = [sys.executable, "-m", "colcon", "build", "--merge-install", *options]
    built = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    assert built.returncode == 0, built.stdout + built.stderr
    return root / "install"


def build_messages(root):
    root.mkdir(exist_ok=True)
    options = ["--cmake-args", "-DBUILD_TESTING=OFF", f"-DPython3_EXECUTABLE={sys.executable}"]
    return colcon_build(root, "--base-paths", REPOSITORY / "ae2_msgs", *options)


def load_messages(prefix):
    """Make ae2_msgs importable in this process, whose library path was fixed at its start."""
    for kind in ("generator", "typesupport", "typesupport_fastrtps", "typesupport_introspection"):
        ctypes.CDLL(str(prefix / f"lib/libae2_msgs__rosidl_{kind}_c.so"))
    ctypes.CDLL(str(prefix / "lib/libae2_msgs__rosidl_generator_py.so"))
    sys.path.insert(0, str(_python_folder(prefix)))
    for name in [name for name in sys.modules if name.partition(".")[0] == "ae2_msgs"]:
        del sys.modules[name]  # the source folder, taken for a namespace package
    invalidate_caches()


def _python_folder(prefix):
    return next(prefix.glob("**/python3*/*-packages"))


def _prepended(**paths):
    environment = dict(os.environ)
    for name, folders in paths.items():
        parts = [*map(str, folders), environment.get(name)]
        environment[name] = os.pathsep.join(filter(None, parts))
    return environment
