"""The state of a training run, on disk."""

import io
import pickle
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import torch

from ae2_ros.cache import digest
from ae2_ros.errors import Ae2Error
from ae2_ros.learning.config import TrainConfig
from ae2_ros.learning.network import Network
from ae2_ros.learning.training_clip import TrainingClip
from ae2_ros.output_files import CHECKPOINT, writing


@dataclass
class Checkpoint:
    run: str  # see `run_key`
    settings: dict[str, Any]
    step: int = 0  # how many steps are done
    encoder: dict[str, Any] = field(default_factory=dict)  # the best weights, else the latest
    encoder_step: int = 0
    validation_score: float | None = None
    resume: dict[str, Any] = field(default_factory=dict)  # what only the next step needs

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        """Load tensors and plain values only: a checkpoint cannot run code."""
        if not path.is_file():
            raise Ae2Error(f"{path} is not a checkpoint file.")
        try:
            return cls(**torch.load(path, "cpu", weights_only=True))
        except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, TypeError) as error:
            raise Ae2Error(f"{path} is damaged, or is not a checkpoint of ae2 train.") from error

    def write(self, path: Path) -> None:
        content = io.BytesIO()  # torch tells of a full disk as "unexpected pos"
        torch.save(vars(self), content)
        with writing(path, CHECKPOINT) as partial:
            partial.write_bytes(content.getbuffer())


def load_encoder(path: Path) -> tuple[Network, Checkpoint]:
    """The encoder that the checkpoint at `path` has chosen. Nothing is downloaded."""
    checkpoint = Checkpoint.read(path)
    try:
        config = TrainConfig(**checkpoint.settings)
        encoder = Network(replace(config, pretrained=False))
        encoder.load_state_dict(checkpoint.encoder)
    except (TypeError, RuntimeError) as error:
        raise Ae2Error(f"{path} was written by another version of ae2_ros.") from error
    encoder.config = config
    return encoder.eval(), checkpoint


def run_key(config: TrainConfig, clips: Sequence[TrainingClip], ranks: int) -> str:
    """A hash of all that decides the weights: settings, data, number of ranks, and this code."""
    settings = asdict(replace(config, checkpoint_seconds=0))
    code = [path.read_text("utf-8") for path in sorted(Path(__file__).parent.rglob("*.py"))]
    return digest(settings, [clip.fingerprint() for clip in clips], ranks, code)
