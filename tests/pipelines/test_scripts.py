"""The scripts in pipelines/, run as a user runs them, with FFmpeg as the judge of their files."""

import os
import shutil
from pathlib import Path

import numpy as np
from harness import ROOT, Skip, attempt, case, main, run
from media import ffmpeg, shape_of, streams
from scipy import ndimage

# Where there is a display or a sound card, the automatic sinks would take them.
os.environ["GST_PLUGIN_FEATURE_RANK"] = "fakevideosink:MAX,fakeaudiosink:MAX"


def script(name):
    return ROOT / "pipelines" / f"{name}.sh"


def footage(name):
    if "GST_CUFFT_FOOTAGE" not in os.environ:
        raise Skip("GST_CUFFT_FOOTAGE does not name imageio's videos")
    return Path(os.environ["GST_CUFFT_FOOTAGE"], name)


def make_clip(path="in.mp4", size="96x64", n_sounds=0, options=""):
    inputs = f"-f lavfi -i testsrc=size={size}:rate=25:duration=0.4 -f lavfi -i sine=duration=0.4"
    ffmpeg(*f"{inputs} -map 0 {'-map 1 ' * n_sounds} {options}".split(), f"file:{path}")


def read_luma(path):
    data = ffmpeg("-i", path, *"-vf extractplanes=y -vsync 0 -f rawvideo -".split())
    return np.frombuffer(data, np.uint8).reshape(shape_of(path)).astype(float)


def write_luma(path, luma):
    """Three equal frames, without loss."""
    frame = np.stack([luma.round(), *[np.full_like(luma, 128)] * 2]).astype(np.uint8)
    source = f"-f rawvideo -pix_fmt yuv444p -s {luma.shape[1]}x{luma.shape[0]} -i - -qp 0"
    ffmpeg(*source.split(), path, data=frame.tobytes() * 3)


def filter_luma(name, luma, *settings):
    write_luma("in.mp4", luma)
    run(script(name), "in.mp4", "out.mp4", *settings)
    return read_luma("out.mp4")[0]


def first_cockatoo():
    ffmpeg("-i", footage("cockatoo.mp4"), *"-frames:v 1 -an -c copy first.mp4".split())
    return read_luma("first.mp4")[0]


def decibels_gained(spoilt, restored, truth):
    return 10 * np.log10(np.mean((spoilt - truth) ** 2) / np.mean((restored - truth) ** 2))


def loudness(path):
    sound = np.frombuffer(ffmpeg("-i", path, *"-vn -ac 1 -f f32le -".split()), np.float32)
    return np.sqrt(np.mean(sound**2))


def keeps_frames_and_sound(name):
    source = footage("realshort.mp4")
    report = run(script(name), source, "out.mp4")
    assert "Filtered 36 frames on the " in report and "100%" in report, report
    assert shape_of("out.mp4") == (36, 240, 640 if name == "spectrum" else 320)
    (before,), (after,) = streams(source, "audio"), streams("out.mp4", "audio")
    assert abs(float(after["duration"]) - float(before["duration"])) < 0.05
    assert 0.9 < loudness("out.mp4") / loudness(source) < 1.1


def keeps_an_odd_size_without_sound(name):
    make_clip(size="97x63")
    run(script(name), "in.mp4", "out.mp4")
    assert shape_of("out.mp4") == (10, 63, 194 if name == "spectrum" else 97)
    assert not streams("out.mp4", "audio")


for job in "bokeh", "bloom", "deblur", "destripe", "spectrum", "trails":
    case(keeps_frames_and_sound, job)
    case(keeps_an_odd_size_without_sound, job)


def keeps_every_sound_track(output):
    make_clip(n_sounds=2)
    run(script("bokeh"), "in.mp4", output)
    assert shape_of(output) == (10, 64, 96) and len(streams(output, "audio")) == 2


for output_name in "out.mp4", "out.MOV", "out.mkv":
    case(keeps_every_sound_track, output_name)


@case
def keeps_a_varying_frame_rate():
    make_clip(options="-vf setpts=N*N/25/TB -vsync vfr")
    run(script("bokeh"), "in.mp4", "out.mp4")
    assert shape_of("out.mp4") == (10, 64, 96)


def keeps_a_phone_video_upright(output):
    make_clip("flat.mp4")
    ffmpeg(*"-i flat.mp4 -c copy -metadata:s:v rotate=90 in.mp4".split())
    run(script("bokeh"), "in.mp4", output, "radius=0")
    before, after = (
        np.frombuffer(
            ffmpeg("-i", path, *"-frames:v 1 -pix_fmt gray -f rawvideo -".split()), np.uint8
        )
        for path in ("in.mp4", output)
    )
    assert np.mean(abs(before.astype(float) - after)) < 4


