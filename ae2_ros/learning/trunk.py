"""A ResNet up to stride 16, which takes frames as the camera gives them."""

from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import timm
import torch
from timm.models.resnet import ResNet
from torch import Tensor, nn
from torch.nn import functional

from ae2_ros.errors import Ae2Error

STRIDE = 16
STEM_STRIDE = 4
PIXELS = 16


class FeatureMaps(NamedTuple):
    deep: Tensor  # (frames, channels, size / 16, size / 16)
    stem: Tensor | None  # (frames, stem_channels, size / 4, size / 4), for heads that use boxes
    pixels: Tensor | None = None  # (frames, 3, PIXELS, PIXELS), from 0 to 255


class Trunk(nn.Module):
    """Batch norm keeps its ImageNet statistics, also in fine-tuning.

    A batch holds a few clips of near-identical frames, whose statistics are not the data's.
    """

    mean: Tensor
    scale: Tensor

    def __init__(self, name: str, pretrained: bool = True) -> None:
        super().__init__()
        try:
            net: Any = timm.create_model(name, pretrained=pretrained)
        except Exception as error:  # timm and the hub's HTTP client share no base class
            cause = str(error).partition("\n")[0]
            raise Ae2Error(f"The backbone '{name}' could not be loaded: {cause}") from error
        if not issubclass(type(net), ResNet):
            raise Ae2Error(f"The backbone '{name}' is not one of timm's ResNets.")
        self.entry = nn.Sequential(net.conv1, net.bn1, net.act1, net.maxpool)
        self.stages = nn.Sequential(net.layer1, net.layer2, net.layer3)
        self.stem_channels: int = net.feature_info[0]["num_chs"]
        self.channels: int = net.feature_info[3]["num_chs"]
        colours = net.pretrained_cfg
        self.register_buffer("mean", 255 * torch.tensor(colours["mean"]).view(3, 1, 1))
        self.register_buffer("scale", 1 / (255 * torch.tensor(colours["std"]).view(3, 1, 1)))
        for block in self.modules():
            for conv, norm in pairwise(block.children()):
                if type(conv) is nn.Conv2d and type(norm) is nn.BatchNorm2d and conv.bias is None:
                    conv.forward = partial(_convolve, conv, norm)  # type: ignore[method-assign]
                    norm.forward = partial(_normalise, conv, norm)  # type: ignore[method-assign]
        self.to(memory_format=torch.channels_last).eval()  # type: ignore[call-overload]

    def train(self, mode: bool = True) -> "Trunk":
        return super().train(False)

    def stem(self, images: Tensor) -> Tensor:
        """The first convolution and pooling of (frames, size, size, 3) images from 0 to 255."""
        return self.entry((images.float().permute(0, 3, 1, 2) - self.mean) * self.scale)

    def pixels(self, images: Tensor) -> Tensor:
        """The images themselves, averaged down, for their colours."""
        return functional.avg_pool2d(images.float().permute(0, 3, 1, 2), images.shape[1] // PIXELS)

    def forward(self, images: Tensor) -> FeatureMaps:
        stem = self.stem(images)
        return FeatureMaps(self.stages(stem), stem, self.pixels(images))


def _is_learning(conv: nn.Conv2d) -> bool:
    return torch.is_grad_enabled() and conv.weight.requires_grad


def _convolve(conv: nn.Conv2d, norm: Any, maps: Tensor) -> Tensor:
    """While it learns, the convolution does its batch norm too, by way of its weights.

    With fixed statistics the result and the gradients are the same, and the backward pass keeps
    half as many maps.
    """
    weight, bias = conv.weight, None
    if _is_learning(conv):
        gain = norm.weight * (norm.running_var + norm.eps).rsqrt()
        weight, bias = weight * gain.view(-1, 1, 1, 1), norm.bias - norm.running_mean * gain
    return functional.conv2d(
        maps, weight, bias, conv.stride, conv.padding, conv.dilation, conv.groups
    )


def _normalise(conv: nn.Conv2d, norm: nn.BatchNorm2d, maps: Tensor) -> Tensor:
    return maps if _is_learning(conv) else nn.BatchNorm2d.forward(norm, maps)
