"""The `ae2` command. It imports only the command that is asked for, so it starts fast."""

import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

from ae2_ros.errors import Ae2Error

COMMANDS = {
    "studio": "Label, train, check and correct in a browser.",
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
EXTRAS = {"train": "[train]", "export": "[train]", "detect": "[train]", "studio": "[studio]"}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and turn bad input into a message and exit status 1."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    command = words[0] if words else ""
    if isinstance(sys.stdout, io.TextIOWrapper):  # names may hold what the terminal cannot show
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("ae2_ros").setLevel(logging.INFO)
    try:
        from tyro.extras import subcommand_cli_from_dict

        subcommand_cli_from_dict(
            {name: _load(name) if name == command else _listed(name) for name in COMMANDS},
            prog="ae2",
            description="Tell a robot where it is in a demonstrated task.",
            args=words,
        )
    except ModuleNotFoundError as error:
        install = f"pip install '.{EXTRAS.get(command, '')}'"
        return _fail(
            command, f"{error.name} is not installed. In the ae2_ros checkout, run: {install}"
        )
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Ae2Error as error:
        return _fail(command, str(error))
    except OSError as error:
        return _fail(
            command, f"{error.filename}: {error.strerror}." if error.filename else str(error)
        )
    except KeyboardInterrupt:
        return 130
    return 0


def _load(command: str) -> Callable[..., None]:
    return import_module(f"ae2_ros.commands.{command}").main


def _listed(command: str) -> Callable[[], None]:
    """Stand in for a command that was not asked for, in the list that --help prints."""

    def stand_in() -> None:
        raise Ae2Error(f"The command comes first, as in: ae2 {command} --help")

    stand_in.__doc__ = COMMANDS[command]
    return stand_in


def _fail(command: str, message: str) -> int:
    print(f"ae2 {command}: {message}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
