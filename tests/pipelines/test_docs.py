"""The manual against the product: its links lead somewhere, its pictures can be made again, its
surprises are real, and docs/elements.md lists what the plugin has."""

import re
import shutil
import sys
from pathlib import Path

import cv2
import gi
import numpy as np
from harness import PAGES, ROOT, case, main, run, sections, table_rows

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
    """The second column of a property's row."""
    default = getattr(spec, "default_value", None)
    if spec.value_type.is_a(GObject.TYPE_ENUM):
        values = sorted(type(default).__enum_values__.values(), key=lambda value: value != default)
        return ", ".join(f"`{value.value_nick}`" for value in values)
    if isinstance(default, bool):
        return f"`{str(default).lower()}`"
    return "unset" if default is None else f"`{default:g}`"


def documented_properties(element):
    """Those under the heading that ends in the element's name, and those it is said to share."""
    page = (ROOT / "docs/elements.md").read_text(encoding="utf-8")
    depth, text = re.search(rf"\n(#+) [^\n]*`{element}`\n(.*)", page, re.DOTALL).groups()
    text = re.split(rf"\n#{{2,{len(depth)}}} ", text)[0]
    own = {name: row[1] for row in table_rows(text) for name in re.findall("`(.*?)`", row[0])}
    if not (shares := re.search(r"the properties of `(\w+)`, except ([^.]*)", text)):
        return own
    shared, lacks = documented_properties(shares[1]), re.findall("`(.*?)`", shares[2])
    assert set(lacks) <= shared.keys(), lacks
    return {name: shared[name] for name in shared if name not in lacks} | own


def has_its_properties_documented(element):
    specs = Gst.ElementFactory.make(element).list_properties()
    specs = [spec for spec in specs if spec.owner_type.name != "GstAggregator"]
    actual = {spec.name: describe(spec) for spec in specs if spec.name not in INHERITED}
    differences = actual.items() ^ documented_properties(element).items()
    assert not differences, differences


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
def a_stage_shadows_an_element_of_its_name():
    pipeline = Gst.parse_launch("fakesrc ! identity name=crop ! cufftconvolve ! fakesink")
    assert pipeline.get_by_name("crop").get_factory().name == "cufftcrop"


for name in ELEMENTS:
    case(has_its_properties_documented, name)
for source in PAGES:
    case(links_lead_somewhere, source, name=f"links_lead_somewhere {source.name}")
main()
