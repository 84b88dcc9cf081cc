"""The example applications print the right results. The argument is the built C one."""

import sys
from pathlib import Path

from harness import ROOT, attempt, case, main

EMBED = Path(sys.argv[1]).resolve()
KERNELS = (ROOT / "tests/pipelines/embed.txt").read_text()


def expect_output(command, expected):
    result = attempt(*command)
    assert (result.returncode, result.stdout, result.stderr) == (0, expected, ""), result


@case
def in_c():
    expect_output([EMBED], KERNELS)


@case
def in_python():
    rest = (
        "radii of the dot: 20 16 12 8 4\n"
        "strongest wave: 12 cycles across, 5 down\n"
        "contrast: 0.500 before, 0.000 after\n"
    )
    expect_output([sys.executable, ROOT / "pipelines/embed.py"], KERNELS + rest)


main()
