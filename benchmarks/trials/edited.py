"""A recording that is made from another's frames."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ae2_ros.recordings import Frame, Recording
from ae2_ros.recordings.recording import Stored


@dataclass
class Edited(Recording):
    """`recipe` must tell this edit from every other, because embedded frames are kept under it."""

    source: Recording
    recipe: str
    edit: Callable[[Iterator[Frame]], Iterable[Frame]]

    def __post_init__(self) -> None:
        self.name = self.source.name

    def stored(self, rate: float | None = None) -> Iterator[Stored]:
        return (Stored(rgb.copy, stamp) for rgb, stamp in self.edit(self.source.frames()))

    def fingerprint(self) -> str:
        return f"{self.source.fingerprint()} {self.recipe}"
