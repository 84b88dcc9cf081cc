"""gst-cufft says what is wrong, ends, and leaves an earlier output as it was."""

import os
import pty
import re
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
from harness import Skip, attempt, case, main, run
from media import (
    SOUND,
    VIDEO,
    command,
    folder_contents,
    frame_times,
    lasting,
    make,
    program,
    refusal,
    shape_of,
)

LONG = f"{lasting(8)} -g 25"


def make_files(source="in.mp4", options=VIDEO):
    """An input, and an earlier output."""
    Path("dot.pgm").write_text("P2 1 1 255 0\n")
    command("convolve", "dot.pgm", "out.mp4")
    make(source, options)


@case
def refuses_mistakes():
    make_files()
    os.mkfifo("pipe.mp4")
    Path("empty.mp4").touch()
    Path("words.txt").write_text("Some words.\n" * 100)
    make("sound.m4a", SOUND)
    mistakes = {
        "blur in.mp4": "Usage:",
        "smudge in.mp4 out.mp4": "not an effect",
        "blur in.mp4 out.mp4 --fast": "--fast",
        "bokeh in.mp4 out.mp4 --radius 10": "no dashes",
        "redact in.mp4 out.mp4 4 6 20 30": "quotes",
        "bokeh in.mp4 out.mp4 radius=-5": "radius is a number from 0",
        "bokeh in.mp4 out.mp4 radius=nan": "radius=nan",
        "bokeh in.mp4 out.mp4 radius=1,5": "radius=1,5",
        "bokeh in.mp4 out.mp4 radius=": "radius=",
        "bokeh in.mp4 out.mp4 blades=2.5": "whole number",
        "bokeh in.mp4 out.mp4 n-threads=-1": "n-threads=-1",
        "bokeh in.mp4 out.mp4 shape=circle": "box, gaussian, disc",
        "bokeh in.mp4 out.mp4 linear-light=maybe": "true or false",
        "bokeh in.mp4 out.mp4 stats=1": "no setting 'stats'",
        "bokeh in.mp4 out.mp4 kernel-taps=one": "one",
        "match in.mp4 out.mp4": "needs TEMPLATE",
        "match in.mp4 out.mp4 missing.png": "missing.png",
        "blur in.mp4 out.mp4 radius=40": "size as sigma",
        "deblur in.mp4 out.mp4": "radius, sigma or kernel-location",
        "destripe in.mp4 out.mp4 angle=30": "frequency",
        "redact in.mp4 out.png 10": "four numbers",
        "redact in.mp4 out.mp4 1,1,9,9;500,500,9,9": "outside",
        "redact in.mp4 out.mp4 1,1,9,9 regions=20,20,9,9": "twice",
        "redact in.mp4 out.mp4 1,1,0,0": "nothing",
        "redact in.mp4 out.mp4 1,1,9,9 --keep=all": "tags, subtitles, chapters",
        "blur in.mp4 out.webm --codec=h264": "vp9",
        "blur in.mp4 out.mov --codec=prores --lossless": "h264, h265, uncompressed",
        "blur in.mp4 out.mov --codec=dnxhr": "256x120",
        "blur in.mp4 out.avi": ".mkv",
        "blur . out.mp4": "is a folder",
        "blur in.mp4 nowhere/out.mp4": "no such writable folder",
        "blur words.txt out.mp4": "holds no video",
        "blur in.mp4 out.mp4 --quality=9": "low, medium",
        "blur in.mp4 out.jpg --lossless": "JPEG",
        "blur in.mp4 out.mp4 --start=-1": "not a time",
        "blur in.mp4 out.mp4 --start=5": "no frame",
        "blur in.mp4 out.mp4 --duration=0": "more than 0",
        "blur in.mp4 out.mp4 --rate=1/0": "not a rate",
        "blur in.mp4 pipe.mp4": "not a plain file",
        "blur pipe.mp4 out.mp4": "Cannot read",
        "blur empty.mp4 out.mp4": "empty",
        "blur sound.m4a out.mp4": "holds no video",
        "blur %d.png out.mp4": "no file has such a name",
    }
    for line, expected in mistakes.items():
        message = refusal(*line.split())
        assert expected in message, (line, message)


def takes_any_bytes_in_a_name(locale):
    name = os.fsdecode(b"\xff\xfe 'a' ! \"b\" %s%20\n\\")
    make(f"{name}.mp4")
    Path(name).write_text("0 1 0")
    arguments = f"{name}.mp4", f"{name}.mkv", f"kernel-location={name}"
    command("blur", *arguments, env=os.environ | {"LC_ALL": locale})
    assert shape_of(f"{name}.mkv") == (25, 64, 96) and len(os.listdir()) == 3


