"""ActorObserverNet (Sigurdsson et al., CVPR 2018)."""

from torch import Tensor, nn

from ae2_ros.learning.batch import Batch
from ae2_ros.learning.config import TrainConfig
from ae2_ros.learning.objectives.base import Objective
from ae2_ros.learning.objectives.tcn import mean_over_far
from ae2_ros.learning.sampling import Pairing


class ActorObserver(Objective):
    """An exo frame must be closer to its own ego frame than to a distant ego frame.

    A learned selector weighs each triplet by how informative its three frames are.
    """

    pairing = Pairing.SYNCHRONISED

    def __init__(self, config: TrainConfig) -> None:
        super().__init__(config)
        self.select_exo = nn.Linear(config.embedding_size, 1)
        self.select_ego = nn.Linear(config.embedding_size, 1)

    def forward(self, embeddings: Tensor, batch: Batch) -> Tensor:
        exo, ego = embeddings[0::2], embeddings[1::2]
        distance = (exo[:, :, None] - ego[:, None]).norm(dim=-1)
        # e^d+ / (e^d+ + e^d-)
        losses = (distance.diagonal(dim1=1, dim2=2)[..., None] - distance).sigmoid()
        exo_weight = self.select_exo(exo).tanh().softmax(1)  # over a clip's frames
        ego_weight = self.select_ego(ego).tanh().softmax(1)
        return mean_over_far(losses, batch.stamps[0::2], exo_weight * ego_weight * ego_weight.mT)
