"""What each effect of gst-cufft does to a picture, with FFmpeg as the judge of its files."""

import numpy as np
from harness import case, main
from luma import footage, read_luma
from media import command, ffmpeg
from scipy import ndimage


def write_luma(path, luma):
    """Three equal frames, without loss."""
    frame = np.stack([luma.round(), *[np.full_like(luma, 128)] * 2]).astype(np.uint8)
    source = f"-f rawvideo -pix_fmt yuv444p -s {luma.shape[1]}x{luma.shape[0]} -i - -qp 0"
    ffmpeg(*source.split(), path, data=frame.tobytes() * 3)


def filter_luma(name, luma, *settings):
    write_luma("in.mp4", luma)
    command(name, "in.mp4", "out.mp4", *settings)
    return read_luma("out.mp4")[0]


def first_cockatoo():
    ffmpeg("-i", footage("cockatoo.mp4"), *"-frames:v 1 -an -c copy first.mp4".split())
    return read_luma("first.mp4")[0]


def decibels_gained(spoilt, restored, truth):
    return 10 * np.log10(np.mean((spoilt - truth) ** 2) / np.mean((restored - truth) ** 2))


def one_light():
    luma = np.full((96, 96), 16.0)
    luma[45:52, 45:52] = 235
    return luma


@case
def bokeh_spreads_a_light_into_a_hexagon():
    luma = filter_luma("bokeh", one_light(), "radius=30", "highlight-boost=0")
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
    restored = filter_luma("deblur", blurred, "radius=8")
    gained = decibels_gained(blurred, restored, sharp[40:-40, 40:-40])
    assert gained > 3, gained


def striped_cockatoo():
    """The picture, and the same under 64 upright stripes."""
    picture = first_cockatoo()[::2, ::2] * 0.7 + 38
    return picture, picture + 30 * np.cos(2 * np.pi * np.arange(640) / 10)


@case
def destripe_lifts_real_footage():
    picture, striped = striped_cockatoo()
    gained = decibels_gained(striped, filter_luma("destripe", striped, "frequency=0.1"), picture)
    assert gained > 10, gained


@case
def spectrum_shows_two_dots_that_a_notch_removes():
    _, striped = striped_cockatoo()
    for settings, expected in ([], [-64, 64]), (["shape=notch", "frequency=0.1"], []):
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


main()
