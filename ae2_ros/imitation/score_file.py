"""Progress as a named score of a data set, which is where LeRobot 0.7's RA-BC looks for it."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ae2_ros.output_files import PROGRESS, writing
from ae2_ros.recordings.lerobot.dataset import INDICES, Dataset

SCORE, SIGNAL = "ae2", "progress"


def score_path(dataset: Dataset) -> Path:
    """Where LeRobot looks for the score."""
    return dataset.root / "scores" / f"{SCORE}.parquet"


def write_score(dataset: Dataset, repo_id: str, labels: pa.Table) -> None:
    """Write a progress file's table as the score. LeRobot refuses it under another `repo_id`."""
    identity = {
        "repo_id": repo_id,
        "total_episodes": len(dataset.episodes),
        "total_frames": sum(row["length"] for row in dataset.episodes.values()),
    }
    signal = {"description": "Task progress", "greater_is_better": True, "bounds": [0.0, 1.0]}
    metadata = {
        "lerobot.scores.format": "lerobot.scores",
        "lerobot.scores.schema_version": "1",
        "lerobot.scores.dataset": json.dumps(identity),
        "lerobot.scores.info": json.dumps({"signals": {SIGNAL: signal}}),
    }
    table = labels.select(INDICES).append_column(SIGNAL, labels["progress_sparse"])
    with writing(score_path(dataset), PROGRESS) as partial:
        pq.write_table(table.replace_schema_metadata(labels.schema.metadata | metadata), partial)
