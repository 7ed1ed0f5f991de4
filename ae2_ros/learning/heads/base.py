"""What every head has in common."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

from ae2_ros.learning.trunk import FeatureMaps


class Head(nn.Module, ABC):
    """Turns the trunk's maps of a frame and of its context frames into an embedding.

    The work is split so that a live frame costs one pass: the tracker keeps each frame's
    `per_frame` features, and hands them back when that frame is context.
    """

    feature_size: int
    uses_boxes = False

    @abstractmethod
    def per_frame(self, maps: FeatureMaps) -> Tensor:
        """All that needs only the frame itself: (frames, feature_size)."""

    @abstractmethod
    def forward(self, features: Tensor, context: Tensor, boxes: Tensor | None) -> Tensor:
        """Embed (frames, feature_size) with (frames, contexts, feature_size): (frames, dim)."""

    def embed_rows(self, maps: FeatureMaps, rows: Tensor, context: Tensor, boxes: Tensor) -> Tensor:
        """Both halves at once, for training: embed (frames,) rows of `maps` with their context."""
        features = self.per_frame(maps)
        # Unlike indexing, index_select has a derivative that is quick and repeatable on a CPU.
        earlier = features.index_select(0, context.flatten()).unflatten(0, context.shape)
        return self(features.index_select(0, rows), earlier, boxes)
