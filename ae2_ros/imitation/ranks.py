"""This process's part of a job that torchrun started."""

import os
from dataclasses import dataclass

from ae2_ros.errors import Ae2Error


@dataclass(frozen=True)
class Rank:
    """One of `count` processes, of which `local_count` share this machine."""

    index: int = 0
    count: int = 1
    local_index: int = 0
    local_count: int = 1

    @classmethod
    def from_environment(cls) -> "Rank":
        """Read torchrun's variables. Without them, this process is the only one."""
        defaults = {"RANK": "0", "WORLD_SIZE": "1", "LOCAL_RANK": "0", "LOCAL_WORLD_SIZE": "1"}
        values = {name: os.environ.get(name, default) for name, default in defaults.items()}
        if all(value.isdecimal() for value in values.values()):
            rank = cls(*map(int, values.values()))
            if rank.index < rank.count and rank.local_count:
                return rank
        found = " ".join(f"{name}={value}" for name, value in values.items())
        raise Ae2Error(f"The environment does not describe one process of a job: {found}.")

    @property
    def threads(self) -> int | None:
        """This process's share of the machine's cores; None for all of them."""
        return max(1, (os.cpu_count() or 1) // self.local_count) if self.local_count > 1 else None

    def claim_gpu(self) -> None:
        """Hide all GPUs but this process's own. Call it before CUDA starts."""
        if self.local_count > 1:
            listed = os.environ.get("CUDA_VISIBLE_DEVICES", str(self.local_index)).split(",")
            os.environ["CUDA_VISIBLE_DEVICES"] = listed[self.local_index % len(listed)]
