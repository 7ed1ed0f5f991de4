"""Any frame of any clip, soon: from the clip's reel, or by seeking while that is being made."""

import logging
import math
import threading
import time
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import Recording
from ae2_ros.studio.open_clip import OpenClip, Served
from ae2_ros.studio.reel import Reel, index_at

_OPEN_CLIPS = 100
_OPEN_DECODERS = 2
_FILLERS = 2
_HURRY_SECONDS = 0.08
_FORGOTTEN_SECONDS = 5.0  # a reel that nobody has asked for so long gives way to one that waits

logger = logging.getLogger(__name__)


class Frames:
    """Serves recordings by their `edition`, which changes when their files do."""

    def __init__(self) -> None:
        self.problems: dict[str, str] = {}  # why a clip cannot be read, by edition
        self._clips: OrderedDict[str, OpenClip] = OrderedDict()
        self._decoding: list[OpenClip] = []
        self._lock = threading.Lock()
        self._seeking = threading.Lock()  # reels wait for it, to leave the user all the cores
        self._fillers = ThreadPoolExecutor(_FILLERS)
        self._waiting: set[Reel] = set()
        self._checker = ThreadPoolExecutor(1)
        self._checked: set[str] = set()
        self._closed = False

    def check(self, clips: Iterable[tuple[str, Recording]]) -> None:
        """Find, in the background, the faults that show without decoding."""

        def check_one(edition: str, recording: Recording) -> None:
            try:
                recording.check()
            except Ae2Error as error:
                self.problems[edition] = str(error)

        for edition, recording in clips:
            if edition not in self._checked:
                self._checked.add(edition)
                self._checker.submit(check_one, edition, recording)

    def stamps(self, edition: str, recording: Recording) -> tuple[Sequence[float] | None, float]:
        """The clip's stamps once they are known, and the seconds that have been read so far."""
        clip, reel = self._open(edition, recording)
        if reel.is_whole:
            return reel.stamps, reel.stamps[-1]
        with self._seeking:
            return clip.seekable and clip.seekable.stamps, max(reel.stamps[-1:], default=0.0)

    def frame(self, edition: str, recording: Recording, at: float, hurry: bool) -> Served | None:
        """The frame at `at` seconds; in a `hurry`, perhaps an earlier one. None: ask again."""
        clip, reel = self._open(edition, recording)
        if jpeg := reel.frame(at):
            return Served(jpeg)
        with self._seeking:
            if not clip.seekable:
                return None
            self._decoding = [*(other for other in self._decoding if other is not clip), clip]
            if len(self._decoding) > _OPEN_DECODERS:
                self._decoding.pop(0).close()
            index = index_at(clip.seekable.stamps, at)
            return clip.seek(clip.seekable, index, _HURRY_SECONDS if hurry else math.inf)

    def close(self) -> None:
        """Give up the reels that are not whole."""
        self._closed = True
        self._fillers.shutdown(cancel_futures=True)
        self._checker.shutdown(cancel_futures=True)
        for clip in self._decoding:
            clip.close()

    def _open(self, edition: str, recording: Recording) -> tuple[OpenClip, Reel]:
        if problem := self.problems.get(edition):
            raise Ae2Error(problem)
        with self._lock:
            clip = self._clips.setdefault(edition, OpenClip(recording))
            self._clips.move_to_end(edition)
            if len(self._clips) > _OPEN_CLIPS:
                self._clips.popitem(last=False)
            clip.asked, reel = time.monotonic(), clip.reel
            if not reel:
                clip.reel = reel = Reel()
                self._waiting.add(reel)
                self._fillers.submit(self._fill, edition, clip, reel)
            return clip, reel

    def _fill(self, edition: str, clip: OpenClip, reel: Reel) -> None:
        def give_way() -> None:
            with self._seeking:
                is_forgotten = time.monotonic() - clip.asked > _FORGOTTEN_SECONDS
            if self._closed or (is_forgotten and self._waiting):
                raise CancelledError

        self._waiting.remove(reel)
        try:
            give_way()
            reel.fill(clip.recording, give_way)
        except CancelledError:
            clip.reel = None
        except Exception as error:  # or the page would wait for ever
            if not isinstance(error, Ae2Error):
                logger.exception("Reading %s failed.", clip.recording.name)
            self.problems[edition], clip.reel = str(error), None
