"""Finds and runs every example in the manual, the manual page and the elements' comments."""

import os
import re
import sys
from pathlib import Path

import cv2
import numpy as np
from harness import PAGES, ROOT, Skip, attempt, case, has_cuda, main, require, run
from media import program

LINE = re.compile(r"^(?:time |\w+=\S+ )*(?:gst-launch-1\.0|gst-cufft) .*", re.MULTILINE)
FILE = re.compile(r"\b[\w%-]+\.(?:mp4|mkv|mov|webm|png|jpg|tif|npy|txt|csv|raw)\b")
MAKES_A_FILE = re.compile(r"^(?:printf|python3) .*\n", re.MULTILINE)
PLACEHOLDERS = {"EFFECT": "blur", " IN ": " in.mp4 ", " OUT": " out.mp4", "[PROPERTY=VALUE...]": ""}
CPU_STAND_INS = {
    "backend=cuda": "backend=cpu",
    "nvh264dec": "avdec_h264",
    "(memory:CUDAMemory)": "",
}

# An example in Python that imports nothing is a part of a program, and runs in this one.
AROUND_A_FRAGMENT = """
import gi
gi.require_versions({"Gst": "1.0", "GstController": "1.0"})
from gi.repository import Gst, GstController
Gst.init(None)
pipeline = Gst.parse_launch(
    "videotestsrc num-buffers=3 ! cufftdefocus name=blur ! fakesink videotestsrc ! blur.map"
)
blur = pipeline.get_by_name("blur")
%s
pipeline.set_state(Gst.State.PLAYING)
pipeline.get_bus().poll(Gst.MessageType.EOS | Gst.MessageType.ERROR, Gst.CLOCK_TIME_NONE)
print(blur.get_property("stats").to_string())
pipeline.set_state(Gst.State.NULL)
"""

# Where there is a display or a sound card, the automatic sinks would take them.
os.environ["GST_PLUGIN_FEATURE_RANK"] = "fakevideosink:MAX,fakeaudiosink:MAX"
os.environ["LC_ALL"] = "C.UTF-8"


def replaced(text, replacements):
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text


def make_input(name, seconds):
    """Writes a small file of the kind that the name suggests."""
    noise = np.random.default_rng(1).integers(0, 256, (720, 640), np.uint8)
    if name.endswith((".mp4", ".mkv")):
        source = f"testsrc=size=320x240:duration={seconds}:rate={25 if seconds < 1 else 1}"
        run(*f"ffmpeg -f lavfi -i {source} -pix_fmt yuv420p".split(), name)
    elif name.startswith("bead."):
        spot = np.exp(-(np.hypot(*np.mgrid[-9:12, -10:11]) ** 2) / 8)
        assert cv2.imwrite(name, (100 + 9000 * spot).astype(np.uint16))
    elif name.endswith(".csv"):
        Path(name).write_text("time,x,y,width,height,id\n0,9,9,40,40,a\n100,90,9,40,40,a\n")
    elif name.endswith(".npy"):
        np.save(name, noise[:4, :6] / 3000)
    else:
        assert cv2.imwrite(name, noise if name.startswith("in.") else noise[20:36, 20:36])


def runs(line, preparation):
    require("gst-launch-1.0")
    if any(word in line for word in CPU_STAND_INS) and not has_cuda():
        raise Skip("no CUDA device answers")
    if "facedetect" in line and attempt("gst-inspect-1.0", "facedetect").returncode != 0:
        raise Skip("facedetect is not installed")

    names = FILE.findall(line.replace("*.", "in."))
    outputs = names[1:2] if "gst-cufft" in line else re.findall(r"filesink location=(\S+)", line)
    if batch := re.search(r"--into=(\S+)", line):
        outputs = [f"{batch[1]}/{name}" for name in names]
    for name in set(names) - {*outputs, *FILE.findall(preparation)}:
        make_input(name, 100 if re.search(r"--start=\d+:|between=", line) else 0.4)

    # Neither a camera nor an endless source keeps a line from being tried.
    line = line.replace("v4l2src", "videotestsrc is-live=true")
    line = re.sub(r"videotestsrc(?![^!]*num-buffers)", "videotestsrc num-buffers=10", line)
    folders = [program().parent] if "gst-cufft" in line else []
    path = os.pathsep.join(map(str, [*folders, Path(sys.executable).parent, os.environ["PATH"]]))
    result = attempt(
        "bash", "-eo", "pipefail", "-c", preparation + line, env=os.environ | {"PATH": path}
    )
    assert result.returncode == 0, result
    complaints = re.findall(".*(?:WARNING|CRITICAL).*", result.stdout + result.stderr)
    assert all("holds only the first frame" in complaint for complaint in complaints), result
    for name in outputs:
        assert max(found.stat().st_size for found in Path().glob(re.sub(r"%\d*d", "*", name))) > 0


def runs_in_python(script):
    whole = script if "import " in script else AROUND_A_FRAGMENT % script
    result = attempt(sys.executable, "-c", whole)
    assert result.returncode == 0 and not result.stderr, result
    assert re.search(r"frames=\(guint64\)[1-9]", result.stdout), result


def code_in(source):
    """The pieces of a file that a reader would paste into a shell."""
    text = source.read_text(encoding="utf-8")
    if source.suffix == ".c":
        return [re.sub(r"(?m)^ \* ", "", code) for code in re.findall(r"(?s)\|\[(.*?)\]\|", text)]
    if source.suffix == ".in":
        escapes = {r"\-": "-", r"\(aq": "'"}
        return [replaced(code, escapes) for code in re.findall(r"(?s)\.EX\n(.*?)\.EE", text)]
    in_prose = re.findall(r"`(gst-cufft \w+ [^`]+)`", text)
    in_c = re.findall(r'gst_parse_launch \("(.*?)"', text)
    return [
        *re.findall(r"(?s)```sh\n(.*?)```", text),
        *(replaced(code, PLACEHOLDERS) for code in in_prose),
        *(f"gst-launch-1.0 {code}" for code in in_c),
    ]


def lines_in(source):
    """Each line, with those before it that make its files."""
    for code in code_in(source):
        joined = code.replace("\\\n", "")
        for line in LINE.finditer(joined):
            yield line[0], "".join(MAKES_A_FILE.findall(joined, 0, line.start()))


SOURCES = [*PAGES, *sorted((ROOT / "elements").glob("*.c")), *ROOT.glob("pipelines/*/*.1.in")]


@case
def no_line_is_overlooked():
    mention = re.compile(
        r"gst-launch-1\.0 (?!\(1\))|gst-cufft \w+ (?:IN|--into=\S+|\S+\.\w+) |_launch \("
    )
    for source in SOURCES:
        found = [line for line, _ in lines_in(source) if "--help" not in line]
        assert len(found) == len(mention.findall(source.read_text(encoding="utf-8"))), source


for origin in SOURCES:
    for n, (command, before) in enumerate(lines_in(origin), 1):
        case(runs, command, before, name=f"runs {origin.name} {n}")
        if (on_cpu := replaced(command, CPU_STAND_INS)) != command:
            case(runs, on_cpu, before, name=f"runs {origin.name} {n} on the CPU")
for page in PAGES:
    for example in re.findall(r"(?s)```python\n(.*?)```", page.read_text(encoding="utf-8")):
        case(runs_in_python, example, name=f"runs_in_python {page.name}")
main()
