"""The training loop: on a CPU, a GPU, or the ranks that torchrun starts."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import broadcast, broadcast_object_list

from ae2_ros.cache import cache_folder
from ae2_ros.errors import Ae2Error
from ae2_ros.learning.batch import Batch
from ae2_ros.learning.checkpoint import Checkpoint, run_key
from ae2_ros.learning.learner import Learner
from ae2_ros.learning.sampling import Sampler
from ae2_ros.learning.training_clip import TrainingClip
from ae2_ros.learning.validation import validation_score
from ae2_ros.progress_bar import with_progress

logger = logging.getLogger(__name__)


def start_accelerator() -> Accelerator:
    """Take this process's GPU if there is one, and join the other ranks if there are any."""
    return Accelerator(cpu=not torch.cuda.is_available(), mixed_precision="no")


class Trainer:
    """Trains `learner` in place, going on from its checkpoint if a run was cut short.

    By default the checkpoint lies in the cache, under a name that only the same run would give.
    """

    def __init__(
        self,
        learner: Learner,
        clips: Sequence[TrainingClip],
        val_clips: Sequence[TrainingClip] = (),
        path: Path | None = None,
    ) -> None:
        self._config = config = learner.config
        self._accelerator = accelerator = start_accelerator()
        self._rank = accelerator.process_index
        self._sampler = Sampler(clips, config, learner.objective.pairing, self._rank)
        self._val_clips = val_clips if config.validations and len(val_clips) >= 2 else ()
        if config.validations and not self._val_clips and self._rank == 0:
            logger.info("With fewer than 2 val clips to choose by, the last weights are kept.")
        self._learner = learner.to(accelerator.device)
        self._across_ranks = accelerator.prepare_model(learner)
        self._optimizer = learner.optimizer()
        self._loss = math.nan
        run = run_key(config, [*clips, *self._val_clips], accelerator.num_processes)
        self.path = path or cache_folder() / "checkpoints" / f"{run}.pt"
        self.checkpoint = self._resume(run, is_cached=path is None)

    def run(self) -> Checkpoint:
        """Take the remaining steps, and leave the encoder with the chosen weights."""
        config, checkpoint = self._config, self.checkpoint
        validations = config.validations if self._val_clips else 0
        validate_at = {math.ceil(config.steps * (n + 1) / validations) for n in range(validations)}
        saved = time.monotonic()
        for batch in with_progress(
            self.batches(), "Training", config.steps, checkpoint.step, self._note
        ):
            self.step(batch)
            if checkpoint.step in validate_at:
                self._validate()
            finished = checkpoint.step == config.steps
            if finished or time.monotonic() - saved >= config.checkpoint_seconds:
                self._save(finished)
                saved = time.monotonic()
        self._learner.encoder.load_state_dict(checkpoint.encoder)
        self._learner.eval()
        self._share_statistics()
        return checkpoint

    def batches(self) -> Iterator[Batch]:
        """The remaining steps' batches, each read from disk while the one before is in use."""
        first, device = self.checkpoint.step, self._accelerator.device
        with ThreadPoolExecutor(1) as reader:
            if device.type == "cuda" and device.index:  # or it would pin memory through GPU 0
                reader.submit(torch.cuda.set_device, device)
            coming = reader.submit(self._sampler.batch, first)
            for step in range(first, self._config.steps):
                batch, coming = coming.result(), reader.submit(self._sampler.batch, step + 1)
                yield batch.to(device)

    def step(self, batch: Batch) -> None:
        """One update. Its random numbers depend only on the seed, the step and the rank."""
        seeds = np.random.SeedSequence([self._config.seed, self.checkpoint.step, self._rank])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        self._across_ranks.train()
        loss = self._across_ranks(batch)
        self._accelerator.backward(loss)
        self._loss = loss.item()  # only now, or a GPU would idle while the backward pass is queued
        if not math.isfinite(self._loss):
            raise Ae2Error(
                f"The loss became {self._loss} at step {self.checkpoint.step}; "
                "try a lower learning_rate."
            )
        if self._config.anneal:
            self._optimizer.param_groups[0]["lr"] = self._config.learning_rate * (1 - batch.elapsed)
        self._optimizer.step()
        self._optimizer.zero_grad()
        self.checkpoint.step += 1

    def _resume(self, run: str, is_cached: bool) -> Checkpoint:
        try:
            found = Checkpoint.read(self.path) if self._rank == 0 and self.path.exists() else None
        except Ae2Error:
            if not is_cached:
                raise
            logger.info("The cache's checkpoint is damaged, so training starts again.")
            self.path.unlink()
            found = None
        [found] = broadcast_object_list([found])  # other machines may not see rank 0's disk
        if found is None:
            return Checkpoint(run, asdict(self._config))
        if found.run != run:
            raise Ae2Error(
                f"{self.path} is the checkpoint of other clips, settings or code; "
                "name another file, or delete it to start again."
            )
        if found.resume:
            self._learner.load_state_dict(found.resume["learner"])
            self._optimizer.load_state_dict(found.resume["optimizer"])
        if self._rank == 0:
            logger.info(f"Resuming after step {found.step} of {self._config.steps}.")
        return found

    def _validate(self) -> None:
        self._share_statistics()
        score = validation_score(self._learner.encoder, self._val_clips)
        best = self.checkpoint.validation_score
        if best is None or score >= best:
            self.checkpoint.validation_score = score
            self._keep_encoder()

    def _save(self, finished: bool) -> None:
        if self.checkpoint.validation_score is None:
            self._keep_encoder()
        state = {"learner": self._learner.state_dict(), "optimizer": self._optimizer.state_dict()}
        self.checkpoint.resume = {} if finished else state
        if self._rank == 0:
            self.checkpoint.write(self.path)

    def _keep_encoder(self) -> None:
        self.checkpoint.encoder = deepcopy(self._learner.encoder.state_dict())
        self.checkpoint.encoder_step = self.checkpoint.step

    def _share_statistics(self) -> None:
        """Gradients keep the ranks' weights equal, but each has its own batch-norm statistics."""
        broadcast(list(self._learner.buffers()))

    def _note(self) -> str:
        best = self.checkpoint.validation_score
        return f"loss {self._loss:.3f}" + ("" if best is None else f", best val {best:.3f}")