for output_name in "out.mp4", "out.mkv":
    case(keeps_a_phone_video_upright, output_name)


def takes_a_name_as_text(name):
    make_clip(f"{name}.mp4")
    Path(f"{name}.txt").write_text("0 1 0")
    run(script("deblur"), f"{name}.mp4", f"{name} out.mp4", f"kernel-location={name}.txt")
    assert shape_of(f"{name} out.mp4") == (10, 64, 96)
    assert len(os.listdir()) == 3


for file_name in "-v", 'it\'s "a" ! b=c', "\\ $(ls) `ls` * ; , %20", "été 視頻":
    case(takes_a_name_as_text, file_name, name=f"takes_a_name_as_text {file_name!a}")


def refuses(message, *arguments):
    make_clip()
    os.symlink("in.mp4", "link.mp4")
    Path("text.mp4").write_text("not a video")
    shutil.copy("in.mp4", "out.mp4")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = attempt(script("bokeh"), *arguments)
    assert result.returncode != 0 and message in result.stderr, result
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


case(refuses, "Usage:", "in.mp4")
case(refuses, "Cannot read 'missing.mp4'", "missing.mp4", "out.mp4")
case(refuses, "holds no video", "text.mp4", "out.mp4")
case(refuses, "is the input", "in.mp4", "./in.mp4")
case(refuses, "is the input", "in.mp4", "link.mp4")
case(refuses, "no such writable folder", "in.mp4", "missing/out.mp4")
case(refuses, "end its name in", "in.mp4", "out.txt")
case(refuses, "is not a setting", "in.mp4", "out.mp4", "!")
case(refuses, "raduis", "in.mp4", "out.mp4", "raduis=3")
case(refuses, "missing.png", "in.mp4", "out.mp4", "kernel-location=missing.png")


def one_light():
    luma = np.full((96, 96), 16.0)
    luma[45:52, 45:52] = 235
    return luma


@case
def bokeh_spreads_a_light_into_a_hexagon():
    luma = filter_luma("bokeh", one_light(), "radius=30")
    lit = luma > (luma[48, 48] + 16) / 2
    across, down = lit[48].sum(), lit[:, 48].sum()
    assert abs(across - 60) <= 3 and abs(down - 52) <= 3, (across, down)


@case
def bloom_adds_a_glow_and_keeps_the_light():
    luma = filter_luma("bloom", one_light(), "sigma=6")
    assert luma[48, 48] >= 233 and luma[48, 56] > 50 and luma[0, 0] <= 18


@case
def deblur_sharpens_real_footage():
    sharp = first_cockatoo()[200:560, 300:940]
    disc = np.clip(8.5 - np.hypot(*np.mgrid[-8:9, -8:9]), 0, 1)
    blurred = ndimage.convolve(sharp, disc / disc.sum())[40:-40, 40:-40]
    restored = filter_luma("deblur", blurred)
    gained = decibels_gained(blurred, restored, sharp[40:-40, 40:-40])
    assert gained > 3, gained


def striped_cockatoo():
    """The picture, and the same under 64 upright stripes."""
    picture = first_cockatoo()[::2, ::2] * 0.7 + 38
    return picture, picture + 30 * np.cos(2 * np.pi * np.arange(640) / 10)


@case
def destripe_lifts_real_footage():
    picture, striped = striped_cockatoo()
    gained = decibels_gained(striped, filter_luma("destripe", striped), picture)
    assert gained > 10, gained


@case
def spectrum_shows_two_dots_that_a_notch_removes():
    _, striped = striped_cockatoo()
    for settings, expected in ([], [-64, 64]), (["shape=notch"], []):
        view = filter_luma("spectrum", striped, *settings)[:, 640:]
        rows, columns = np.nonzero(view > 180)
        dots = [
            x - 320 for y, x in zip(rows, columns, strict=True) if np.hypot(x - 320, y - 180) > 20
        ]
        assert dots == expected, dots


@case
def match_outlines_the_template():
    luma = first_cockatoo()[200:440, 400:720]
    np.save("template.npy", luma[100:148, 120:184])
    changed = abs(filter_luma("match", luma, "template.npy", "threshold=0.99") - luma) > 30
    rows, columns = np.nonzero(changed)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (100, 147, 120, 183)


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
    make_clip(n_sounds=1)
    assert " frames on the " in run(script("camera"), "in.mp4", "radius=3")
    assert "Cannot read" in attempt(script("camera"), "missing").stderr


main()
