"""An ament_python package that pip installs too. colcon cannot read a [project] table."""

import sys
from pathlib import Path

from setuptools import find_packages, setup

NODES = ("tracker", "player", "visualizer")
HAS_GPU_WHEEL = "sys_platform == 'linux' and platform_machine == 'x86_64'"
NO_GPU_WHEEL = "sys_platform != 'linux' or platform_machine != 'x86_64'"
# torch and ONNX Runtime must want the same CUDA, or two cuDNNs are unpacked into one folder.
# PyPI's builds moved to 13 at torch 2.11 and ONNX Runtime 1.27, which has no wheel for Python 3.10.
CUDA_12 = f"{HAS_GPU_WHEEL} and python_version < '3.11'"
CUDA_13 = f"{HAS_GPU_WHEEL} and python_version >= '3.11'"


def shared(folder, pattern="*"):
    """Install files under share/ae2_ros, at the place that they have in the checkout."""
    files = sorted(str(path) for path in Path(folder).glob(pattern) if path.is_file())
    return str(Path("share/ae2_ros", folder)), files


data_files = [
    ("share/ament_index/resource_index/packages", ["resource/ae2_ros"]),
    shared(".", "package.xml"),
    shared("launch"),
    shared("models/sample"),
    shared("examples/sample_task/test/ego", "run_00.mp4"),
]
scripts = ["ae2 = ae2_ros.cli:main"]

# `ros2 run` looks in lib/ae2_ros. colcon puts entry points there (setup.cfg); pip never does.
if {"bdist_wheel", "editable_wheel", "dist_info"} & set(sys.argv):
    launchers = [f"resource/wheel_scripts/{name}" for name in ("ae2", *NODES)]
    data_files.append(("lib/ae2_ros", launchers))
else:
    scripts += [f"{name} = ae2_ros.nodes.{name}:main" for name in NODES]

setup(
    name="ae2_ros",
    version="0.1.0",
    description="Tell a robot, from its own camera, where it is in a demonstrated task.",
    license="Apache-2.0",
    packages=find_packages(include=["ae2_ros", "ae2_ros.*"]),
    package_data={"": ["*.html", "*.jinja", "*.css", "static/*"]},
    data_files=data_files,
    entry_points={"console_scripts": scripts},
    python_requires=">=3.10",
    install_requires=[
        "anyascii>=0.3",
        "av>=17.1,<19",  # each major release changes its interface
        "filelock>=3",
        "jinja2>=3",
        "mcap>=1.7",
        "numpy>=1.24",
        "onnx>=1.17",
        # The two wheels own one folder, so never both. The GPU wheel runs without a GPU too.
        f"onnxruntime-gpu>=1.21; {HAS_GPU_WHEEL}",
        f"onnxruntime>=1.21; {NO_GPU_WHEEL}",
        "opencv-python-headless>=4.8,<5",
        "packaging>=24.2",  # colcon's setuptools needs it, and would take Ubuntu's older one
        "pillow>=10.1",
        "pyarrow>=15,<26",  # 26 refuses NumPy 1 on import, and does not tell pip
        "pyyaml>=5.4",
        "rich>=13",
        "rosbags>=0.11.9",
        "rosbags-image>=0.10.4",
        "scikit-learn>=1.4",
        "scipy>=1.11",
        "threadpoolctl>=3",
        "tyro>=1.0",
        "zstandard>=0.15",
    ],
    extras_require={
        "gpu": [
            f"onnxruntime-gpu[cuda,cudnn]>=1.21,<1.27; {CUDA_12}",
            f"onnxruntime-gpu[cuda,cudnn]>=1.27; {CUDA_13}",
        ],
        "train": [
            "accelerate>=1.0",
            "onnxscript>=0.5",
            "timm>=1.0",
            "torch>=2.9",
            f"torch<2.11; {CUDA_12}",
            f"torch>=2.11; {CUDA_13}",
            "torchvision>=0.24",
            "transformers>=4.45",
        ],
        "studio": ["starlette>=0.40", "uvicorn>=0.30"],
        "imitation": ["gymnasium>=1.0"],
        "sim": ["metaworld>=3.1,<4", "stable-baselines3>=2.7"],
        "test": [
            "build",
            "gymnasium>=1.0",
            "hypothesis",
            "playwright",
            "psutil",
            "pytest",
            "wheel",
        ],
        "lint": ["import-linter~=2.18", "mypy~=2.5.0", "ruff~=0.17.8"],
    },
)
