"""The default head: what lies near the middle of the picture, whichever side it is seen from."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ae2_ros.learning.config import TrainConfig
from ae2_ros.learning.heads.base import Head
from ae2_ros.learning.trunk import PIXELS, STRIDE, FeatureMaps, Trunk

REACH = 0.3  # of the side: the weight of a place falls off from the middle over about this far
HUES, SHADES = 8, 5  # bins along each of the two colour axes, and along brightness
BIN_WIDTH = 0.15


class PooledHead(Head):
    """The trunk's channels and a colour histogram, pooled over the picture.

    Training only weighs places and channels, and both views share the weights. A freer head would
    learn each clip's timing by heart, and match any two views whether or not they show one thing.
    """

    bins: Tensor

    def __init__(self, config: TrainConfig, trunk: Trunk) -> None:
        super().__init__()
        self.feature_size = trunk.channels + HUES * HUES * SHADES
        self.deep_places = nn.Parameter(_middle(config.image_size // STRIDE))
        self.pixel_places = nn.Parameter(_middle(PIXELS))
        self.emphasis = nn.Parameter(torch.zeros(self.feature_size))
        self.memory = nn.Parameter(torch.zeros(1))
        self.register_buffer("bins", torch.arange(HUES) - (HUES - 1) / 2)

    def per_frame(self, maps: FeatureMaps) -> Tensor:
        deep = maps.deep.flatten(2) @ self.deep_places.softmax(0)
        parts = [functional.normalize(part, dim=1) for part in (deep, self._colours(maps.pixels))]
        return torch.cat(parts, 1) * self.emphasis.exp()

    def forward(self, features: Tensor, context: Tensor, boxes: Tensor | None) -> Tensor:
        return features + self.memory * context.mean(1)

    def _colours(self, pixels: Tensor | None) -> Tensor:
        """The root of each colour's share of the picture, so that a small object counts."""
        assert pixels is not None
        rgb = pixels.flatten(2)[..., None] + 8  # near black, a hue is only noise
        total = rgb.sum(1)
        red, green, blue = (rgb / total[:, None]).unbind(1)
        first = _binned(red - green, self.bins)
        second = _binned(blue - (red + green) / 2, self.bins)
        shade = _binned((total / 300).log() / 4, self.bins[:SHADES] + (HUES - SHADES) / 2)
        hues = (first[..., None] * second[:, :, None]).flatten(2)
        shares = (shade * self.pixel_places.softmax(0)[:, None]).mT @ hues
        return (shares.flatten(1) + 1e-4).sqrt() - math.sqrt(1e-4)


def _binned(values: Tensor, bins: Tensor) -> Tensor:
    """Share each of (..., 1) values between its two nearest bins: (..., bins)."""
    reach = (bins.shape[0] - 1) / 2
    return (1 - ((values / BIN_WIDTH).clamp(-reach, reach) - bins).abs()).relu()


def _middle(side: int) -> Tensor:
    """Log weights of a side x side grid."""
    along = -0.5 * (((torch.arange(side) + 0.5) / side - 0.5) / REACH) ** 2
    return (along[:, None] + along).flatten()
