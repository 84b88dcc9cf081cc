#!/usr/bin/python3
"""Draws docs/images/gpu-speed.png from the table of kernel sizes in docs/performance-gpu.md."""

from itertools import dropwhile, takewhile
from pathlib import Path

import matplotlib

matplotlib.use("Agg")
from matplotlib import pyplot

DOCS = Path(__file__).resolve().parents[2] / "docs"
CURVES = ("gst-cufft", "textbook", "NPP", "CV-CUDA", "VkFFT")


def read_sizes_table(page: Path) -> list[dict[str, str]]:
    lines = dropwhile(
        lambda line: not line.startswith("| K |"), page.read_text("utf-8").splitlines()
    )
    table = takewhile(lambda line: line.startswith("|"), lines)
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in table)
    return [dict(zip(header, row, strict=True)) for row in rows]


def main() -> None:
    rows = read_sizes_table(DOCS / "performance-gpu.md")
    figure, axes = pyplot.subplots(figsize=(7, 4), layout="constrained")
    for name in CURVES:
        timed = [row for row in rows if row[name] != "-"]
        sizes, times = [int(row["K"]) for row in timed], [float(row[name]) for row in timed]
        axes.loglog(sizes, times, marker="o", label=name, linewidth=3 if name == CURVES[0] else 1)
    axes.set_xticks([int(row["K"]) for row in rows], [row["K"] for row in rows])
    axes.set_yticks([10, 30, 100, 300, 1000], ["10", "30", "100", "300", "1000"])
    axes.minorticks_off()
    axes.set(xlabel="kernel width and height, taps", ylabel="microseconds")
    axes.set_title("One 3840×2160 8-bit plane on an H100")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(DOCS / "images" / "gpu-speed.png", dpi=100)


if __name__ == "__main__":
    main()
