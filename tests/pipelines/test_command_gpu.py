"""gst-cufft takes frames from NVIDIA's decoder on the GPU, with the same result as on the CPU.

GStreamer alone makes and reads the files here, since a GPU's host may have no FFmpeg.
"""

import os
from pathlib import Path

import numpy as np
from harness import Skip, attempt, case, main, run
from media import program
from scipy import ndimage


def launch(line):
    run("gst-launch-1.0", "-q", *line.split())


def need(decoder):
    if attempt("gst-inspect-1.0", "--exists", decoder).returncode != 0:
        raise Skip(f"there is no {decoder}")


def footage():
    if "GST_CUFFT_FOOTAGE" not in os.environ:
        raise Skip("GST_CUFFT_FOOTAGE does not name imageio's videos")
    need("nvh264dec")
    return Path(os.environ["GST_CUFFT_FOOTAGE"], "realshort.mp4")


def make_vp9(pixel_format, colorimetry):
    need("nvvp9dec")
    caps = f"video/x-raw,format={pixel_format},colorimetry={colorimetry},width=328,height=182"
    source = f"videotestsrc num-buffers=5 horizontal-speed=3 ! {caps}"
    launch(f"{source} ! vp9enc lag-in-frames=0 deadline=1 ! webmmux ! filesink location=in.webm")
    return "in.webm"


def filtered(effect, source, *settings, pixel_format="I420"):
    """The samples of the lossless output, and the program's log."""
    options = {"env": os.environ | {"GST_DEBUG": "cufftcommand:INFO", "GST_DEBUG_NO_COLOR": "1"}}
    line = effect, source, "out.mkv", *settings, "--lossless", "--duration=0.2"
    result = attempt(program(), *line, **options)
    assert result.returncode == 0 and "CRITICAL" not in result.stderr, result
    decode = "filesrc location=out.mkv ! matroskademux name=d d.video_0"
    decode += " ! decodebin force-sw-decoders=true"
    launch(f"{decode} ! video/x-raw,format={pixel_format} ! filesink location=out.raw")
    samples = np.fromfile("out.raw", "u1" if pixel_format == "I420" else "<u2")
    return samples.astype(int), result.stderr


def expect_no_upload(log, decoder, maps=0):
    if "backend=(string)cpu" in log:
        raise Skip("this build does not use the GPU")
    assert f"Decoding with <{decoder}>" in log and "stay in CUDA memory" in log, log
    assert f"uploads=(guint64){maps}," in log, log


@case
def convolves_h264_as_scipy_does():
    before, _ = filtered("convolve", footage(), "backend=cpu")
    after, log = filtered("convolve", footage(), "shape=box", "radius=9", "border-mode=replicate")
    expect_no_upload(log, "nvh264dec")
    before, after = (part.reshape(-1, 360, 320)[:, :240] for part in (before, after))
    expected = ndimage.uniform_filter(before.astype(float), (1, 19, 19), mode="nearest")
    assert abs(after - expected).max() < 1 and abs(after - before).mean() > 3


def gives_the_cpu_s_result(effect, *settings):
    Path("map.txt").write_text("0 0.5 1")
    on_gpu, log = filtered(effect, footage(), *settings)
    expect_no_upload(log, "nvh264dec", maps=settings.count("map.txt"))
    on_cpu, _ = filtered(effect, footage(), *settings, "backend=cpu")
    assert np.percentile(abs(on_gpu - on_cpu), 99.9) <= 1


case(gives_the_cpu_s_result, "bokeh", "--start=0.5")
case(gives_the_cpu_s_result, "deblur")
case(gives_the_cpu_s_result, "defocus", "map.txt")
case(gives_the_cpu_s_result, "redact", "40 60 80 30")
case(gives_the_cpu_s_result, "spectrum")
case(gives_the_cpu_s_result, "trails")


@case
def warns_of_a_range_that_only_software_can_tell():
    _, log = filtered("blur", footage())
    has_software = attempt("gst-inspect-1.0", "--exists", "avdec_h264").returncode == 0
    assert has_software or "taken to be limited" in log, log


def gives_the_software_decoder_s_result(pixel_format, colorimetry):
    source = make_vp9(pixel_format, colorimetry)
    on_gpu, log = filtered("bloom", source, pixel_format=pixel_format)
    expect_no_upload(log, "nvvp9dec")
    on_cpu, log = filtered("bloom", source, "backend=cpu", "--software", pixel_format=pixel_format)
    assert "nvvp9dec" not in log and abs(on_gpu - on_cpu).max() <= 2


case(gives_the_software_decoder_s_result, "I420", "bt709")
case(gives_the_software_decoder_s_result, "I420_10LE", "bt2100-pq")

main()
