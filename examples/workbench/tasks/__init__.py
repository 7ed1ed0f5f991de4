"""The tasks. Each lays out its things in a run, then does its phases."""

from .breakfast import breakfast
from .pack import pack
from .spin import spin
from .tidy import tidy

TASKS = {task.__name__: task for task in (tidy, pack, spin, breakfast)}
