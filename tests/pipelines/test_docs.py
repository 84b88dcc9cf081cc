"""The manual against the product: its links lead somewhere, its pictures can be made again, its
surprises are real, and it lists what the plugin has. test_examples.py runs its launch lines."""

import os
import re
import shutil
import sys
from pathlib import Path

import cv2
import gi
import numpy as np
from harness import PAGES, ROOT, Skip, attempt, case, main, run, sections, table_rows
from media import program

gi.require_version("Gst", "1.0")
from gi.repository import GObject, Gst

Gst.init(None)
INHERITED = {"name", "parent", "qos", "async-handling", "message-forward"}


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))


def links(page):
    """The file and the anchor of each link within the project."""
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{target}#{anchor}"


@case
def every_page_and_picture_is_linked():
    readme, *pages = PAGES
    assert not set(pages) - {target for target, _ in links(readme)}
    pictures = {*(ROOT / "docs/images").glob("*.jpg"), *(ROOT / "docs/images").glob("*.png")}
    unused = pictures - {target for page in PAGES for target, _ in links(page)}
    assert not unused, unused


def describe(spec):
    """The default that a table writes after the property's name, if it has one."""
    default = getattr(spec, "default_value", None)
    if default is None or not spec.flags & GObject.ParamFlags.WRITABLE:
        return ""
    if spec.value_type.is_a(GObject.TYPE_ENUM):
        return default.value_nick
    return str(default).lower() if isinstance(default, bool) else f"{default:g}"


def section_about(subject):
    """The text under the heading that ends in these words, up to the next heading."""
    manual = "".join(map(prose, PAGES))
    return "".join(re.findall(rf"(?s)\n#+ [^\n]*{subject}\n(.*?)\n#", manual))


def documented_properties(subject):
    """Each one's default and row: those in the subject's table, and those it is said to share."""
    text, found = section_about(subject), {}
    if shares := re.search(r"It (?:also )?has (.*?)(?:, except (.*?))?\.\s", text):
        if "the device properties" in shares[1]:
            found |= documented_properties("The device")
        for name in re.findall("`(.*?)`", shares[1]):
            if name in ELEMENTS:
                found |= documented_properties(f"`{name}`")
            else:
                found[name] = documented_properties("`cufftconvolve`")[name]
        for name in re.findall("`(.*?)`", shares[2] or ""):
            del found[name]
    for row in table_rows(text):
        for name, default in re.findall("`([^`=]+)=?(.*?)`", row[0]):
            found[name] = default, " ".join(row)
    return found


def has_its_properties_documented(element):
    specs = Gst.ElementFactory.make(element).list_properties()
    specs = [spec for spec in specs if spec.owner_type.name != "GstAggregator"]
    specs = [spec for spec in specs if spec.name not in INHERITED]
    documented = documented_properties(f"`{element}`")
    defaults = {(name, default) for name, (default, _) in documented.items()}
    differences = {(spec.name, describe(spec)) for spec in specs} ^ defaults
    assert not differences, differences

    for spec in specs:
        if spec.value_type.is_a(GObject.TYPE_ENUM) and describe(spec):
            shapes = section_about("Built-in shapes")
            text = shapes if spec.name == "shape" else documented[spec.name][1]
            for value in type(spec.default_value).__enum_values__.values():
                assert re.search(f"[`=]{value.value_nick}`", text), (spec.name, value.value_nick)


ELEMENTS = sorted(item.name for item in Gst.Registry.get().get_feature_list_by_plugin("cufft"))


@case
def every_element_is_listed():
    overview = (ROOT / "docs/elements.md").read_text(encoding="utf-8").split("\n## ")[0]
    listed = [name for row in table_rows(overview) for name in re.findall("`(.*?)`", row[0])]
    assert sorted(listed) == ELEMENTS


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
    path = f"{program().parent}{os.pathsep}{os.environ['PATH']}"
    run(sys.executable, "docs/images/make.py", env=os.environ | {"PATH": path})
    for picture in (ROOT / "docs/images").glob("*.jpg"):
        old, new = (cv2.imread(str(path)) for path in (picture, Path("docs/images", picture.name)))
        assert cv2.absdiff(old, new).mean() < 2, picture


