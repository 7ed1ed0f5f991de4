"""Write one picture as a PNG or a JPEG."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from ae2_ros.output_files import Kind, writing


def write_picture(path: Path, rgb: NDArray[np.uint8], kind: Kind) -> None:
    """Write in the format that the name ends in, tagged so that a later run may replace it."""
    text = PngImagePlugin.PngInfo()
    text.add_text("Comment", kind.tag)
    with writing(path, kind) as partial:
        Image.fromarray(rgb).save(
            partial, pnginfo=text, compress_level=1, comment=kind.tag, quality=95
        )
