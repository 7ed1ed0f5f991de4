"""A trunk and a head: frames to embeddings."""

import torch
from torch import Tensor, nn

from ae2_ros.errors import Ae2Error
from ae2_ros.learning.box_head import BoxHead
from ae2_ros.learning.config import TrainConfig, choose
from ae2_ros.learning.descriptor import Descriptor
from ae2_ros.learning.heads import HEADS
from ae2_ros.learning.trunk import STRIDE, Trunk


class Network(nn.Module):
    """Its starting weights depend on `config.seed` alone."""

    def __init__(self, config: TrainConfig) -> None:
        super().__init__()
        make_head = choose("head", config.head, HEADS)
        torch.manual_seed(config.seed)
        self.config = config
        self.trunk = Trunk(config.backbone, config.pretrained).requires_grad_(config.fine_tune)
        self.head = make_head(config, self.trunk)
        if config.objects and not self.head.uses_boxes:
            raise Ae2Error(f"The head '{config.head}' has no object tokens; 'paper' has.")
        side = config.image_size // STRIDE
        self.box_head = BoxHead(self.trunk.channels, side) if config.objects else None
        self.descriptor = Descriptor(self.trunk.channels, side)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @property
    def device(self) -> torch.device:
        return self.trunk.mean.device

    def forward(self, image: Tensor, past: Tensor, context: Tensor) -> tuple[Tensor, ...]:
        """The exported graph: embedding, features, descriptor and, with objects, boxes.

        `image` is (frames, size, size, 3) uint8, `past` holds the features of earlier frames, and
        `context` (frames, contexts) holds rows of `past` followed by these frames' features.
        """
        maps = self.trunk(image)
        features = self.head.per_frame(maps)
        boxes = None if self.box_head is None else self.box_head(maps.deep)
        # This exports as Gather. Indexing gives GatherND, which a CUDA graph cannot safely replay.
        earlier = torch.cat([past, features]).index_select(0, context.flatten())
        embedding = self.head(features, earlier.unflatten(0, (-1, context.shape[1])), boxes)
        descriptor = self.descriptor(maps.deep)
        return (embedding, features, descriptor, *([] if boxes is None else [boxes]))
