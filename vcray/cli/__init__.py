"""The command line. Each command parses its options into settings, calls a pipeline, and prints.

A command imports its pipeline only when it runs, so that `--help` and the others start quickly.
"""

import atexit
import os
import signal
import sys
import warnings
from collections.abc import Callable
from typing import NoReturn

from cyclopts import App, CycloptsError, Group, Parameter
from pydantic import ValidationError

from vcray.cli.demo import demo
from vcray.cli.evaluate import evaluate
from vcray.cli.fetch_coco import fetch_coco
from vcray.cli.grid import grid
from vcray.cli.hypernymize import hypernymize
from vcray.cli.importance import importance
from vcray.cli.predict import predict
from vcray.cli.printing import printable_lines
from vcray.cli.query import query
from vcray.cli.ratings import calibrate, validate
from vcray.cli.report import report
from vcray.cli.score import score
from vcray.cli.select import select
from vcray.cli.split import split
from vcray.cli.study import study
from vcray.cli.train import train
from vcray.errors import UsageError, VcrayError
from vcray.progress import say
from vcray.settings import explain
from vcray.system.gc_tuning import few_full_collections, skip_last_collection
from vcray.version import __version__


def _default_in_help(value: object) -> str | None:
    """A flag that is off, or a list that is empty, has no default worth showing."""
    return None if value is None or value is False or value == () else str(value)


app = App(
    name="vcray",
    help="Measure the visual complexity of images, predict it from captions, and predict which "
    "objects people will mention. The same commands run on a laptop and on a Ray cluster.\n\n"
    "Start with `vcray demo`. `vcray COMMAND --help` lists a command's options.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=_default_in_help),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
_GROUPS: dict[str, list[Callable[..., None]]] = {
    "Score images": [demo, score],
    "Use the results": [report, select, query],
    "Compare with people's ratings": [validate, calibrate],
    "Predict from captions": [predict, split, train, evaluate, hypernymize, grid],
    "Predict what people mention": [importance],
    "Rerun the papers": [fetch_coco, study],
}
for title, commands in _GROUPS.items():
    group = Group.create_ordered(title)
    for order, command in enumerate(commands):
        app.command(command, group=group, sort_key=order)
app["--help"].group = app["--version"].group = Group.create_ordered("Options")


@few_full_collections()
def main() -> None:
    """Run a command. Exits with 0 when done, 1 on failure, 2 on wrong usage, 130 if interrupted."""
    warnings.filterwarnings("ignore", module="PIL")  # Odd metadata, which changes no score.
    # Arrow's own allocator holds on to about 200 MB more for each million rows.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    atexit.register(skip_last_collection)
    try:
        app(exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        cause = error.__cause__
        problem = explain(cause) if isinstance(cause, ValidationError) else str(error)
        _fail(2, f"{problem}\nSee `vcray {''.join(error.command_chain or ['COMMAND'])} --help`.")
    except UsageError as error:
        _fail(2, str(error))
    except BrokenPipeError:  # As after `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except (VcrayError, OSError) as error:
        _fail(1, str(error))
    except KeyboardInterrupt:
        _fail(130, "Interrupted. With an output folder, the same command goes on from here.")


def _fail(status: int, message: str) -> NoReturn:
    say(printable_lines(f"vcray: {message}"))
    sys.exit(status)
