"""Tell that a video file is cut short, from the sizes that its container declares.

FFmpeg reads such a file up to the cut and reports a normal end.
"""

import struct
from pathlib import Path
from typing import BinaryIO

from ae2_ros.errors import Ae2Error

_MATROSKA = b"\x1a\x45\xdf\xa3"
_MP4_CONTENT = (b"mdat", b"moov", b"moof")  # phones append trailers that are not boxes


def check_whole(path: Path) -> None:
    """Refuse an MP4, QuickTime, Matroska, WebM or AVI file that ends before it should."""
    size = path.stat().st_size
    with path.open("rb") as file:
        magic = file.read(4)
        if magic == _MATROSKA:
            declared = _matroska_size(file)
        else:
            declared = _avi_size(file) if magic == b"RIFF" else _mp4_size(file, size)
    if declared > size:
        raise Ae2Error(f"{path} is cut short: it has {size} of {declared} bytes; copy it again.")


def _mp4_size(file: BinaryIO, size: int) -> int:
    position = declared = 0
    while position + 16 <= size:
        file.seek(position)
        length, kind, long_length = struct.unpack(">I4sQ", file.read(16))
        length = long_length if length == 1 else length
        if length < 8:  # 0 means "to the end of the file"
            break
        position += length
        if kind in _MP4_CONTENT:
            declared = position
    return declared


def _avi_size(file: BinaryIO) -> int:
    position = file.seek(0)
    while (header := file.read(8)).startswith(b"RIFF"):
        length = int.from_bytes(header[4:], "little")
        if length == 0xFFFFFFFF:  # written to a pipe
            break
        position = file.seek(position + 8 + length)
    return position


def _matroska_size(file: BinaryIO) -> int:
    file.seek(_element_length(file) + file.tell() + 4)  # past the header and the segment's id
    return _element_length(file) + file.tell()


def _element_length(file: BinaryIO) -> int:
    """Read an EBML size, whose leading zeros give its width; 0 if it is "unknown"."""
    first = file.read(1)
    width = 9 - int.from_bytes(first, "big").bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(first + file.read(width - 1), "big") & unknown
    return 0 if length == unknown or width > 8 else length
