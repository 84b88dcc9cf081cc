"""Checks that includes point down the layers, with no circle among the folders of one layer. Also
that nothing below the jobs names one, and that no job asks which back end it is on.

Usage: layers.py      in the project's root
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# From the top. A deeper folder counts as the one here that holds it.
LAYERS = [
    ["elements"],  # with a folder for each of the larger elements
    ["elements/base", "elements/memory", "elements/kernel", "elements/common"],
    ["lib/jobs"],  # with a folder for each job
    ["lib/graph"],
    ["lib/plan"],
    ["lib/cpu", "lib/cuda"],
    ["lib/device"],
    ["lib/files"],
    ["lib/kernel"],
    ["lib/pixel"],
    ["lib"],
]
DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer}
SHARED_BY_JOBS = {"lib/jobs/motion", "lib/jobs/patches"}

# Who may include a back end's headers: the code that opens it, and a job's own code for it.
OPENERS = {"lib/cpu": "gcf_cpu_backend_new", "lib/cuda": "gcf_cuda_backend_new"}
ADAPTERS = ("/define.h", "/tile-spectra.h")
OWN_CODE = {"lib/cpu": ("-cpu.c", *ADAPTERS), "lib/cuda": (".cu", *ADAPTERS)}

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)', re.MULTILINE)
JOBS = "|".join(path.name for path in Path("lib/jobs").glob("*/") if path.is_dir())
JOB_NAME = re.compile(rf"\b(gcf_|Gcf|GCF_)(?i:{JOBS})(?![a-z])")
ASKING = re.compile(r"\b(g_getenv|GCF_BACKEND_\w+|funcs->(kind|bus))")


def layer_of(path: Path) -> str:
    """The folder in LAYERS that holds it."""
    return next((str(folder) for folder in path.parents if str(folder) in DEPTH), "")


def is_private(header: Path, source: Path) -> bool:
    """Whether it is in the folder of another job or element."""
    folder = header.parent

    return (
        str(folder.parent) == layer_of(header) == layer_of(source) in ("elements", "lib/jobs")
        and folder != source.parent
        and str(folder) not in SHARED_BY_JOBS
    )


def may_know_back_end(source: Path, text: str, header: Path) -> bool:
    back_end = layer_of(header)

    return str(source).endswith(OWN_CODE[back_end]) or (
        header.name == "backend.h" and OPENERS[back_end] in text
    )


def includes(source: Path, text: str) -> Iterator[Path]:
    """The project's own files among them."""
    for name in INCLUDE.findall(text):
        for path in source.parent / name, Path(name):
            if path.is_file():
                yield path.resolve().relative_to(Path.cwd())
                break


def faults() -> Iterator[str]:
    sideways: dict[str, dict[str, str]] = defaultdict(dict)

    for source in sorted([*Path("elements").rglob("*"), *Path("lib").rglob("*")]):
        if source.suffix not in (".c", ".h", ".cu", ".cuh"):
            continue
        here, text = layer_of(source), source.read_text(encoding="utf-8")
        if here == "lib" and source.parent != Path(here):
            yield f"{source} is in no layer"
        if here not in ("elements", "lib/jobs") and (name := JOB_NAME.search(text)):
            yield f"{source} names a job, in {name[0]}"
        if here == "lib/jobs" and (question := ASKING.search(text)):
            yield f"{source} uses {question[0]}, where it should offer the planner a choice"
        for header in includes(source, text):
            there, include = layer_of(header), f"{source} includes {header}"
            if is_private(header, source):
                yield f"{include}, which is another's"
            elif there == here:
                continue
            elif DEPTH.get(there, -1) < DEPTH[here]:
                yield f"{include}, which is not below it"
            elif there in OPENERS and not may_know_back_end(source, text, header):
                yield f"{include}, though it is not code for that back end"
            elif DEPTH[there] == DEPTH[here]:
                sideways[here][there] = include

    try:
        TopologicalSorter(sideways).prepare()
    except CycleError as error:
        circle = error.args[1]
        steps = (sideways[here][there] for there, here in zip(circle, circle[1:], strict=False))
        yield "A circle: " + "; ".join(steps)


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
