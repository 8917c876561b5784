"""The command line. It parses arguments and prints; the work is done in `commands`.

A command's options have the names of its function's keywords, and go to it as `**locals()`.
"""

import io
import sys
from typing import Annotated, NoReturn

import typer

from idealview.cli import fitting, sessions, studies
from idealview.errors import InputError

app = typer.Typer(
    help="Ideal observers and human efficiency for 3D object recognition.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (studies, sessions, fitting):
    app.add_typer(commands.app)


def main(words: list[str] | None = None) -> None:
    """Run a command line: by default, this process's own."""
    _print_any_text()
    try:
        app(words, prog_name="idealview")
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename or 'a file'}: {error.strerror or error}.")
    except MemoryError:
        _fail("out of memory. Use fewer or smaller views, or fewer trials.")
    except KeyboardInterrupt:  # before Typer is ready to hear it
        sys.exit(130)


def _print_any_text() -> None:
    """Write files and pipes in UTF-8, and not in a Windows code page that lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _fail(message: str) -> NoReturn:
    sys.exit(f"Error: {' '.join(message.splitlines())}")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"idealview {version('idealview')}")
        raise typer.Exit


@app.callback()
def _common_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass
