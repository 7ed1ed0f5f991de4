"""Time-contrastive networks (Sermanet et al., ICRA 2018)."""

from torch import Tensor
from torch.nn import functional

from ae2_ros.learning.batch import Batch
from ae2_ros.learning.objectives.base import Objective
from ae2_ros.learning.sampling import NEARBY_SECONDS, Pairing

MARGIN = 0.2
FAR_SECONDS = 2 * NEARBY_SECONDS


class SingleViewTcn(Objective):
    """A frame must be closer to one a moment away than to its clip's distant frames."""

    pairing = Pairing.NEARBY

    def forward(self, embeddings: Tensor, batch: Batch) -> Tensor:
        unit = functional.normalize(embeddings, dim=-1)
        anchors, positives = unit[0::2], unit[1::2]
        to_positive = (anchors - positives).square().sum(-1, keepdim=True)
        to_negative = 2 - 2 * anchors @ anchors.mT
        return mean_over_far((to_positive - to_negative + MARGIN).clamp(min=0), batch.stamps[0::2])


class MultiViewTcn(SingleViewTcn):
    """The same triplet loss, with the other camera's frame of that instant as the positive."""

    pairing = Pairing.SYNCHRONISED


def mean_over_far(losses: Tensor, stamps: Tensor, weights: Tensor | float = 1.0) -> Tensor:
    """Average (pairs, anchors, negatives) over the negatives that are far from their anchor."""
    counted = weights * ((stamps[:, :, None] - stamps[:, None]).abs() > FAR_SECONDS)
    return (losses * counted).sum() / counted.sum().clamp(min=1e-9)
