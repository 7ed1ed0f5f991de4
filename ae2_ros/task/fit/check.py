"""What fitting can and cannot vouch for, in words for the person who trains."""

from collections.abc import Sequence

import numpy as np

from ae2_ros.task.fit.alignment import Grounds
from ae2_ros.task.fit.limits import Replay
from ae2_ros.task.graph import stretches
from ae2_ros.task.model import Boundary
from ae2_ros.task.places import Places

ENOUGH_RUNS = 5
UNSURE = 0.5  # doubt
CLEAR_CONTRAST, CLEAR_MOTION = 0.6, 1.0  # at which pictures and motion leave no doubt
MOST_FOR_MOTION = 5  # steps; in a longer task, motion alone cannot tell which step is which
AGREEMENT = 0.8
MOST_NAMED = 6


def boundaries_of(places: Places, grounds: Grounds, replays: Sequence[Replay]) -> list[Boundary]:
    """A boundary is in doubt if little places it, or if left-out runs cross it elsewhere."""
    found = []
    for join in places.step_joins:
        support = 1.0
        if not grounds.own_labels:
            pictures = max(grounds.pictures, grounds.bridge) * grounds.contrast.get(join, 0.0)
            motion = grounds.motion.get(join, 0.0) * (len(places.parts) <= MOST_FOR_MOTION)
            support = max(pictures / CLEAR_CONTRAST, motion / CLEAR_MOTION, grounds.timing)
        wrong = [
            np.mean(own.said[frames] != step)
            for own in replays
            for step, frames in stretches(own.truth)
            if step in join
        ]
        doubt = float(np.clip(max(1 - support, 2 * np.mean(wrong or [0])), 0, 1))
        found.append(Boundary(*join, doubt, doubt > UNSURE))
    return found


def verdict(
    phases: Sequence[str],
    grounds: Grounds,
    boundaries: Sequence[Boundary],
    replays: Sequence[Replay],
    runs: int,
) -> tuple[list[str], list[str]]:
    """Notes, and warnings, for a model that has learned from so many whole, good `runs`."""
    notes, warnings = [_grounds(grounds)] if len(phases) > 1 else [], []
    if runs < ENOUGH_RUNS:
        warnings.append(
            f"There {'is 1 whole run' if runs == 1 else f'are {runs} whole runs'} from the robot's "
            "camera, too few to learn what may vary or to notice faults well. Record 10 or more."
        )
    if runs > 1 and len(phases) > 1:
        agreement = np.concatenate([own.said == own.truth for own in replays]).mean()
        notes.append(
            f"Each of {len(replays)} runs was followed live by a tracker fitted on the others. It "
            f"agreed with the fitted phases on {agreement:.0%} of frames; that does not show that "
            "the phases have the right names."
        )
        if agreement < AGREEMENT:
            warnings.append(
                f"The tracker follows left-out runs on only {agreement:.0%} of frames. Record more "
                "runs from the robot's camera, each showing the whole task once."
            )
    if unsure := sorted((b for b in boundaries if b.unsure), key=lambda b: -b.doubt):
        names = [*phases, "the end"]
        named = [f"{names[b.before]} > {names[b.after]}" for b in unsure[:MOST_NAMED]]
        more = f", and {len(unsure) - MOST_NAMED} more" if len(unsure) > MOST_NAMED else ""
        remedy = "another of" if grounds.own_labels else "one of"
        warnings.append(
            f"These boundaries may be misplaced in the robot's runs: {', '.join(named)}{more}. "
            f"Correct them in ae2 studio, or label {remedy} the robot's runs and run ae2 demos."
        )
    return notes, warnings


def _grounds(grounds: Grounds) -> str:
    if grounds.own_labels:
        return f"The boundaries follow the labels on {grounds.own_labels} of the robot's runs."
    through = (
        f", and {grounds.bridge:.2f} through the synchronised camera" if grounds.bridge else ""
    )
    return (
        f"The demonstrations' pictures earned a weight of {grounds.pictures:.2f} of 1{through}. "
        "The rest of the say on the boundaries goes to their timing and motion."
    )
