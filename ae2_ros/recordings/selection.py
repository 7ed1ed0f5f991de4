"""Choose recordings by the words of --episodes, --exclude and --test."""

import logging
import shlex
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import PurePosixPath

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.names import ClipNames, episode_number, number_range, some
from ae2_ros.recordings.recording import Recording
from ae2_ros.recordings.task import Clip, TaskOptions

MOST_CAUSES = 10

logger = logging.getLogger(__name__)


class Catalogue:
    """Clips by name, folder, episode or number.

    Where episodes have numbers, a number means that episode. Else it is a clip's place in name
    order, from 0.
    """

    def __init__(self, episodes: Mapping[str, str | None], unnumbered: Container[str] = ()) -> None:
        """`episodes` maps every clip's name to its episode, if it has one."""
        self._names = ClipNames(episodes)
        stated = {name: episode_number(episode) for name, episode in episodes.items() if episode}
        self.numbers = {name: number for name, number in stated.items() if number is not None}
        self._counts_places = not self.numbers
        if self._counts_places:
            in_order = sorted(
                (name for name in episodes if name not in unnumbered), key=PurePosixPath
            )
            self.numbers = {name: place for place, name in enumerate(in_order)}

    def find(self, words: Sequence[str], option: str) -> set[str]:
        """Give the names of the clips that words such as `0:40,45` and `run_03.mp4` mean."""
        found = set()
        for word in words:
            parts = [word] if self._names.ending_in(word) else word.split(",")
            for part in filter(None, map(str.strip, parts)):
                found.update(self._find_one(part, option))
        return found

    def _find_one(self, typed: str, option: str) -> list[str]:
        wanted = number_range(typed)
        if wanted is None:
            return self._names.in_folder(typed) or self._names.find_all(typed, option)
        found = [name for name, number in self.numbers.items() if number in wanted]
        namesakes = self._names.ending_in(typed) if self._counts_places else []
        if namesakes and found and namesakes != found:
            raise Ae2Error(
                f"{option} {typed} could mean {namesakes[0]}, or {found[0]}, which has that place "
                "in name order; write the whole name."
            )
        if not (found or namesakes):
            held = as_ranges(self.numbers.values())
            raise Ae2Error(f"{option} {typed}: there is no such number. There are: {held}.")
        if self._counts_places and found:
            logger.info("%s %s is: %s.", option, typed, some(found, 3))
        return found or namesakes


def choose(
    recordings: Sequence[Recording], episodes: Sequence[str] = (), exclude: Sequence[str] = ()
) -> dict[int, Recording]:
    """Give those of one data set's or folder's recordings that are asked for, by their number."""
    catalogue = Catalogue({one.name: one.episode for one in recordings})
    wanted = catalogue.find(episodes, "--episodes") if episodes else set(catalogue.numbers)
    wanted -= catalogue.find(exclude, "--exclude")
    chosen = [one for one in recordings if one.name in wanted]
    if not chosen:
        raise Ae2Error("--exclude leaves no recording.")
    require_readable(chosen, exclude)
    return {catalogue.numbers[one.name]: one for one in chosen}


def choose_clips(clips: Sequence[Clip], options: TaskOptions) -> list[Clip]:
    """Apply the three options to a task's clips. A synchronised episode is held out whole.

    Demonstrations from --exo folders have no numbers, and stay unless --exclude names them.
    """
    added = {clip.recording.name for clip in clips if clip.source}
    catalogue = Catalogue({clip.recording.name: clip.episode for clip in clips}, added)
    wanted = catalogue.find(options.episodes, "--episodes")
    unwanted = catalogue.find(options.exclude, "--exclude")
    held = catalogue.find(options.test, "--test")
    episodes = {clip.episode for clip in clips if clip.recording.name in held} - {None}
    chosen: dict[tuple[str, str], Clip] = {}
    unlisted = set()
    for clip in (clip for clip in clips if clip.recording.name not in unwanted):
        name = clip.recording.name
        if name in held or clip.episode in episodes:
            chosen[name, "test"] = replace(clip, split="test")
        elif name in wanted or (clip.listed and (clip.source or not options.episodes)):
            chosen[name, clip.split] = clip
        elif not options.episodes:
            unlisted.add(catalogue.numbers[name])
    if unlisted:
        logger.warning(
            "Episodes %s are in no split of meta/info.json, so they are not used. "
            "Name them with --episodes or --test to use them.",
            as_ranges(unlisted),
        )
    return list(chosen.values())


def require_readable(recordings: Sequence[Recording], excluded: Sequence[str] = ()) -> None:
    """Refuse, in one message, all the recordings whose faults show without decoding them."""
    faults = []
    for recording in recordings:
        try:
            recording.check()
        except Ae2Error as error:
            faults.append((recording, error))
    if faults:
        raise unreadable(faults, len(recordings), excluded)


def unreadable(
    faults: Sequence[tuple[Recording, Ae2Error]], total: int, excluded: Sequence[str] = ()
) -> Ae2Error:
    """The error that gives each cause once, and the option that leaves those recordings out."""
    causes = list(dict.fromkeys(str(error) for _, error in faults))
    lines = causes[:MOST_CAUSES]
    if len(causes) > MOST_CAUSES:
        lines.append(f"And {len(causes) - MOST_CAUSES} more.")
    if len(faults) < total:
        numbers = [episode_number(one.episode) for one, _ in faults if one.episode]
        ranges = [as_ranges(number for number in numbers if number is not None)] if numbers else []
        words = [*excluded, *ranges, *(one.name for one, _ in faults if not one.episode)]
        lines.append(
            f"{len(faults)} of {total} recordings cannot be read. "
            f"To go on without them, pass: --exclude {shlex.join(words)}"
        )
    return Ae2Error("\n".join(lines))


def as_ranges(numbers: Iterable[int]) -> str:
    """Write numbers as the options take them: `3,7:10` for 3, 7, 8 and 9."""
    places = enumerate(sorted(set(numbers)))
    runs = ([number for _, number in run] for _, run in groupby(places, lambda p: p[1] - p[0]))
    return ",".join(
        f"{run[0]}:{run[-1] + 1}" if len(run) > 2 else ",".join(map(str, run)) for run in runs
    )
