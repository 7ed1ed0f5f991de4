"""The clips of a task folder: which view and split each is, and which are synchronised."""

import logging
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.discovery import is_recording, recordings_at
from ae2_ros.recordings.labels.table import read_table
from ae2_ros.recordings.names import ClipNames, child, name_key, visible
from ae2_ros.recordings.task import SPLITS, VIEWS, Clip, Split, View

EPISODES_FILE = "episodes.csv"
_SHEET_ERROR = re.compile(r"#?n/a|#\S+[!?]")

logger = logging.getLogger(__name__)


def folder_clips(
    root: Path, topics: Mapping[View, str | None], added: Sequence[Path]
) -> list[Clip]:
    """List the clips in `{ego,exo}` and `{train,val,test}/{ego,exo}`.

    `topics` is for bags. The folders that are `added` with --exo may lie anywhere.
    """
    parents: list[tuple[Split, Path | None]] = [("train", root)]
    parents += [(split, child(root, split)) for split in SPLITS]
    clips = []
    for split, parent in parents:
        if parent is None or not parent.is_dir():
            continue
        _warn_of_misplaced(parent, added)
        for view in VIEWS:
            if folder := child(parent, view):
                found = recordings_at(folder, folder.relative_to(root).as_posix(), topics[view])
                clips += _split_by_lists([Clip(r, view, split) for r in found], folder)
    if not clips:
        raise Ae2Error(f"{root} has no videos, bags or numbered images in ego/ and exo/.")
    episodes = child(root, EPISODES_FILE)
    return _with_episodes(clips, episodes) if episodes else clips


def clip_names(clips: list[Clip]) -> ClipNames:
    """Index clips by what a person might call them."""
    return ClipNames({clip.recording.name: clip.episode for clip in clips})


def _warn_of_misplaced(parent: Path, added: Sequence[Path]) -> None:
    for path in visible(parent):
        if name_key(path.name) in VIEWS + SPLITS or any(
            folder.resolve().is_relative_to(path.resolve()) for folder in added
        ):
            continue
        inside = visible(path) if path.is_dir() and os.access(path, os.R_OK) else []
        if any(name_key(p.name) in VIEWS for p in inside) or any(
            p.is_file() and is_recording(p) for p in (path, *inside)
        ):
            logger.warning("%s is not used: clips go in [train|val|test/]ego or exo.", path)


def _split_by_lists(clips: list[Clip], folder: Path) -> list[Clip]:
    """Apply train.csv, val.csv and test.csv, one file name a line, as in the paper's benchmark."""
    lists = {split: path for split in SPLITS if (path := child(folder, f"{split}.csv"))}
    if not lists:
        return clips
    names = clip_names(clips)
    splits: dict[str, set[Split]] = {clip.recording.name: set() for clip in clips}
    for split, path in lists.items():
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        for number, line in enumerate(lines, start=1):
            if line.strip():
                name = names.find(line.strip(), f"{path}, line {number}")
                if split != "train" and "train" in splits[name]:
                    raise Ae2Error(f"{path}, line {number}: {name} is in train.csv too.")
                splits[name].add(split)
    if unlisted := [name for name in splits if not splits[name]]:
        logger.warning("%d clips such as %s are in no split's list.", len(unlisted), unlisted[0])
    return [replace(c, split=split) for c in clips for split in sorted(splits[c.recording.name])]


def _with_episodes(clips: list[Clip], path: Path) -> list[Clip]:
    names = clip_names(clips)
    splits = {clip.recording.name: clip.split for clip in clips}
    episodes: dict[str, str] = {}
    first_clips: dict[str, str] = {}
    for (video, typed), origin in read_table(path, ("video", "episode")):
        name, episode = names.find(video, origin), name_key(typed)
        if episode == "nan" or _SHEET_ERROR.fullmatch(episode):  # these would join unrelated clips
            raise Ae2Error(f"{origin}: {typed!r} is not an episode; name one, or remove the row.")
        if episodes.setdefault(name, episode) != episode:
            raise Ae2Error(f"{origin}: {name} is already in episode {episodes[name]!r}.")
        first = first_clips.setdefault(episode, name)
        if splits[first] != splits[name]:
            raise Ae2Error(f"{origin}: {name} and {first} are one episode in two splits.")
    return [replace(clip, episode=episodes.get(clip.recording.name)) for clip in clips]
