"""The docs against the product: their launch lines run, their links lead somewhere, and
docs/elements.md lists what the plugin has."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import cv2
import gi
import numpy as np
from harness import ROOT, Skip, attempt, case, main, run, sections, table_rows
from media import program

gi.require_version("Gst", "1.0")
from gi.repository import GObject, Gst

Gst.init(None)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LAUNCH_LINE = re.compile(r"^[ *]*((?:\w+=\S+ )*gst-launch-1\.0 (?:.*\\\n)*.*)", re.MULTILINE)
COMMAND_LINE = re.compile(r"^gst-cufft \w+ \w+\.\w+ .*", re.MULTILINE)
INHERITED = {"name", "parent", "qos", "async-handling", "message-forward"}


def make_input(name):
    """Writes a small file of the kind that the name suggests."""
    noise = np.random.default_rng(1).integers(0, 256, (120, 160), np.uint8)
    if name.endswith((".mp4", ".mkv")):
        run(*"ffmpeg -f lavfi -i testsrc=size=320x240:duration=0.4 -pix_fmt yuv420p".split(), name)
    elif name.startswith("bead."):
        spot = np.exp(-(np.hypot(*np.mgrid[-9:12, -10:11]) ** 2) / 8)
        assert cv2.imwrite(name, (100 + 9000 * spot).astype(np.uint16))
    elif name.endswith(".txt"):
        np.savetxt(name, noise[:9, :9] / 255)
    elif name.endswith(".npy"):
        np.save(name, noise[:9, :9])
    else:
        assert cv2.imwrite(name, noise if name.startswith("in.") else noise[20:36, 20:36])


def launches(line):
    if re.search(r"v4l2src|cuda-device-id=[1-9]", line):
        raise Skip("it needs a camera or a second GPU")
    if re.search(r"\bnv\w+|backend=cuda|CUDAMemory|\bcuda(up|down)load", line):
        probe = "gst-launch-1.0 videotestsrc num-buffers=1 ! cufftconvolve backend=cuda ! fakesink"
        if attempt(*probe.split()).returncode != 0:
            raise Skip("no CUDA device answers")

    for name in re.findall(r"(?:filesrc |-)location=(\S+)", line):
        make_input(name)
    # Neither a display nor an endless source keeps a line from being tried.
    line = line.replace("autovideosink", "fakesink").replace("autoaudiosink", "fakesink")
    line = re.sub(r"videotestsrc(?![^!]*num-buffers)", "videotestsrc num-buffers=10", line)
    result = attempt("bash", "-o", "pipefail", "-c", line, env=os.environ | {"LC_ALL": "C.UTF-8"})
    assert result.returncode == 0, result
    assert not re.search("WARNING|CRITICAL", result.stdout + result.stderr), result
    for name in re.findall(r"filesink location=(\S+)", line):
        assert Path(name).stat().st_size > 0


def runs_the_command(line):
    arguments = shlex.split(line, comments=True)[1:]
    for name in arguments[1:2] + arguments[3:]:
        if re.fullmatch(r"\w+\.(mp4|mkv|png|jpg)", name):
            make_input(name)
    run(program(), *arguments)


def links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in slugs, link


def describe(spec):
    """The second column of a property's row."""
    default = getattr(spec, "default_value", None)
    if spec.value_type.is_a(GObject.TYPE_ENUM):
        values = sorted(type(default).__enum_values__.values(), key=lambda value: value != default)
        return ", ".join(f"`{value.value_nick}`" for value in values)
    if isinstance(default, bool):
        return f"`{str(default).lower()}`"
    return "unset" if default is None else f"`{default:g}`"


def documented_properties(element):
    if element == "cufftconvolve":
        forward, modulate, crop = map(documented_properties, CHAIN)
        return forward | modulate | crop
    rows = table_rows(sections("elements.md")[f"`{element}`"])
    own = {name: row[1] for row in rows for name in re.findall("`(.*?)`", row[0])}
    if element == "cufftregion":
        shared = documented_properties("cufftconvolve")
        lacks = "fusion", "padding", "axes", "alpha-mode"
        return {name: shared[name] for name in shared if name not in lacks} | own
    if element == "cufftdeconvolve":
        shared = documented_properties("cufftconvolve")
        named = re.findall("`(.*?)`", sections("elements.md")[f"`{element}`"].split("|")[0])
        has = {*documented_properties("cufftmodulate"), *named} - {"mode", "cufftmodulate"}
        return {name: shared[name] for name in has} | own
    if element == "cufftdefocus":
        shared = documented_properties("cufftconvolve")
        lacks = re.findall("`(.*?)`", re.search("except (.*)", sections("elements.md")[f"`{element}`"])[1])
        return {name: shared[name] for name in shared if name not in lacks} | own
    return own


def has_its_properties_documented(element):
    specs = Gst.ElementFactory.make(element).list_properties()
    specs = [spec for spec in specs if spec.owner_type.name != "GstAggregator"]
    actual = {spec.name: describe(spec) for spec in specs if spec.name not in INHERITED}
    differences = actual.items() ^ documented_properties(element).items()
    assert not differences, differences


CHAIN = "cufftforward", "cufftmodulate", "cufftcrop"
ELEMENTS = sorted(item.name for item in Gst.Registry.get().get_feature_list_by_plugin("cufft"))


@case
def every_element_is_listed():
    overview = (ROOT / "docs/elements.md").read_text(encoding="utf-8").split("\n## ")[0]
    assert sorted(row[0].strip("`") for row in table_rows(overview)) == ELEMENTS


@case
def every_format_is_listed():
    rows = re.findall(
        r"^\| (?:grey|YUV|RGB).*? \| (.*) \|", sections("elements.md")["Formats"], re.M
    )
    caps = Gst.ElementFactory.make("cufftforward").get_pad_template("sink").get_caps().to_string()
    formats = re.search(r"video/x-raw, format=\(string\)\{ (.*?) \}", caps)[1]
    assert sorted(", ".join(rows).split(", ")) == sorted(formats.split(", "))


@case
def the_pictures_can_be_made_again():
    shutil.copytree(ROOT / "docs", "docs", ignore=shutil.ignore_patterns("*.jpg"))
    run(sys.executable, "docs/images/make.py")
    for picture in (ROOT / "docs/images").glob("*.jpg"):
        old, new = (cv2.imread(str(path)) for path in (picture, Path("docs/images", picture.name)))
        assert cv2.absdiff(old, new).mean() < 2, picture


for name in ELEMENTS:
    case(has_its_properties_documented, name)
for source in PAGES:
    case(links_lead_somewhere, source, name=f"links_lead_somewhere {source.name}")
    for n, command in enumerate(COMMAND_LINE.findall(source.read_text(encoding="utf-8")), 1):
        case(runs_the_command, command, name=f"runs_the_command {source.name} {n}")
for source in PAGES + sorted((ROOT / "elements").glob("*.c")):
    for n, command in enumerate(LAUNCH_LINE.findall(source.read_text(encoding="utf-8")), 1):
        case(launches, command.replace("\\\n *", ""), name=f"launches {source.name} {n}")
main()
