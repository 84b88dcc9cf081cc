"""Runs test functions, each in an empty folder, and reports them in TAP."""

import os
import shutil
import subprocess
import sys
import tempfile
import traceback
from functools import cache, partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TOOLS = "ffmpeg", "ffprobe", "gst-launch-1.0", "mkvmerge", "vips"

_cases = {}


class Skip(Exception):
    """The case cannot run on this machine."""


def case(function, *arguments, name=None):
    """Registers function(*arguments). Also serves as a decorator."""
    name = name or " ".join([function.__name__, *map(str, arguments)])
    _cases[name.replace("#", "")] = partial(function, *arguments)
    return function


def run(*command, **options):
    """Returns what the command prints, and fails if it does."""
    result = attempt(*command, **options)
    assert result.returncode == 0, f"{command} failed:\n{result.stdout}{result.stderr}"
    return result.stdout


def require(tool):
    if not shutil.which(tool):
        raise Skip(f"{tool} is not installed")


def attempt(*command, **options):
    if command[0] in TOOLS:
        require(command[0])
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        timeout=300,
        **options,
    )


@cache
def has_cuda():
    probe = "gst-launch-1.0 videotestsrc num-buffers=1 ! cufftconvolve backend=cuda ! fakesink"
    return attempt(*probe.split()).returncode == 0


def table_rows(markdown):
    """The cells of each table row that starts with code."""
    rows = (line for line in markdown.splitlines() if line.startswith("| `"))
    return [row.strip("| ").split(" | ") for row in rows]


def sections(page):
    """Each second-level heading of a page under docs/, with its text."""
    parts = (ROOT / "docs" / page).read_text(encoding="utf-8").split("\n## ")[1:]
    return dict(part.split("\n", 1) for part in parts)


def main():
    """Runs the cases; ONLY in the environment picks those whose names contain it."""
    chosen = {name: test for name, test in _cases.items() if os.environ.get("ONLY", "") in name}
    failed = False
    print(f"1..{len(chosen)}")
    for number, (name, test) in enumerate(chosen.items(), 1):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            try:
                test()
                print(f"ok {number} {name}", flush=True)
            except Skip as reason:
                print(f"ok {number} {name} # SKIP {reason}", flush=True)
            except Exception:
                failed = True
                print(*(f"# {line}" for line in traceback.format_exc().splitlines()), sep="\n")
                print(f"not ok {number} {name}", flush=True)
    sys.exit(failed)
