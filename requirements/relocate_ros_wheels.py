"""Point the ROS wheels' CMake files at this environment, so that ae2_msgs builds in it.

They hold the Python and NumPy include folders of the machine that built the wheels.
"""

import re
import sys
import sysconfig
from pathlib import Path

import numpy as np

for path in Path(sys.prefix, "share").rglob("*.cmake"):
    before = path.read_text()
    after = re.sub(r'/opt/python/[^;"]*/numpy/_?core/include', np.get_include(), before)
    after = re.sub(r'/opt/python/[^;"]*/include/python[\d.]+', sysconfig.get_path("include"), after)
    if after != before:
        path.write_text(after)