case(takes_any_bytes_in_a_name, "C")
case(takes_any_bytes_in_a_name, "C.UTF-8")


def takes_a_name_as_text(name):
    make("in.png", f"{VIDEO} -frames:v 1")
    names = [f"{name}.{kind}" for kind in ("png", "tif", "mkv", "jpg", "exr", "webp")]
    os.rename("in.png", names[0])
    for source, output in zip(names, names[1:], strict=False):
        result = attempt(program(), "blur", "--", source, output)
        assert result.returncode == 0, result
    assert sorted(os.listdir()) == sorted(names)


for name in "-a[Q=1]", "concat:a|b", "pipe:1", "data:a,b;'c'%s", "50%discount", "%d0%b0":
    case(takes_a_name_as_text, name)


def says_why_a_name_is_no_sequence(source):
    make(source, f"{VIDEO} -frames:v 2")
    assert "%01d" in refusal("blur", source, "frame%dL.png")
    command("blur", source, "frame%01dL.png")
    assert "%01d" in refusal("blur", "frame%dL.png", "out.mp4")
    command("blur", "frame2L.png", "frame%dL.png", warnings=["%01d"])
    assert sorted(os.listdir()) == ["frame%dL.png", "frame1L.png", "frame2L.png", source]


case(says_why_a_name_is_no_sequence, "in.mp4")
case(says_why_a_name_is_no_sequence, "in.apng")


def replaces_only_its_own(output):
    make("in.mp4", f"{VIDEO} -frames:v 1")
    make(output, "-i in.mp4")
    assert "--overwrite" in refusal("blur", "in.mp4", output)
    command("blur", "in.mp4", output, "--overwrite")
    first = Path(output).read_bytes()
    command("sharpen", "in.mp4", output)
    assert Path(output).read_bytes() != first
    Path(output).write_bytes(b"")
    command("blur", "in.mp4", output)


for kind in "mp4 mov mkv webm png apng jpg tif webp".split():
    case(replaces_only_its_own, f"out.{kind}")


@case
def replaces_no_input_and_nothing_that_is_read_only():
    make("in.png", f"{VIDEO} -frames:v 1")
    command("blur", "in.png", "own.png")
    os.link("own.png", "same.png")
    for line in "defocus in.png own.png own.png", "blur in.png own.png kernel-location=same.png":
        assert "is the input" in refusal(*line.split(), "--overwrite")
    os.chmod("own.png", 0o444)
    assert "read-only" in refusal("blur", "in.png", "own.png", "--overwrite")


@case
def writes_through_a_link():
    make("in.png", f"{VIDEO} -frames:v 1")
    os.mkdir("elsewhere")
    os.symlink("elsewhere/real.png", "out.png")
    for effect in "blur", "sharpen":
        command(effect, "in.png", "out.png")
        assert Path("out.png").is_symlink() and os.listdir("elsewhere") == ["real.png"]


def spoil(path, start, end, filler=None):
    """Overwrites a part, given in fractions of the file, or else cuts it out."""
    data = bytearray(Path(path).read_bytes())
    part = slice(int(start * len(data)), int(end * len(data)))
    data[part] = filler(part.stop - part.start) if filler else b""
    Path(path).write_bytes(data)


def says_how_much_is_left(source, options):
    make_files(source, f"{LONG} {options}")
    spoil(source, 0.5, 1)
    message = refusal("blur", source, "out.mp4")
    readable = float(re.search(r"cut short: only ([\d.]+) s", message)[1])
    assert 3 < readable < 5, message
    command("blur", source, "out.mp4", "--salvage", warnings=["cut short"])
    assert abs(shape_of("out.mp4")[0] / 25 - readable) < 0.3
    command("blur", source, "out.mp4", "--duration=1")


case(says_how_much_is_left, "in.mp4", "-movflags faststart")
case(says_how_much_is_left, "in.mp4", "-movflags frag_keyframe+empty_moov")
case(says_how_much_is_left, "in.mkv", "-c:a aac")
case(says_how_much_is_left, "in.avi", "-c:v libx264")


@case
def notices_a_gif_that_is_cut_short():
    make_files("in.gif", lasting(8, VIDEO))
    spoil("in.gif", 0.5, 1)
    assert "cut short" in refusal("blur", "in.gif", "out.mp4")
    command("blur", "in.gif", "out.mp4", "--salvage", warnings=["cut short"])
    assert 75 < shape_of("out.mp4")[0] < 125


@case
def refuses_a_recording_with_no_index():
    make_files()
    spoil("in.mp4", 0.5, 1)
    assert "cut short" in refusal("blur", "in.mp4", "out.mp4")


