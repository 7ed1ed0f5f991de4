"""Work out a task's steps from the phases that its clips are marked with."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import combinations, groupby, pairwise

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.labels.labels import Labels, Mark
from ae2_ros.recordings.limits import MAX_PHASES, MAX_ROWS_PER_CLIP
from ae2_ros.recordings.names import name_key, tidy
from ae2_ros.recordings.task import UNLABELLED

END = "end"


def resolve_phases(
    marks: Mapping[str, Sequence[Mark]], demonstrations: set[str]
) -> tuple[tuple[str, ...], dict[str, Labels]]:
    """Turn each clip's marks into the task's steps, and labels that index them.

    The labelled `demonstrations` define the steps. Only if there are none do the other clips.
    """
    if not marks:
        return UNLABELLED, {}
    rows = {clip: _in_order(clip_marks) for clip, clip_marks in marks.items()}
    defining = [rows[clip] for clip in rows if clip in demonstrations] or list(rows.values())
    spellings: dict[str, str] = {}
    for mark in (mark for clip_rows in defining for mark in clip_rows if mark.phase is not None):
        spellings.setdefault(_key(mark), tidy(mark.phase or ""))
        if len(spellings) > MAX_PHASES:
            raise Ae2Error(f"{mark.origin}: there are more than {MAX_PHASES} phase names.")
    order = _first_appearances(defining, spellings)
    steps = _steps([_keys(clip_rows) for clip_rows in defining], order)
    if len(steps) > MAX_PHASES:
        raise Ae2Error(f"{defining[0][-1].origin}: the task has more than {MAX_PHASES} steps.")
    labels = {clip: _labels(clip_rows, steps, spellings) for clip, clip_rows in rows.items()}
    return tuple(spellings[key] for key in steps), labels


def label_with(marks: Sequence[Mark], phases: Sequence[str]) -> Labels:
    """Turn one clip's marks into labels for a task whose `phases` are settled."""
    steps = [name_key(phase) for phase in phases]
    return _labels(_in_order(marks), steps, dict(zip(steps, phases, strict=True)))


def labels_as_written(marks: Sequence[Mark]) -> Labels:
    """One clip's labels on their own, with each row a step."""
    return resolve_phases({"": marks}, set())[1][""]


def _key(mark: Mark) -> str:
    return name_key(mark.phase or "")


def _keys(rows: Sequence[Mark]) -> list[str]:
    return [_key(mark) for mark in rows if mark.phase is not None]


def _in_order(marks: Sequence[Mark]) -> list[Mark]:
    """Sort one clip's marks by time, and drop those that repeat the phase before."""
    if len(marks) > MAX_ROWS_PER_CLIP:
        raise Ae2Error(f"{marks[-1].origin}: the clip has more than {MAX_ROWS_PER_CLIP} labels.")
    ordered = sorted(marks, key=lambda mark: mark.start)
    if ordered[0].phase is None:
        raise Ae2Error(f"{ordered[0].origin}: '{END}' comes before any phase.")
    for before, mark in pairwise(ordered):
        if before.phase is None and mark.phase is not None:
            raise Ae2Error(f"{mark.origin}: {mark.phase!r} starts after the clip's '{END}' row.")
        if before.start == mark.start and _key(before) != _key(mark):
            raise Ae2Error(
                f"{mark.origin}: {before.phase!r} and {mark.phase or END!r} "
                f"both start at {mark.start:g} s."
            )
    return [next(run) for _, run in groupby(ordered, _key)]


def _first_appearances(clips: Sequence[Sequence[Mark]], spellings: Mapping[str, str]) -> list[str]:
    """Give the order in which the phases first appear. Where clips differ, the first decides."""
    origins: dict[str, str] = {}
    later: dict[str, set[str]] = {key: set() for key in spellings}
    for rows in clips:
        for key, mark in zip(_keys(rows), rows, strict=False):
            origins.setdefault(key, mark.origin)
        for earlier, key in combinations(dict.fromkeys(_keys(rows)), 2):
            if earlier not in later[key] and key not in later[earlier]:
                for own in (own for own in later if own == earlier or earlier in later[own]):
                    later[own] |= {key, *later[key]}
    order = sorted(later, key=lambda key: -len(later[key]))
    for earlier, key in pairwise(order):
        if key not in later[earlier]:
            one, other = (f"{spellings[own]!r} at {origins[own]}" for own in (earlier, key))
            raise Ae2Error(
                f"No demonstration has both {one} and {other}, so their order is unknown; "
                "if they are one phase, spell them alike."
            )
    return order


def _steps(sequences: Sequence[Sequence[str]], order: Sequence[str]) -> list[str]:
    """Keep what every clip goes through, in order, then add the phases that some clips skip."""
    distinct = [list(sequence) for sequence in dict.fromkeys(map(tuple, sequences))]
    steps = reduce(_common_subsequence, [*sorted(distinct, key=len), distinct[0]])
    for rank, key in enumerate(order):
        if key not in steps:
            lead_in = next(keys[: keys.index(key)] for keys in distinct if key in keys)
            passed = [*_walk(lead_in, steps), *map(steps.index, order[:rank])]
            steps.insert(max(passed, default=-1) + 1, key)
    return [key for key, _ in groupby(steps)]


def _common_subsequence(one: list[str], other: list[str]) -> list[str]:
    best: list[list[str]] = [[] for _ in range(len(other) + 1)]
    for key in one:
        above = best.copy()
        for column, candidate in enumerate(other):
            best[column + 1] = (
                [*above[column], key]
                if key == candidate
                else max(above[column + 1], best[column], key=len)
            )
    return best[-1]


def _walk(keys: Sequence[str], steps: Sequence[str]) -> list[int]:
    """Place each phase: on the next step if it fits, else as a retry, else as a skip ahead."""
    walked = [-1]
    for key in keys:
        places = [index for index, step in enumerate(steps) if step == key]
        walked.append(max((p for p in places if p <= walked[-1] + 1), default=places[0]))
    return walked[1:]


def _labels(rows: Sequence[Mark], steps: Sequence[str], spellings: Mapping[str, str]) -> Labels:
    keys = _keys(rows)
    for key, mark in zip(keys, rows, strict=False):
        if key not in spellings:
            raise Ae2Error(
                f"{mark.origin}: no demonstration has the phase {mark.phase!r}. "
                f"They have: {', '.join(spellings.values())}."
            )
    return Labels(
        steps=tuple(_walk(keys, steps)),
        starts=tuple(mark.start for mark in rows[: len(keys)]),
        end=rows[-1].start if rows[-1].phase is None else None,
        origins=tuple(mark.origin for mark in rows),
        names=tuple(spellings[key] for key in keys),
    )
