"""What all commands share: their options, and how they start, print and fail."""

import atexit
import gc
import json
import os
import signal
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Any, NoReturn, cast

import typer

from floorsweep.core.errors import InputError, SimulationError, at, shown

app = typer.Typer(
    help="Factory capacity studies.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

File = Annotated[Path, typer.Argument(help="A study file, or the name of a ready study.", metavar="FILE")]
Source = Annotated[Path, typer.Argument(help="A study file, or a result folder.", metavar="SOURCE")]
Set = Annotated[
    list[str] | None, typer.Option("--set", help="Change a value of the study. Repeatable.", metavar="PATH=VALUE")
]
Out = Annotated[
    Path | None, typer.Option(help="Where the files go. Default: under floorsweep-results/.", metavar="DIR")
]
Workers = Annotated[
    int | None, typer.Option(help="Cores to use; 1 runs in this process. Default: all, if that pays.", metavar="N")
]
Cluster = Annotated[str | None, typer.Option(help="A running Ray cluster.", metavar="ADDRESS")]
Tracking = Annotated[
    str | None, typer.Option(help="MLflow's store. Default: MLFLOW_TRACKING_URI, else a local file.", metavar="URI|off")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON, and nothing else.")]
DesignOption = Annotated[
    str | None, typer.Option("--design", help="In a result folder: a number from designs.csv, best or base.")
]
Events = Annotated[Path, typer.Option(help="An event log, as JSON Lines.", metavar="LOG")]
Horizon = Annotated[str, typer.Option(help="How far to look ahead.", metavar="TIME")]
Replication = Annotated[int | None, typer.Option(min=0, max=2**60, help="Its number. Default: the first.")]


@app.callback()
def _set_up() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on the cores that simulate
    for stream in (sys.stdout, sys.stderr):
        cast(TextIOWrapper, stream).reconfigure(errors="replace")  # a Windows pipe lacks some of our characters
    gc.set_threshold(100_000)  # or the collector walks the libraries' objects again and again, and once more at exit
    atexit.register(gc.freeze)


def _fail(message: str, exit_code: int) -> NoReturn:
    print(message, file=sys.stderr)
    raise typer.Exit(exit_code) from None


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Bad input ends with 2 and a failed simulation with 1, each with a message and no traceback."""
    try:
        yield
    except BrokenPipeError:
        raise
    except InputError as error:
        _fail(f"Error: {error}", 2)
    except SimulationError as error:
        _fail(f"Error: {error}", 1)
    except (OSError, MemoryError) as error:
        _fail(f"Error: {error}. What was finished is kept: remedy this, then run the same command again.", 1)
    except KeyboardInterrupt:
        _fail("Stopped. The same command goes on from here.", 130)


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Make a function a command of `floorsweep`."""
    return app.command()(_plain_errors()(function))


def show(data: Mapping[str, Any], as_json: bool, in_words: Callable[[], None]) -> None:
    """Print the data as JSON, or else call `in_words`."""
    if as_json:
        from pydantic_core import to_json

        print(json.dumps(json.loads(to_json(data, inf_nan_mode="null"))))
    else:
        in_words()


def settings_from(pairs: list[str] | None, option: str = "--set") -> dict[str, Any]:
    """From the texts PATH=VALUE of a repeated option."""
    from floorsweep.sweep.study.yaml_text import read_yaml

    settings = {}
    for pair in pairs or []:
        path, equals, text = pair.partition("=")
        if not equals:
            raise InputError(f"{option} {shown(pair)} has no value. Write it like {option} run.seed=2.")
        with at(f"{option} {path}"):
            settings[path.strip()] = read_yaml(text).data
    return settings


def design_from(text: str | None) -> int | str | None:
    """A design's number, or its role."""
    if text and text.isdecimal():
        return int(text)
    return text