@case
def opengl_elements_link_as_described():
    """Off screen, and with the picture read back where the sink would show it."""

    def launch(line, name):
        line = line.replace("gltestsrc", "gltestsrc num-buffers=1")
        line = line.replace("glimagesink", f"gldownload ! filesink location={name}")
        caps = "video/x-raw(ANY),format=RGBA,width=64,height=48"
        words = line.replace("gldownload", f"gldownload ! {caps}").split()
        return attempt("gst-launch-1.0", *words, env=os.environ | {"GST_GL_WINDOW": "egl-device"})

    line = re.search("`(gltestsrc .*?)`", sections("elements.md")["Formats"])[1]
    if launch("gltestsrc ! glimagesink", "plain").returncode != 0:
        raise Skip("GStreamer's OpenGL elements are not installed, or find no EGL device")
    result = launch(line, "blurred")
    assert result.returncode == 0, result
    plain, blurred = (np.fromfile(name, np.uint8) for name in ("plain", "blurred"))
    assert plain.size == blurred.size and 0 < blurred[::4].std() < 0.9 * plain[::4].std()


def filtered(frame, settings):
    frame.astype(np.float32).tofile("in")
    height, width = frame.shape
    line = (
        f"gst-launch-1.0 filesrc location=in blocksize={4 * frame.size} ! video/x-cufft-float,"
        f"channels=1,width={width},height={height},framerate=1/1 ! cufftconvolve {settings} "
        "! filesink location=out"
    )
    run(*line.split())
    return np.fromfile("out", np.float32).reshape(frame.shape)


@case
def mix_adds_unless_gain_makes_room():
    grey = np.full((8, 8), 0.4)
    assert np.allclose(filtered(grey, "shape=gaussian mix=0.5"), 0.6)
    assert np.allclose(filtered(grey, "shape=gaussian gain=0.5 mix=0.5"), 0.4)


@case
def auto_scales_only_the_even_half_of_a_gabor_pair():
    y, x = np.mgrid[-12:13, -12:13]
    pair = np.exp(-(x * x + y * y) / 32 + 2j * np.pi * x / 12)
    for half, divisor in (pair.real, pair.real.sum()), (pair.imag, 1):
        np.save("half.npy", half)
        for normalize, expected in ("auto", half / divisor), ("none", half):
            settings = f"kernel-location=half.npy normalize={normalize}"
            assert np.allclose(filtered((x == 0) & (y == 0), settings), expected, atol=1e-5)


@case
def a_streak_is_one_longer_than_twice_its_radius():
    assert "streaks, 2×`radius` + 1 long" in sections("kernels.md")["Built-in shapes"]
    streak = filtered(np.pad([[1]], 9), "shape=motion radius=5")
    assert np.allclose(streak[9], np.pad(np.full(11, 1 / 11), 4), atol=1e-5)


@case
def stats_give_the_grid_of_each_iterative_method():
    """The kernel is 13 taps wide."""
    for method, widths in ("richardson-lucy", [320 + 12]), ("total-variation", range(346, 400)):
        line = (
            "gst-launch-1.0 -v videotestsrc num-buffers=1 ! video/x-raw,format=GRAY8,width=320 "
            f"! cufftdeconvolve radius=6 method={method} ! fakesink"
        )
        assert int(re.search(r"padded-width\D+(\d+)", run(*line.split()))[1]) in widths


@case
def a_stage_shadows_an_element_of_its_name():
    pipeline = Gst.parse_launch("fakesrc ! identity name=crop ! cufftconvolve ! fakesink")
    assert pipeline.get_by_name("crop").get_factory().name == "cufftcrop"


for name in ELEMENTS:
    case(has_its_properties_documented, name)
for source in PAGES:
    case(links_lead_somewhere, source, name=f"links_lead_somewhere {source.name}")
main()
