"""An OWL-ViT or OWLv2 detector, loaded by name."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torchvision.ops import box_convert
from transformers import AutoConfig, AutoModelForZeroShotObjectDetection, AutoProcessor

from ae2_ros.encoder import fit_frame
from ae2_ros.errors import Ae2Error

FAMILIES = ("owlvit", "owlv2")  # these score every box against every phrase
PROMPT = "a photo of a {}"  # a bare name scores several times lower


class Detector:
    """Proposes boxes for things, each of which is described by one or more phrases."""

    def __init__(self, name: str, things: Sequence[Sequence[str]], size: int | None = None) -> None:
        try:
            config = AutoConfig.from_pretrained(name)
            if config.model_type not in FAMILIES:
                raise Ae2Error(f"{name} is a {config.model_type} model; name an OWL-ViT or OWLv2.")
            processor = AutoProcessor.from_pretrained(name)
            model = AutoModelForZeroShotObjectDetection.from_pretrained(name)
        except (OSError, ValueError) as error:
            reason = str(error).partition("\n")[0]
            raise Ae2Error(f"The detector {name} cannot be loaded: {reason}") from error
        patch = config.vision_config.patch_size
        self._size = config.vision_config.image_size if size is None else size
        if self._size < patch or self._size % patch:
            raise Ae2Error(f"The size for {name} must be a multiple of {patch}, not {size}.")
        self._model = model.to("cuda" if torch.cuda.is_available() else "cpu").eval()
        self._prepare = processor.image_processor
        self._phrases_per_thing = [len(phrases) for phrases in things]
        self._text = processor.tokenizer(
            [PROMPT.format(phrase) for phrases in things for phrase in phrases],
            padding="max_length",
            truncation=True,
            max_length=config.text_config.max_position_embeddings,
            return_tensors="pt",
        ).to(model.device)

    @torch.inference_mode()
    def propose(self, rgb: NDArray[np.uint8]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Corners (boxes, 4) as fractions of the frame, and scores (boxes, things)."""
        # OWLv2 would pad a frame that is not square, and give fractions of the padded frame.
        square = fit_frame(rgb, self._size)
        image = self._prepare(square, do_resize=False, do_center_crop=False, return_tensors="pt")
        found = self._model(
            **self._text, **image.to(self._model.device), interpolate_pos_encoding=True
        )
        corners = box_convert(found.pred_boxes[0], "cxcywh", "xyxy").clamp(0, 1)
        by_thing = found.logits[0].sigmoid().split(self._phrases_per_thing, dim=1)
        scores = torch.stack([phrases.amax(dim=1) for phrases in by_thing], dim=1)
        return corners.float().cpu().numpy(), scores.float().cpu().numpy()
