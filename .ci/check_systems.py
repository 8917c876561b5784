"""Check that idealview installs without a compiler on each system that the README names.

An installer takes the newest version of a library even if it has no wheel, and then tries to
compile it. So the versions are chosen first, and only then are their wheels looked for. They are
those of requirements.lock or, with --newest, those that `pip install` would take today.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from uv import find_uv_bin

UV = find_uv_bin()
PYTHONS = ["3.11", "3.12", "3.13"]
SYSTEMS = {  # and the Pythons on which `lab` installs
    "x86_64-manylinux_2_28": [],
    "x86_64-manylinux_2_34": PYTHONS[:2],
    "x86_64-pc-windows-msvc": PYTHONS[:1],
    "x86_64-apple-darwin": PYTHONS[:2],
    "aarch64-apple-darwin": PYTHONS[:2],
}
OLDEST_MACOS = "13.0"
PURE_PYTHON_SOURCES = "moviepy"  # PsychoPy needs it, and it needs no compiler


def resolve(system, python, *arguments, requirements=None):
    command = [UV, "pip", "compile", "--quiet", "--no-header", "--no-annotate"]
    command += ["--python", sys.executable]  # or else uv hunts for each version of Python
    return subprocess.run(
        [*command, "--python-platform", system, "--python-version", python, *arguments],
        input=requirements,
        cwd=Path(__file__).parents[1],
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS},
        capture_output=True,
        text=True,
    )


def installs(system, python, extras):
    locked = [] if "--newest" in sys.argv else ["--constraint", "requirements.lock"]
    result = resolve(system, python, "pyproject.toml", *extras, *locked)
    if result.returncode == 0:
        wheels_only = ["--only-binary", ":all:", "--no-binary", PURE_PYTHON_SOURCES]
        result = resolve(system, python, "-", *wheels_only, requirements=result.stdout)
    outcome = f"FAILS\n{result.stderr}" if result.returncode else "has wheels"
    print(f"{system}, Python {python}, {'lab' if extras else 'core'}: {outcome}\n", end="")
    return result.returncode == 0


cases = [(system, python, []) for system in SYSTEMS for python in PYTHONS]
cases += [(system, python, ["--extra", "lab"]) for system in SYSTEMS for python in SYSTEMS[system]]
with ThreadPoolExecutor(2) as pool:
    sys.exit(0 if all([*pool.map(lambda case: installs(*case), cases)]) else 1)
