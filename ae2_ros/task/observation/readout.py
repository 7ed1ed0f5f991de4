"""How likely a frame is at each place in the task."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder import Embedded


@dataclass(frozen=True, eq=False)
class Readout:
    """A linear code of a frame and of one a little earlier, and a Gaussian of it for each look.

    The frame's embedding is also scored against the demonstrations', by the weight they earned.
    """

    to_codes: NDArray[np.float32]  # (inputs, 2 * code): as the frame itself, then as the earlier
    to_looks: NDArray[np.float32]  # (code, looks)
    offsets: NDArray[np.float32]  # (looks,)
    demonstrated: NDArray[np.float32]  # (embedding, looks); (0, looks) if they earned none
    rest: float  # the motion below which this view is at rest

    def codes(self, seen: Embedded) -> NDArray[np.float32]:
        """Each frame's share of its own code and then of a later frame's: (frames, 2 * code)."""
        return inputs(seen, len(self.to_codes)) @ self.to_codes

    def __call__(self, codes: NDArray, embeddings: NDArray) -> NDArray[np.float32]:
        """Log-likelihoods (frames, looks), up to a constant for each frame."""
        shown = embeddings[:, : len(self.demonstrated)] @ self.demonstrated
        return codes @ self.to_looks + shown + self.offsets


def inputs(seen: Embedded, most: int | None = None) -> NDArray[np.float32]:
    """Embeddings and descriptors side by side. A model of format 1 reads only the former."""
    return np.concatenate([seen.embeddings, seen.descriptors], 1, dtype=np.float32)[:, :most]
