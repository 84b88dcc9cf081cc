"""Checks that includes point down the layers, with no circle among the folders of one layer, and
that only the code that opens a back end names one.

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
    ["elements"],
    ["elements/base", "elements/memory", "elements/kernel", "elements/common"],
    ["lib/jobs"],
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
OPENERS = {"lib/cpu": "gcf_cpu_backend_new", "lib/cuda": "gcf_cuda_backend_new"}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)', re.MULTILINE)


def folder_of(path: Path) -> str:
    return "/".join(path.parent.parts[:2])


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
        here, text = folder_of(source), source.read_text(encoding="utf-8")
        if here not in DEPTH:
            yield f"{source} is in no layer"
            continue
        for header in includes(source, text):
            there, include = folder_of(header), f"{source} includes {header}"
            if there == here:
                continue
            if DEPTH.get(there, -1) < DEPTH[here]:
                yield f"{include}, which is not below it"
            elif there in OPENERS and (header.name != "backend.h" or OPENERS[there] not in text):
                yield f"{include}, though not to open that back end"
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
