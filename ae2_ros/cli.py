"""The `ae2` command. It imports only the command that is asked for, so it starts fast."""

import argparse
import logging
import sys
from collections.abc import Sequence
from importlib import import_module

from ae2_ros.errors import Ae2Error

COMMANDS = {
    "inspect": "Show what training will see of a task.",
    "train": "Learn a model from a task's ego and exo recordings.",
    "track": "Follow a recording as the node would, frame by frame.",
    "evaluate": "Score a model on a task's test clips.",
    "demos": "Add demonstrations to a model without training again.",
    "label": "Write progress and outcomes for a data set, or a folder of runs.",
    "sync": "Play two recordings side by side at one pace.",
    "detect": "Find hands and objects, for the paper's encoder.",
    "export": "Make a model folder from a training checkpoint.",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and turn bad input into one line and exit status 1."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    parser = argparse.ArgumentParser(
        prog="ae2", description="Tell a robot where it is in a demonstrated task."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    command = parser.parse_args(words[:1]).command

    logging.basicConfig(format="%(message)s")
    logging.getLogger("ae2_ros").setLevel(logging.INFO)
    try:
        import tyro

        module = import_module(f"ae2_ros.commands.{command}")
        tyro.cli(module.main, prog=f"ae2 {command}", args=words[1:])
    except ModuleNotFoundError as error:
        return _fail(
            command,
            f"{error.name} is not installed. In the ae2_ros checkout, run: pip install '.[train]'",
        )
    except (Ae2Error, OSError) as error:
        return _fail(command, str(error))
    except KeyboardInterrupt:
        return 130
    return 0


def _fail(command: str, message: str) -> int:
    print(f"ae2 {command}: {message}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
