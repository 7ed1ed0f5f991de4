"""ONNX Runtime's real CUDA provider, over CUDA libraries whose kernels do nothing.

It partitions, captures and copies as on a GPU, which shows neither numbers nor speed.
`check_capture` starts this file as a script, since libraries are chosen when a process starts.
"""

import ctypes
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

from ae2_ros.encoder.cuda.provider import has_driver
from ae2_ros.encoder.cuda.runner import GpuRunner
from ae2_ros.encoder.trial import patterns

CORE = Path(__file__).with_suffix(".c")
PROVIDER = Path(onnxruntime.__file__).parent / "capi" / "libonnxruntime_providers_cuda.so"
SINGLE_FRAMES = 4


def build(folder):
    """Write the libraries, and return the environment in which a new process takes them."""
    if has_driver() or not PROVIDER.exists() or not shutil.which("gcc"):
        pytest.skip("needs onnxruntime-gpu, gcc, and no NVIDIA driver")
    subprocess.check_call(["gcc", "-w", "-shared", "-fPIC", CORE, "-o", folder / "libidle.so"])
    written = set(re.findall(r"\bs_(\w+)\(", CORE.read_text()))
    for library, symbols in _needed().items():
        jumps = "".join(
            f".globl {s}\n.type {s},@function\n{s}: jmp s_{s if s in written else _kind(s)}@PLT\n"
            for s in symbols
        )
        (folder / "jumps.s").write_text(f'.text\n{jumps}.section .note.GNU-stack,"",@progbits\n')
        (folder / "versions").write_text(f"{library} {{ global: *; }};")
        links = f"-Wl,-soname,{library},--version-script=versions,-rpath,{folder}"
        command = ["gcc", "-shared", "jumps.s", "-o", library, links, "-L.", "-lidle"]
        subprocess.check_call(command, cwd=folder)
    # Seen from here, ONNX Runtime has none of torch's NVIDIA packages beside it.
    (folder / "onnxruntime").symlink_to(PROVIDER.parents[1])
    paths = os.pathsep.join(map(str, (folder, CORE.parents[1], CORE.parent)))
    return {**os.environ, "LD_LIBRARY_PATH": str(folder), "PYTHONPATH": paths}


def _needed():
    """The libraries that the provider links, each with the symbols that it takes from them."""
    linked = subprocess.check_output(["readelf", "-d", PROVIDER], text=True)
    names = ["libcuda.so.1", *re.findall(r"\[(lib(?:cu|nv)\S+)\]", linked)]
    libraries = defaultdict(set, {name: set() for name in names})
    for line in subprocess.check_output(["nm", "-Du", PROVIDER], text=True).splitlines():
        symbol, _, library = line.split()[-1].partition("@")
        if re.match("cu|__cuda|nvrtc", symbol):
            libraries[library or "libcuda.so.1"].add(symbol)
    if "libcudnn.so.9" not in libraries:  # newer providers look its functions up by name
        found = re.findall(rb"\0(cudnn[A-Z]\w+)(?=\0)", PROVIDER.read_bytes())
        libraries["libcudnn.so.9"] = {"cudnnCreate", "cudnnDestroy", *map(bytes.decode, found)}
    return libraries


def _kind(symbol):
    if re.search("ErrorString|ErrorName|StatusName|StatusString", symbol) and "Last" not in symbol:
        return "str"
    makes = re.search(r"Create(_v2|\w*Descriptor|WithFlags|WithPriority)?$", symbol)
    return "new" if makes else "zero"


def python(environment, *words):
    done = subprocess.run([sys.executable, *words], env=environment, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def check_capture(environment, onnx, spec, folder):
    """Each live frame is one safe replay, and only its image and its vectors cross the host."""
    (folder / "graph").write_bytes(pickle.dumps((onnx, spec)))
    done = python(environment, __file__, folder / "graph")
    assert done.returncode == 0 and "UNSAFE" not in done.stderr, done.stderr
    assert done.stderr.count("idle_cuda: replay") == SINGLE_FRAMES
    live, batch = json.loads(done.stdout)
    assert live == 0
    assert batch < 4 * spec.feature_size + 4096  # the batch's one Concat sends a short table


def _follow(onnx, spec):
    """The bytes that cross the host beyond what has to, for a live frame and for a batch."""
    runner, past, extra = GpuRunner(onnx, spec, half=True, captured=True), [], []
    across = ctypes.CDLL("libidle.so").idle_bytes_across
    across.restype = ctypes.c_long
    contexts, image = len(spec.context_seconds), patterns(spec.image_size)[0]
    with ThreadPoolExecutor(1) as worker:  # the node loads in one thread and tracks in another
        for count in (1,) * (SINGLE_FRAMES - 1) + (runner.batch_size, 1):
            images, context = np.stack([image] * count), np.zeros((count, contexts), np.int64)
            before = across()
            embeddings, features, descriptors = worker.submit(
                runner, images, past, context
            ).result()
            needed = sum(array.nbytes for array in (images, context, embeddings, descriptors))
            extra.append(across() - before - needed)
            past = features[-contexts:]
    return extra[-1], extra[-2]


if __name__ == "__main__":
    print(json.dumps(_follow(*pickle.loads(Path(sys.argv[1]).read_bytes()))))
