"""gst-cufft takes frames from NVIDIA's decoder on the GPU, with the same result as on the CPU."""

import os
import re
from pathlib import Path

import numpy as np
from harness import Skip, attempt, case, has_cuda, main, run
from luma import footage
from media import ffmpeg, pixels, program
from numpy.lib.stride_tricks import sliding_window_view

N_FRAMES = 6


def h264():
    if not has_cuda():
        raise Skip("no CUDA device answers")
    return footage("realshort.mp4")


def filtered(effect, source, *settings, pixel_format="yuv420p"):
    """The samples of the lossless output, and the program's log."""
    options = {"env": os.environ | {"GST_DEBUG": "cufftcommand:LOG", "GST_DEBUG_NO_COLOR": "1"}}
    line = effect, source, "out.mkv", *settings, "--lossless", "--duration=0.19"
    result = attempt(program(), *line, **options)
    assert result.returncode == 0 and "CRITICAL" not in result.stderr, result
    return pixels("out.mkv", pixel_format), result.stderr


def expect_one_copy(log, maps=0):
    assert re.search(r"Decoding \w+ to cuda", log) and "backend=(string)cuda" in log, log
    assert log.count("Copying a frame within the GPU") == N_FRAMES, log
    assert "Moving a frame" not in log and f"uploads=(guint64){maps}," in log, log


@case
def convolves_h264_as_numpy_does():
    after, log = filtered("convolve", h264(), "shape=box", "radius=9", "border-mode=replicate")
    expect_one_copy(log)
    before, after = (
        part.reshape(-1, 360, 320)[:N_FRAMES, :240] for part in (pixels(h264(), "yuv420p"), after)
    )
    padded = np.pad(before, ((0, 0), (9, 9), (9, 9)), "edge")
    expected = sliding_window_view(padded, (19, 19), (1, 2)).mean(axis=(3, 4))
    assert abs(after - expected).max() < 1 and abs(after - before).mean() > 3


def gives_the_cpu_s_result(effect, *settings):
    Path("map.txt").write_text("0 0.5 1")
    Path("boxes.csv").write_text("frame,x,y,width,height\n10,40,60,80,30\n12,50,60,80,30\n")
    on_gpu, log = filtered(effect, h264(), *settings)
    expect_one_copy(log, maps=settings.count("map.txt"))
    on_cpu, log = filtered(effect, h264(), *settings, "backend=cpu", "--software")
    assert "to cuda" not in log and np.percentile(abs(on_gpu - on_cpu), 99.9) <= 1


case(gives_the_cpu_s_result, "bokeh", "--start=0.49")
case(gives_the_cpu_s_result, "deblur", "radius=2")
case(gives_the_cpu_s_result, "denoise")
case(gives_the_cpu_s_result, "defocus", "map.txt")
case(gives_the_cpu_s_result, "redact", "40 60 80 30")
case(gives_the_cpu_s_result, "redact", "boxes.csv", "--start=0.49")
case(gives_the_cpu_s_result, "spectrum")
case(gives_the_cpu_s_result, "trails")


@case
def keeps_a_chain_s_frames_on_the_gpu():
    Path("map.txt").write_text("0 0.5 1")
    chain = "+ redact 40,60,80,30 + defocus map.txt + trails + deblur radius=1 + sharpen".split()
    on_gpu, log = filtered("blur", h264(), *chain)
    counts = re.findall(r"uploads=\(guint64\)(\d+), downloads=\(guint64\)(\d+)", log)
    assert len(counts) == 6 and all(int(up) <= 1 for up, _ in counts), log
    assert [int(down) for _, down in counts] == [0] * 5 + [N_FRAMES], log
    on_cpu = " ".join(chain).replace("+", "backend=cpu +").split()
    on_cpu, _ = filtered("blur", h264(), *on_cpu, "backend=cpu", "--software")
    assert abs(on_gpu - on_cpu).mean() < 0.5


@case
def brings_frames_down_for_the_cpu():
    result, log = filtered("convolve", h264(), "backend=cpu")
    assert log.count("Moving a frame") == N_FRAMES, log
    assert np.array_equal(result, pixels(h264(), "yuv420p")[: len(result)])


@case
def takes_ten_bits():
    source = h264()
    if "libx265" not in run("ffmpeg", "-encoders"):
        raise Skip("FFmpeg lacks x265")
    ffmpeg("-i", source, *"-an -pix_fmt yuv420p10le -c:v libx265 in.mp4".split())
    on_gpu, log = filtered("blur", "in.mp4", pixel_format="yuv420p10le")
    expect_one_copy(log)
    on_cpu, _ = filtered("blur", "in.mp4", "backend=cpu", "--software", pixel_format="yuv420p10le")
    assert abs(on_gpu - on_cpu).max() <= 2


main()
