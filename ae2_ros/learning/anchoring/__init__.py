"""Give every training frame its progress, from the few clips that have labels."""

from ae2_ros.learning.anchoring.anchors import Anchors, anchor_clips

__all__ = ["Anchors", "anchor_clips"]
