"""Builds the local sandbox's cached virtual environments, and a private one for each cell.

A cell never runs in a cached environment, because what it installed would affect later cells.
"""

import os
import shlex
import sys
from pathlib import Path

from auditor.evidence.digest import digest_json
from auditor.evidence.patterns import regex
from auditor.sandboxes.base import PhaseError
from auditor.sandboxes.cache import cache_folder, cached, call

# A requirement that names a local path, such as `./pkg`, `vendor/pkg` or `pkg @ file:///pkg`.
_LOCAL_PATH = regex(r"\s*[./~]|.*\bfile:|[^:@;]*/")


def python_environment(requirements: tuple[str, ...]) -> Path:
    """Return a cached virtual environment of this Python, with pip and the requirements."""
    path = next(filter(_LOCAL_PATH.match, requirements), None)
    if path:
        detail = f"The requirement {path} is a path, whose content no hash covers. "
        raise PhaseError("image_unavailable", detail + "Install it in setup_command.")

    def build(folder: Path) -> None:
        call("make a virtual environment", sys.executable, "-I", "-m", "venv", folder)
        if requirements:
            pip = (folder / "bin" / "python", "-I", "-m", "pip", "install", "--quiet")
            call("install the task's requirements", *pip, "--", *requirements)

    # An environment's scripts contain its absolute path, so moving the cache must change the key.
    place = ascii([sys.base_prefix, str(cache_folder())])
    return cached("environments", digest_json([place, sys.version, requirements]), build)


def copy_environment(original: Path, own: Path) -> Path:
    """Copy an environment in full, so that a setup step can upgrade and remove packages."""
    call("copy the environment", "cp", "-RPp", original, own)
    for program in (own / "bin").iterdir():
        script = _moved_script(program, original, own)
        if script is not None:
            program.write_bytes(script)
    return own


def layer_environment(original: Path, own: Path) -> Path:
    """Create an empty environment that imports the original's packages, without copying them."""
    (own / "bin").mkdir(parents=True)
    (own / "pyvenv.cfg").write_bytes((original / "pyvenv.cfg").read_bytes())
    for name in ("share", "etc"):
        if (original / name).exists():
            (own / name).symlink_to(original / name)
    for packages in original.glob("lib/*/site-packages"):
        layer = own / packages.relative_to(original)
        layer.mkdir(parents=True)
        (layer / "~cached.pth").write_text(f"import site; site.addsitedir({str(packages)!a})\n")
    if (original / "lib64").is_symlink():
        (own / "lib64").symlink_to("lib")
    for program in (original / "bin").iterdir():
        own_program = own / "bin" / program.name
        script = _moved_script(program, original, own)
        if script is not None:
            own_program.write_bytes(script)
            own_program.chmod(program.stat().st_mode)
        else:
            own_program.symlink_to(program.readlink() if program.is_symlink() else program)
    return own


def _moved_script(program: Path, original: Path, own: Path) -> bytes | None:
    """Return a script from `bin` rewritten for the cell's environment. None for other files."""
    if program.is_symlink() or not program.is_file():
        return None
    with program.open("rb") as file:
        start = file.read(2)
        if start != b"#!" and program.name != "activate":
            return None
        script = (start + file.read()).replace(os.fsencode(original), os.fsencode(own))
    if " " in str(own) and script.startswith(b"#!" + os.fsencode(own)):  # `#!` ends at a space.
        launch = f"#!/bin/sh\n'''exec' {shlex.quote(f'{own}/bin/python')} \"$0\" \"$@\"\n' '''\n"
        return os.fsencode(launch) + script.partition(b"\n")[2]
    return script
