"""One random crop and change of colour for a whole clip, and for its boxes."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torchvision.transforms.v2 import functional

SMALLEST_CROP = 0.8  # of each side
COLOUR_RANGE = 0.3


@dataclass(frozen=True)
class Augmentation:
    """Nothing is mirrored: left and right can be what tells two phases apart.

    The numbers are drawn here, since torchvision's random transforms draw anew at each call and a
    clip goes through in blocks.
    """

    left: float
    top: float
    width: float
    height: float  # these four are fractions of the frame
    brightness: float
    contrast: float
    saturation: float

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Augmentation":
        sides = rng.uniform(SMALLEST_CROP, 1, 2)
        colours = rng.uniform(1 - COLOUR_RANGE, 1 + COLOUR_RANGE, 3)
        return cls(*np.concatenate([rng.uniform(0, 1 - sides), sides, colours]).tolist())

    def images(self, images: Tensor) -> Tensor:
        """(frames, size, size, 3) from 0 to 255, as floats, on the device they came on."""
        size = images.shape[1]
        edges = self.left, self.top, self.left + self.width, self.top + self.height
        left, top, right, bottom = (round(edge * size) for edge in edges)
        pixels = functional.resized_crop(
            images.permute(0, 3, 1, 2) / 255,
            top,
            left,
            bottom - top,
            right - left,
            [size, size],
            antialias=False,
        )
        pixels = functional.adjust_saturation(pixels, self.saturation)
        pixels = functional.adjust_contrast(pixels, self.contrast)
        return 255 * functional.adjust_brightness(pixels, self.brightness).permute(0, 2, 3, 1)

    def boxes(self, boxes: Tensor) -> Tensor:
        """Move (..., 5) corners and scores with the crop. A box cropped away becomes absent.

        torchvision's boxes are in pixels, and have no place for an absent one.
        """
        origin = boxes.new_tensor([self.left, self.top] * 2)
        sides = boxes.new_tensor([self.width, self.height] * 2)
        corners = ((boxes[..., :4] - origin) / sides).clamp(0, 1)
        visible = (corners[..., 2:] > corners[..., :2]).all(-1, keepdim=True)
        return torch.cat([corners, boxes[..., 4:]], -1) * visible
