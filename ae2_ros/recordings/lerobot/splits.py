"""The `splits` of a data set's info.json, as in `{"train": "0:40", "test": "40:50"}`."""

from collections.abc import Collection, Mapping

from ae2_ros.recordings.names import name_key, number_range
from ae2_ros.recordings.task import Split

_NAMES: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}


def read_splits(splits: Mapping[str, object], episodes: Collection[int]) -> dict[int, Split]:
    """Give the split of each episode that has one. An episode in two is held out.

    If no split is called `train`, all that are not held out are trained on.
    """
    named = [(_NAMES[name_key(n)], span) for n, span in splits.items() if name_key(n) in _NAMES]
    if all(split != "train" for split, _ in named):
        named.append(("train", ":"))
    found: dict[int, Split] = {}
    for split, span in sorted(named, key=lambda pair: pair[0] != "train"):
        parts = span if isinstance(span, list) else str(span).split(",")
        ranges = [number_range(str(part)) for part in parts if part != ""]
        if None in ranges:
            raise ValueError(f"the split {span!r} is not of the form '40:50'")
        found |= {e: split for e in episodes if any(e in (one or ()) for one in ranges)}
    return found
