"""The error that users are meant to read."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Input that idealview cannot use.

    Parameters
    ----------
    message
        The cause and the remedy.

    Examples
    --------
    >>> import idealview as iv
    >>> iv.Study.preset("symetric")
    Traceback (most recent call last):
    idealview.errors.InputError: 'symetric' is no preset. Did you mean 'symmetric'?
    """


class ObserverError(InputError):
    """A fault in one observer, such as a user's own. The other observers' results still stand.

    Parameters
    ----------
    message
        The observer's name, and its likely fault.

    Examples
    --------
    >>> import idealview as iv
    >>> issubclass(iv.ObserverError, iv.InputError)
    True
    """


@contextmanager
def located(where: object) -> Iterator[None]:
    """Put a file or a key in front of the message of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{where}{os.sep}"):  # it names a file in this folder already
            raise
        raise type(error)(f"{where}: {error}") from error.__cause__


def install_hint(extra: str) -> str:
    """How to add an extra. idealview is on no package index, so its name would not find it."""
    return f'In the folder of idealview\'s source, run: pip install ".[{extra}]"'


def suggest(name: str, known: Iterable[str]) -> str:
    """Offer the nearest known name, or else all of them."""
    by_folded = {choice.casefold(): choice for choice in known}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    return f"Choose from: {', '.join(by_folded.values())}."
