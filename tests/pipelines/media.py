"""Runs gst-cufft, with FFmpeg to make its inputs and to judge its outputs."""

import json
import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
from harness import Skip, attempt, require, run

VIDEO = "-f lavfi -i testsrc2=size=96x64:rate=25:duration=1"
SOUND = "-f lavfi -i anoisesrc=duration=1:seed=1:amplitude=0.3:color=pink"
PQ = "-pix_fmt yuv420p10le -vf setparams=color_primaries=bt2020:color_trc=smpte2084"
PQ += ":colorspace=bt2020nc"
HLG = PQ.replace("smpte2084", "arib-std-b67")
IDENTITY = "shape=identity"


def program():
    built = Path(os.environ.get("GST_PLUGIN_PATH", ""), "../pipelines/command/gst-cufft")
    if not built.exists():
        raise Skip("gst-cufft is not built")
    return built.resolve()


def command(*arguments, warnings=(), **options):
    """Runs gst-cufft, which must succeed with those warnings and no others. Returns its report."""
    result = attempt(program(), *arguments, **options)
    assert result.returncode == 0, result
    lines = result.stderr.splitlines()
    assert len(lines) == len(warnings), result.stderr
    assert all(any(text in line for line in lines) for text in warnings), result.stderr
    return result.stdout


def copy(source, output, *arguments, **options):
    command("blur", source, output, IDENTITY, *arguments, **options)


@cache
def ffmpeg_version():
    """Of the libraries in gst-cufft, which the referee must share."""
    version = re.search(r"FFmpeg (\S+),", command("--version"))[1]
    assert version in run("ffmpeg", "-version")
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def lasting(seconds, line=f"{VIDEO} {SOUND}"):
    return line.replace("duration=1", f"duration={seconds}")


def folder_contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refusal(*arguments, **options):
    """Runs gst-cufft, which must fail and leave the folder as it was. Returns its message."""
    before = folder_contents()
    result = attempt(program(), *arguments, **options)
    assert result.returncode in (1, 2), result
    assert folder_contents() == before
    assert result.stderr.startswith("gst-cufft: ") and "CRITICAL" not in result.stderr, result
    return result.stderr


def ffmpeg(*arguments, data=b""):
    require("ffmpeg")
    line = ["ffmpeg", "-v", "error", "-y", *arguments]
    return subprocess.run(line, input=data, stdout=subprocess.PIPE, check=True).stdout


def make(path, options=VIDEO, data=b""):
    ffmpeg(*options.split(), "made" + Path(path).suffix, data=data)
    shutil.move("made" + Path(path).suffix, path)


def join(path, *parts):
    """Puts files that are made with these options end to end."""
    with open(path, "wb") as whole:
        for options in parts:
            make(f"part-{path}", options)
            whole.write(Path(f"part-{path}").read_bytes())


def probe(path, *options):
    return json.loads(run("ffprobe", "-v", "error", "-of", "json", *options, f"file:{path}"))


def streams(path, kind):
    found = probe(path, "-count_frames", "-show_streams")["streams"]
    return [stream for stream in found if stream["codec_type"] == kind]


def described(path, *fields):
    video = streams(path, "video")[0]
    return [video.get(field) for field in fields]


def shape_of(path):
    (video,) = streams(path, "video")
    return int(video["nb_read_frames"]), video["height"], video["width"]


def frame_times(path):
    frames = probe(
        path, *"-select_streams v:0 -show_entries frame=best_effort_timestamp_time".split()
    )
    return np.array([float(frame["best_effort_timestamp_time"]) for frame in frames["frames"]])


def pixels(path, pixel_format="rgb24", options=""):
    """All frames' samples as they are shown, in one row."""
    line = f"-map 0:v:0 {options} -fps_mode passthrough -pix_fmt {pixel_format} -f rawvideo -"
    deep = pixel_format.endswith("le")
    return np.frombuffer(ffmpeg("-i", path, *line.split()), "<u2" if deep else "u1").astype(int)


def difference(one, other, pixel_format="rgb24"):
    return abs(pixels(one, pixel_format) - pixels(other, pixel_format)).mean()


def sound(path, track=0, options=""):
    """One channel at 48 kHz, in its place on the file's own clock."""
    line = f"-map 0:a:{track} -af aresample=48000:first_pts=0:min_comp=0.0001:min_hard_comp=0.002"
    line += f" {options} -ac 1 -f f32le -"
    return np.frombuffer(ffmpeg("-copyts", "-i", path, *line.split()), np.float32)


def lag(before, after):
    """The seconds by which the second sound is later."""
    size = 2 * max(len(before), len(after))
    likeness = np.fft.irfft(np.fft.rfft(after, size) * np.fft.rfft(before, size).conj())
    return ((likeness.argmax() + size // 2) % size - size // 2) / 48000


def packets(path, stream):
    """A checksum of each packet of a stream such as a:0."""
    options = f"-select_streams {stream} -show_data_hash md5 -show_entries packet=data_hash"
    return [packet["data_hash"] for packet in probe(path, *options.split())["packets"]]
