"""The paper's four evaluations of an encoder (its Appendix B.2), gathered."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ae2_ros.evaluation.classification import few_shot_f1, phase_f1
from ae2_ros.evaluation.embedded_clip import SETTINGS, EmbeddedClip, labelled
from ae2_ros.evaluation.ordering import kendalls_tau, phase_progression
from ae2_ros.evaluation.retrieval import mean_average_precision

__all__ = ["EmbeddedClip", "RepresentationScores", "score_few_shot", "score_representation"]

SHARES = (0.1, 0.5)
CLIP_COUNTS = (1, 2, 4, 8)


@dataclass(frozen=True)
class RepresentationScores:
    """Fractions, not per cent. A score is NaN without the labels or clips that it needs."""

    f1: dict[str, float]  # by setting: regular, ego2exo, exo2ego
    map: dict[int, dict[str, float]]  # by K, then by setting
    progression_r2: float
    progression_r2_with_time_column: float
    kendall_tau: float

    def table_1(self) -> dict[str, float]:
        """The columns of the paper's Table 1, in its units: F1 and mAP in per cent."""
        return {
            **{f"F1 {setting}": 100 * score for setting, score in self.f1.items()},
            **{f"mAP@10 {setting}": 100 * score for setting, score in self.map[10].items()},
            "Progression": self.progression_r2,
            "Kendall's tau": self.kendall_tau,
        }


@dataclass(frozen=True)
class FewShotScore:
    """Phase F1 when only some training clips are labelled."""

    clips: int
    share: float | None  # of the labelled training clips, if that is how `clips` was chosen
    f1: float
    deviation: float


def score_representation(
    train: Sequence[EmbeddedClip], test: Sequence[EmbeddedClip]
) -> RepresentationScores:
    """Fit on the labelled clips of `train`, and score on `test`."""
    return RepresentationScores(
        f1={
            setting: phase_f1(labelled(train, source), labelled(test, target))
            for setting, (source, target) in SETTINGS.items()
        },
        map=mean_average_precision(test),
        progression_r2=phase_progression(train, test),
        progression_r2_with_time_column=phase_progression(train, test, time_column=True),
        kendall_tau=kendalls_tau(test),
    )


def score_few_shot(
    train: Sequence[EmbeddedClip], test: Sequence[EmbeddedClip], draws: int = 10
) -> list[FewShotScore]:
    """Classify phases from a share of the labelled clips (Table 6) or a number (Figure 6)."""
    total = len(labelled(train))
    if not total or not labelled(test):
        return []
    sizes: list[tuple[int, float | None]] = [(math.ceil(total * s), s) for s in SHARES]
    sizes += [(count, None) for count in CLIP_COUNTS if count <= total]
    scores = {count: few_shot_f1(train, test, count, draws) for count in dict(sizes)}
    return [FewShotScore(count, share, *scores[count]) for count, share in sizes]
