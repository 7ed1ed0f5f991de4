"""Sizes beyond which an input is refused, and what is assumed. docs/formats.md states them."""

DEFAULT_RATE = 30.0  # frames a second, of a recording that tells no times
MAX_SIDE = 8192  # pixels; 8K video fits
MAX_SECONDS = 4 * 3600.0  # of one clip
MAX_LABEL_ROWS = 200_000
MAX_ROWS_PER_CLIP = 1000
MAX_PHASES = 200
