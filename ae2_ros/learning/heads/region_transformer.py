"""Fuse a frame's global features with those of its hands and objects (Section 3.3)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ae2_ros.errors import Ae2Error
from ae2_ros.learning.config import TrainConfig

HANDS = 2
REGION_SIZE = 4
SAMPLES_PER_BIN = 2  # along each side
ATTENTION_HEADS = 4
DROPOUT = 0.1
FAINT = 0.02  # below this score a box fades to absent, so a predicted one does not flicker
MASKED = -1e4  # an attention bias that half precision can hold


class RegionTransformer(nn.Module):
    """One global token and a token a box, each with a spatial and an identity embedding."""

    def __init__(self, config: TrainConfig, stem_channels: int) -> None:
        super().__init__()
        width = config.transformer_width
        if width % ATTENTION_HEADS or config.object_slots > 2:
            raise Ae2Error(
                f"transformer_width must be a multiple of {ATTENTION_HEADS}, "
                "and object_slots at most 2."
            )
        self.slots = HANDS + config.object_slots
        self.project_global = nn.Linear(config.width, width)
        self.project_region = nn.Linear(stem_channels * REGION_SIZE**2, width)
        self.spatial = nn.Linear(5, width)
        self.identity = nn.Parameter(0.02 * torch.randn(4, width))  # frame, hand, hand, object
        self.layers = nn.ModuleList(_Layer(width) for _ in range(config.transformer_layers))

    def forward(self, whole: Tensor, stem: Tensor, boxes: Tensor) -> Tensor:
        """The mean of the tokens that are present: (frames, transformer_width).

        `boxes` is (frames, 4, 5): corners as fractions of the frame, and a score, 0 if absent.
        """
        boxes = boxes[:, : self.slots].clamp(0, 1)
        tokens = torch.cat(
            [self.project_global(whole)[:, None], self.project_region(pool_regions(stem, boxes))], 1
        )
        frame_box = functional.pad(torch.ones_like(boxes[:, :1, :3]), (2, 0))  # 0, 0, 1, 1, 1
        boxes = torch.cat([frame_box, boxes], 1)
        identity = torch.cat([self.identity, self.identity[-1:]])[: 1 + self.slots]
        tokens = tokens + self.spatial(boxes) + identity
        presence = (boxes[..., 4] / FAINT).clamp(max=1)
        bias = presence.log().clamp(min=MASKED)[:, None, None]
        for layer in self.layers:
            tokens = layer(tokens, bias)
        return (tokens * presence[..., None]).sum(1) / presence.sum(1, keepdim=True)


def pool_regions(stem: Tensor, boxes: Tensor) -> Tensor:
    """RoIAlign of boxes that lie in the frame: (frames, slots, channels * 16).

    It is written as one matrix product. The operator itself needs a Range, and on ONNX Runtime
    1.23 runs only on the CPU; either keeps a GPU from capturing the graph.
    """
    down = _bin_weights(boxes[..., 1], boxes[..., 3], stem.shape[2])
    across = _bin_weights(boxes[..., 0], boxes[..., 2], stem.shape[3])
    weights = down[:, :, :, None, :, None] * across[:, :, None, :, None, :]
    pooled = weights.flatten(4).flatten(1, 3) @ stem.permute(0, 2, 3, 1).flatten(1, 2)
    return pooled.unflatten(1, (boxes.shape[1], -1)).mT.flatten(2)


def _bin_weights(start: Tensor, stop: Tensor, pixels: int) -> Tensor:
    """Each pixel's share in each bin of a span, by linear interpolation: (..., bins, pixels)."""
    count = REGION_SIZE * SAMPLES_PER_BIN
    along = (torch.arange(count, device=start.device) + 0.5) / count
    places = (start[..., None] + (stop - start)[..., None] * along) * pixels - 0.5
    distances = places.clamp(0, pixels - 1)[..., None] - torch.arange(pixels, device=start.device)
    return (1 - distances.abs()).relu().unflatten(-2, (REGION_SIZE, SAMPLES_PER_BIN)).mean(-2)


class _Layer(nn.Module):
    """A transformer encoder layer. torch's own turns a soft mask into a hard one in inference."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.to_heads = nn.Linear(width, 3 * width)
        self.from_heads = nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.Linear(width, 4 * width), nn.ReLU(), nn.Linear(4 * width, width)
        )
        self.attended_norm = nn.LayerNorm(width)
        self.fed_norm = nn.LayerNorm(width)
        self.drop = nn.Dropout(DROPOUT)

    def forward(self, tokens: Tensor, bias: Tensor) -> Tensor:
        heads = self.to_heads(tokens).unflatten(-1, (3 * ATTENTION_HEADS, -1)).transpose(1, 2)
        query, key, value = heads.chunk(3, 1)
        attention = (query @ key.mT / query.shape[-1] ** 0.5 + bias).softmax(-1)
        attended = self.from_heads((self.drop(attention) @ value).transpose(1, 2).flatten(2))
        tokens = self.attended_norm(tokens + self.drop(attended))
        return self.fed_norm(tokens + self.drop(self.feed(tokens)))
