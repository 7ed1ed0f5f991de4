import os
import signal
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from moving_square import TINY, square_clips
from square_training import PAPER, make_trainer, prepared

from ae2_ros.errors import Ae2Error
from ae2_ros.learning import embedding
from ae2_ros.learning import trainer as trainer_module
from ae2_ros.learning.checkpoint import Checkpoint, load_encoder
from ae2_ros.learning.objectives import OBJECTIVES
from ae2_ros.learning.validation import box_overlap, validation_score
from ae2_ros.recordings import Labels

SCRIPT = Path(__file__).with_name("square_training.py")


def same(a, b):
    return a.keys() == b.keys() and all(torch.equal(a[name], b[name]) for name in a)


def trained(config, path):
    return make_trainer(config, path)[1].run().encoder


def python(*words):
    env = {"PYTHONPATH": str(SCRIPT.parents[2]), "OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}
    env = os.environ | env | {"CUDA_VISIBLE_DEVICES": ""}
    return subprocess.run([sys.executable, *map(str, words)], env=env, timeout=300).returncode


@pytest.fixture(autouse=True)
def one_cpu_thread(monkeypatch):
    """Weights are equal to the bit only on the same device and number of threads."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def test_the_seed_decides_the_weights(tmp_path):
    config = replace(TINY, augmented_copies=1)
    first = trained(config, tmp_path / "a.pt")
    assert same(first, trained(config, tmp_path / "b.pt"))
    assert not same(first, trained(replace(config, seed=1), tmp_path / "c.pt"))


def test_a_killed_run_resumes_to_the_same_weights(tmp_path):
    assert python(SCRIPT, tmp_path, 3) == -signal.SIGKILL
    _, trainer = make_trainer(PAPER, tmp_path / "checkpoint.pt")
    assert trainer.checkpoint.step == 3
    resumed, unbroken = trainer.run(), make_trainer(PAPER, tmp_path / "unbroken.pt")[1].run()
    assert same(resumed.encoder, unbroken.encoder)
    assert resumed.encoder_step > 3  # so the steps after the kill are what was compared


def test_two_ranks_see_other_frames_and_end_with_the_same_weights(tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    assert python(*torchrun, f"--master-port={port}", SCRIPT, tmp_path) == 0
    (first, first_stamps), (second, second_stamps) = (
        torch.load(tmp_path / f"rank{rank}.pt") for rank in range(2)
    )
    assert same(first, second)
    assert not torch.equal(first_stamps, second_stamps)
    alone = trained(replace(PAPER, validations=0), tmp_path / "alone.pt")
    assert not torch.equal(first["encoder.head.embed.weight"], alone["head.embed.weight"])


def test_a_checkpoint_of_other_data_or_settings_is_not_resumed(tmp_path):
    clips = square_clips()
    relabelled = [replace(clips[0], labels=Labels((0,), (0.4,))), *clips[1:]]
    for path in (None, tmp_path / "named.pt"):
        make_trainer(TINY, path, clips)[1].run()
        assert make_trainer(TINY, path, clips)[1].checkpoint.step == TINY.steps
    kept = path.read_bytes()
    for config, others in [(replace(TINY, seed=5), clips), (TINY, clips[1:]), (TINY, relabelled)]:
        assert make_trainer(config, None, others)[1].checkpoint.step == 0
        with pytest.raises(Ae2Error, match=r"named\.pt is the checkpoint of other"):
            make_trainer(config, path, others)
    assert path.read_bytes() == kept


@pytest.mark.parametrize("content", [b"", b"my notes", b"PK\x03\x04 cut short"])
def test_another_file_is_neither_resumed_nor_overwritten(tmp_path, content):
    (tmp_path / "notes").write_bytes(content)
    with pytest.raises(Ae2Error, match="notes is damaged, or is not a checkpoint"):
        make_trainer(TINY, tmp_path / "notes")
    assert (tmp_path / "notes").read_bytes() == content


def test_a_damaged_checkpoint_in_the_cache_is_trained_again(empty_cache):
    config = replace(TINY, steps=2)
    _, trainer = make_trainer(config)
    weights = trainer.run().encoder
    trainer.path.write_bytes(trainer.path.read_bytes()[:1000])
    assert same(trained(config, None), weights)


def test_the_weights_that_validate_best_are_kept(tmp_path, monkeypatch):
    scores = iter([0.2, 0.9, 0.5])
    monkeypatch.setattr(trainer_module, "validation_score", lambda *_: next(scores))
    config = replace(TINY, validations=3)
    learner, trainer = make_trainer(config, tmp_path / "chosen.pt")
    assert trainer.run().encoder_step == 4
    four_steps = trained(replace(config, steps=4, validations=0), tmp_path / "four.pt")
    assert same(learner.encoder.state_dict(), four_steps)
    assert same(load_encoder(tmp_path / "chosen.pt")[0].state_dict(), four_steps)


def test_a_diverged_run_stops_and_saves_no_nan(tmp_path):
    config = replace(TINY, learning_rate=1e30, checkpoint_seconds=0)
    with pytest.raises(Ae2Error, match="lower learning_rate"):
        trained(config, tmp_path / "a.pt")
    assert all(w.isfinite().all() for w in Checkpoint.read(tmp_path / "a.pt").encoder.values())


@pytest.mark.parametrize("objective", sorted(OBJECTIVES))
def test_every_unsupervised_objective_trains_the_head_and_leaves_a_frozen_trunk(
    tmp_path, objective
):
    config = replace(TINY, objective=objective, steps=2)
    learner, trainer = make_trainer(config, tmp_path / "a.pt")
    before = {name: w.clone() for name, w in learner.encoder.state_dict().items()}
    after = trainer.run().encoder
    changed = {name.split(".")[0] for name in before if not torch.equal(before[name], after[name])}
    assert changed == {"head"}


def test_fine_tuning_works_in_the_gpus_precision(tmp_path, monkeypatch):
    learner, trainer = make_trainer(replace(PAPER, steps=1), tmp_path / "a.pt")
    batch, before = next(trainer.batches()), learner.encoder.trunk.entry[0][0].weight.clone()
    full = embedding.embed_batch(learner.encoder.eval(), batch).embeddings
    monkeypatch.setattr(embedding, "has_bfloat16", lambda device: True)
    half = embedding.embed_batch(learner.encoder, batch).embeddings
    assert 0 < (half - full).abs().max() < 0.05
    trainer.run()
    assert not torch.equal(learner.encoder.trunk.entry[0][0].weight, before)


def test_training_aligns_the_views_and_teaches_the_box_head(tmp_path):
    config = replace(PAPER, fine_tune=False, validations=0, steps=60, checkpoint_seconds=60)
    learner, trainer = make_trainer(replace(config, learning_rate=3e-3), tmp_path / "a.pt")
    unseen = prepared(learner.encoder, square_clips([26], "test"))
    untrained = validation_score(learner.encoder, unseen)
    trainer.run()
    assert validation_score(learner.encoder, unseen) > max(0.85, untrained)
    assert box_overlap(learner.encoder, unseen) > 0.5
