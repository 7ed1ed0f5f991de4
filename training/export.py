#!/usr/bin/env python3
"""`ae2 export` from this checkout, installed or not."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from ae2_ros.cli import main

    sys.exit(main(["export", *sys.argv[1:]]))