def notices_damage(source, options, start, end, filler):
    make_files(source, f"{LONG} {options}")
    spoil(source, start, end, {"zeros": bytes, "noise": np.random.default_rng(1).bytes}.get(filler))
    assert re.search("damaged after|cut short", refusal("blur", source, "out.mp4"))


case(notices_damage, "in.mp4", "", 0.5, 0.52, "noise")
case(notices_damage, "in.mp4", "-movflags faststart", 0.5, 1, "zeros")
case(notices_damage, "in.mkv", "-c:a aac", 0.5, 1, "zeros")
case(notices_damage, "in.mkv", "-c:a aac", 0.4, 0.6, "zeros")
case(notices_damage, "in.ts", "-c:v libx264", 0.4, 0.6, "zeros")
case(notices_damage, "in.mp4", "-c:v libx265 -x265-params log-level=none -an", 0.5, 0.52, "noise")
case(notices_damage, "in.flv", "-c:v libx264 -c:a aac", 0.5, 1, "nothing")


@case
def notices_sound_that_its_encoder_drops():
    samples = np.full(48000, np.nan, np.float32).tobytes()
    make("in.mkv", f"{VIDEO} -f f32le -ar 48000 -i - -c:a copy", data=samples)
    assert "cannot be converted" in refusal("blur", "in.mkv", "out.mp4")


@case
def takes_a_broadcast_that_starts_anywhere():
    make("in.ts", f"{LONG} -c:v libx264")
    Path("in.ts").write_bytes(Path("in.ts").read_bytes()[188 * 100 :])
    command("blur", "in.ts", "out.mp4")
    assert len(frame_times("out.mp4")) == len(frame_times("in.ts")) < 200


@case
def refuses_an_encrypted_video():
    key = "00" * 16
    make(
        "in.mp4",
        f"{VIDEO} -encryption_scheme cenc-aes-ctr -encryption_key {key} -encryption_kid {key}",
    )
    assert "encrypted" in refusal("blur", "in.mp4", "out.mp4")


@case
def says_when_memory_runs_out():
    if b"__asan_init" in program().read_bytes():
        raise Skip("AddressSanitizer needs more address space than that")
    run("vips", "black", "in.png[compression=1]", "16000", "16000", "--bands=3")

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    assert "memory" in refusal("blur", "in.png", "out.png", preexec_fn=limit_memory)


def survives_a_full_disk(output):
    make_files()
    Path(output).write_text("an earlier result")

    def limit_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    message = refusal("blur", "in.mp4", output, "--overwrite", preexec_fn=limit_size)
    assert f"Cannot write '{output}': File too large" in message, message


for name in "out.mp4", "out.mkv", "out.png", "out.jpg":
    case(survives_a_full_disk, name)


def start_a_long_job(output, stdout):
    make_files(options=f"{lasting(60, VIDEO)} -preset ultrafast")
    before = folder_contents()
    line = [program(), "convolve", "in.mp4", output, "shape=disc", "radius=400", "fusion=off"]
    line.append("backend=cpu")
    return before, subprocess.Popen(line, stdout=stdout, stderr=subprocess.PIPE, text=True)


def stops_at_a_signal(number, output):
    before, job = start_a_long_job(output, subprocess.PIPE)
    line = job.stdout.readline()
    job.send_signal(number)
    assert re.fullmatch(r" *\d+%  [\d.]+ frames/s  \d+:\d\d:\d\d left\n", line), line
    assert job.wait(10) == -number and "Interrupted" in job.stderr.read()
    assert folder_contents() == before


case(stops_at_a_signal, signal.SIGINT, "out.mp4")
case(stops_at_a_signal, signal.SIGTERM, "%d.png")


@case
def notices_an_input_that_shrinks():
    before, job = start_a_long_job("out.mp4", subprocess.PIPE)
    job.stdout.readline()
    os.truncate("in.mp4", 1000)
    assert job.wait(60) == 1 and re.search("cut short|damaged", job.stderr.read())
    assert folder_contents() | {Path("in.mp4"): b""} == before | {Path("in.mp4"): b""}


@case
def redraws_its_progress_on_a_terminal():
    ours, theirs = pty.openpty()
    _, job = start_a_long_job("out.mp4", theirs)
    os.close(theirs)
    shown = os.read(ours, 1000).decode()
    job.terminate()
    job.wait(10)
    assert re.match(r"\r *\d+%  [\d.]+ frames/s  [\d:]+ left", shown), shown


@case
def keeps_a_private_output_private():
    make_files()
    os.chmod("out.mp4", 0o600)
    assert command("blur", "in.mp4", "out.mp4", "--quiet") == ""
    assert os.stat("out.mp4").st_mode & 0o777 == 0o600 and shape_of("out.mp4") == (25, 64, 96)


main()
