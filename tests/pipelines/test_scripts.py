"""The scripts in pipelines/, run as a user runs them, with FFmpeg as the judge of their files."""

import os
import shutil
from pathlib import Path

import numpy as np
from harness import ROOT, Skip, attempt, case, main, run
from luma import footage, read_luma
from media import ffmpeg, shape_of, streams

# Where there is a display or a sound card, the automatic sinks would take them.
os.environ["GST_PLUGIN_FEATURE_RANK"] = "fakevideosink:MAX,fakeaudiosink:MAX"


def script(name):
    return ROOT / "pipelines" / f"{name}.sh"


def run_demo(*arguments, path=""):
    if "BUILD_DIR" not in os.environ:
        raise Skip("demo.sh installs and builds, so only tests/run.sh tries it")
    run("env", f"PATH={path}{os.environ['PATH']}", script("demo"), *arguments)


@case
def demo_filters_a_video():
    run_demo(footage("realshort.mp4"), "out.mp4")
    assert shape_of("out.mp4") == (36, 240, 320) and streams("out.mp4", "audio")


@case
def demo_keeps_a_photographs_lamps_bright_and_its_sky_as_it_is():
    run_demo()
    if not Path("demo-in.jpg").exists():
        raise Skip("apt could not download the photograph")
    before, after = read_luma("demo-in.mp4")[0], read_luma("demo-out.mp4")[0]
    sky = np.s_[60:180, 300:1000]
    assert abs(after[sky].mean() - before[sky].mean()) < 1

    # One lamp stands alone. A hexagon covers 2.6 times the square of its radius, and a disc 3.14.
    lamp = after[640:760, 105:225] > 130
    width, height = lamp.any(0).sum(), lamp.any(1).sum()
    assert 80 < width < 95 and 0.83 < height / width < 0.95, (width, height)
    assert 2.45 < lamp.sum() / (width / 2) ** 2 < 2.95, lamp.sum()


@case
def demo_draws_lights_that_spread_if_it_cannot_download():
    Path("apt-get").symlink_to(shutil.which("false"))
    run_demo(path=f"{Path.cwd()}:")
    before, after = read_luma("demo-in.mp4"), read_luma("demo-out.mp4")
    assert len(before) == len(after) == 90
    assert (after > 50).sum() > 10 * (before > 50).sum() > 0


@case
def camera_plays_a_file():
    ffmpeg(*"-f lavfi -i testsrc=size=96x64:duration=0.4 -f lavfi -i sine=d=0.4 in.mp4".split())
    assert " frames on the " in run(script("camera"), "in.mp4", "radius=3")
    assert " frames on the " in run(script("camera"), "in.mp4", "shape=gaussian")
    assert "Cannot read" in attempt(script("camera"), "missing").stderr


main()
