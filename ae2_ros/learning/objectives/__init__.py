"""Objectives, by the name that `TrainConfig.objective` gives."""

from ae2_ros.learning.objectives.actor_observer import ActorObserver
from ae2_ros.learning.objectives.ae2 import Ae2
from ae2_ros.learning.objectives.base import Objective
from ae2_ros.learning.objectives.carl import Carl
from ae2_ros.learning.objectives.gta import Gta
from ae2_ros.learning.objectives.tcc import Tcc
from ae2_ros.learning.objectives.tcn import MultiViewTcn, SingleViewTcn

OBJECTIVES: dict[str, type[Objective]] = {
    "ae2": Ae2,
    "tcc": Tcc,
    "gta": Gta,
    "carl": Carl,
    "single_view_tcn": SingleViewTcn,
    "multi_view_tcn": MultiViewTcn,
    "actor_observer": ActorObserver,
}
