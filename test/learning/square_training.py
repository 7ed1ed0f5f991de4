"""Train on the moving square. As a script: FOLDER [STEP TO BE KILLED AT]."""

import os
import signal
import sys
from dataclasses import replace
from pathlib import Path

import torch
from moving_square import TINY, square_clips

from ae2_ros.learning.frame_cache import cache_clips
from ae2_ros.learning.learner import Learner
from ae2_ros.learning.trainer import Trainer
from ae2_ros.learning.training_clip import prepare_clips

# All that has state or draws random numbers: batch norm, dropout, augmentation, validation.
PAPER = replace(
    TINY, head="paper", objects=True, fine_tune=True, validations=3, checkpoint_seconds=0
)


def prepared(encoder, clips):
    return prepare_clips(cache_clips(clips, encoder.config.image_size, 10), encoder)


def make_trainer(config, path=None, clips=None, trainer=Trainer):
    learner = Learner(config)
    train = prepared(learner.encoder, clips or square_clips(synchronised=True))
    val = prepared(learner.encoder, square_clips([21], "val"))
    return learner, trainer(learner, train, val, path)


class Doomed(Trainer):
    def step(self, batch):
        if sys.argv[2:] == [str(self.checkpoint.step)]:
            os.kill(os.getpid(), signal.SIGKILL)
        super().step(batch)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    config = replace(PAPER, validations=0) if "RANK" in os.environ else PAPER
    learner, trainer = make_trainer(config, folder / "checkpoint.pt", trainer=Doomed)
    first_stamps = next(trainer.batches()).stamps
    trainer.run()
    torch.save((learner.state_dict(), first_stamps), folder / f"rank{os.environ.get('RANK')}.pt")
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
