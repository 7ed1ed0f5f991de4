"""Time frame retrieval beside scikit-learn's search: python benchmarks/retrieval.py [FRAMES]"""

import sys
import time
import tracemalloc

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ae2_ros.evaluation.embedded_clip import EmbeddedClip, stack
from ae2_ros.evaluation.retrieval import RANKS, mean_average_precision

CLIPS, DIM = 100, 128


def main(frames: int = 50_000) -> None:
    rng = np.random.default_rng(0)
    length = frames // CLIPS
    clips = [
        EmbeddedClip(rng.standard_normal((length, DIM), "f4"), rng.integers(4, size=length), view)
        for view in ("ego", "exo") * (CLIPS // 2)
    ]
    search = NearestNeighbors(n_neighbors=max(RANKS), algorithm="brute").fit(stack(clips)[0])
    print(f"| {length * CLIPS} frames of {DIM} dimensions | Seconds | Peak arrays, MB |")
    print("|---|---|---|")
    for name, work in {
        "All nine mAP figures": lambda: mean_average_precision(clips),
        "scikit-learn, the neighbours alone": search.kneighbors,
    }.items():
        tracemalloc.start()
        start = time.perf_counter()
        work()
        seconds, (_, peak) = time.perf_counter() - start, tracemalloc.get_traced_memory()
        tracemalloc.stop()
        print(f"| {name} | {seconds:.1f} | {peak / 1e6:.0f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
