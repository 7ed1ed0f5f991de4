from dataclasses import replace

import numpy as np
import pytest
import torch
from moving_square import square_clips
from square_training import PAPER, prepared
from torch import nn

from ae2_ros.encoder import Encoder
from ae2_ros.encoder.runner import open_cpu
from ae2_ros.encoder.session import Session
from ae2_ros.errors import Ae2Error
from ae2_ros.learning.assemble import embed_references, learn_appearance
from ae2_ros.learning.box_head import overlap
from ae2_ros.learning.config import PRESETS
from ae2_ros.learning.embedding import embed_clip
from ae2_ros.learning.export import check_export, export_encoder
from ae2_ros.learning.heads.pair_convolution import PairConvolution
from ae2_ros.learning.network import Network
from ae2_ros.task.fit import fit_model
from ae2_ros.task.model import Exported

AWKWARD = torch.tensor(
    [
        [0, 0, 0, 0, 0],  # absent
        [0.5, 0.5, 0.5001, 0.5001, 0.8],  # tiny
        [0.9, -0.1, 1.2, 0.3, 0.5],  # over the edge
        [1, 1, 1, 1, 0.3],  # a point in the corner
    ]
)


class GivenBoxes(nn.Module):
    """Stands in for the box head, to put chosen boxes through the graph."""

    def forward(self, deep):
        return AWKWARD.expand(deep.shape[0], -1, -1)


def test_pair_convolution_is_a_3d_convolution():
    pair, reference = PairConvolution(5, 4), nn.Conv3d(5, 4, 3, padding=1, bias=False)
    pair.taps.weight.data = torch.cat(reference.weight.unbind(2))
    earlier, later = torch.randn(2, 3, 5, 6, 6)
    expected = nn.BatchNorm3d(4)(reference(torch.stack([earlier, later], 2))).relu()
    got = pair(pair.taps(earlier), pair.taps(later))
    torch.testing.assert_close(got, torch.cat(expected.unbind(2)), atol=1e-5, rtol=1e-4)


@torch.no_grad()
def test_a_present_box_counts_and_an_absent_one_does_not():
    regions = Network(PAPER).eval().head.regions
    whole, stem = torch.randn(1, PAPER.width), torch.randn(1, 64, 16, 16)
    stem = stem[:, : regions.project_region.in_features // 16]

    def fused(*box):
        return regions(whole, stem, torch.cat([torch.tensor([box]), AWKWARD[1:]])[None])

    torch.testing.assert_close(fused(0, 0, 0.5, 0.5, 0), fused(0.5, 0.5, 1, 1, 0))
    assert not torch.allclose(fused(0, 0, 0.5, 0.5, 0.9), fused(0.5, 0.5, 1, 1, 0.9))
    assert regions(whole, stem, torch.zeros(1, 4, 5)).isfinite().all()


def test_overlap_is_intersection_over_union():
    others = torch.tensor([[0, 0, 2, 2], [1, 0, 3, 2], [5, 5, 6, 6], [1, 1, 1, 1.0]])
    assert overlap(others[:1], others).tolist() == pytest.approx([1, 1 / 3, 0, 0])


@torch.no_grad()
def test_the_paper_preset_has_the_papers_shapes():
    encoder = Network(replace(PRESETS["paper"], pretrained=False)).eval()
    image = torch.zeros(1, 224, 224, 3, dtype=torch.uint8)
    assert [m.shape[1:] for m in encoder.trunk(image)[:2]] == [(1024, 14, 14), (64, 56, 56)]
    past = torch.zeros(1, encoder.head.feature_size)
    embedding, _, _, boxes = encoder(image, past, torch.tensor([[0]]))
    assert (embedding.shape, boxes.shape) == ((1, 128), (1, 4, 5))


def test_the_export_runs_frame_by_frame_as_training_sees_it(tmp_path):
    from ae2_ros.task import write_model
    from ae2_ros.tracker import Tracker

    encoder = Network(PAPER).eval()
    encoder.box_head.propose[-1].bias.data += 0.6  # so that the untrained head finds boxes
    clips = prepared(encoder, square_clips())
    cached = [clip.cached for clip in clips]
    onnx, spec = export_encoder(encoder, cached[0].images[:3])
    assert b".py" not in onnx
    running = Encoder(Session(onnx, spec, "cpu"), spec)
    references = embed_references(running, cached, 10, [True] * len(cached))
    model = fit_model(Exported(onnx, spec), references, learn_appearance(running, cached), {})
    write_model(model, tmp_path / "model")

    tracker = Tracker.load(tmp_path / "model", device="cpu")
    stream, first = tracker.encoder.stream(), cached[0]
    live = [
        stream.push(first.images[[at]], first.stamps[[at]]).embeddings for at in range(len(first))
    ]
    np.testing.assert_allclose(np.concatenate(live), embed_clip(encoder, clips[0]), atol=1e-4)
    estimates = [tracker.update(*frame) for frame in first.clip.recording.frames()]
    assert {estimate.phase for estimate in estimates} & {"a", "b"}

    encoder.head.embed.bias.data += 0.1
    with pytest.raises(Ae2Error, match="'embedding' is off torch's"):
        check_export(encoder, onnx, spec, first.images[:3])


def test_the_export_agrees_with_torch_on_absent_tiny_and_edge_boxes():
    encoder = Network(PAPER)
    encoder.box_head = GivenBoxes()
    images = np.random.default_rng(0).integers(0, 256, (3, 64, 64, 3), np.uint8)
    onnx, spec = export_encoder(encoder, images)
    inputs = images[:1], np.zeros((1, spec.feature_size), np.float32), np.ones((1, 1), np.int64)
    embedding, _, _, boxes = open_cpu(onnx).run(None, dict(zip(spec.inputs, inputs, strict=True)))
    np.testing.assert_array_equal(boxes[0], AWKWARD)
    expected = encoder(*map(torch.tensor, inputs))[0].detach()
    np.testing.assert_allclose(embedding, expected, atol=1e-4, equal_nan=False)
