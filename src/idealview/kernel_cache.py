"""A place for Numba's compiled code, where idealview is installed read-only."""

import atexit
import os
import sys
from pathlib import Path

_SETTING = "NUMBA_CACHE_DIR"


def provide() -> None:
    """Name a folder, unless the chosen one or our own can be written. Numba fails without one."""
    folders = [os.environ.get(_SETTING), Path(__file__).parent / "__pycache__"]
    if any(folder and _is_writable(Path(folder)) for folder in folders):
        return
    caches = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    if caches.is_absolute() and _is_writable(caches / "idealview"):
        os.environ[_SETTING] = str(caches / "idealview")
    else:
        import shutil
        import tempfile

        # The cache is code, so it must not be a folder that other users could prepare.
        os.environ[_SETTING] = scratch = tempfile.mkdtemp(prefix="idealview-")
        atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    if numba := sys.modules.get("numba"):
        numba.config.reload_config()


def _is_writable(folder: Path) -> bool:
    """By trying: on Windows `os.access` ignores permissions, and `tempfile` retries for hours."""
    try:
        (probe := folder / f"probe-{os.urandom(8).hex()}").mkdir(parents=True)
        probe.rmdir()
    except OSError:
        return False
    return True
