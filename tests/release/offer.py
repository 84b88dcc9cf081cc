"""Prints what the build on GST_PLUGIN_PATH and the scripts in FOLDER offer their users, as JSON.

Usage: offer.py FOLDER > VERSION.json       at a release, with a build that has CUDA memory
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstVideo", "1.0")
from gi.repository import GObject, Gst, GstVideo

Gst.init(None)

Entry = dict[str, Any]
Entries = Iterator[tuple[str, Entry]]

# Being settable in one state implies the states before it.
FLAGS = {
    "readable": GObject.ParamFlags.READABLE,
    "writable": GObject.ParamFlags.WRITABLE,
    "controllable": Gst.PARAM_CONTROLLABLE,
    "ready": Gst.PARAM_MUTABLE_READY | Gst.PARAM_MUTABLE_PAUSED | Gst.PARAM_MUTABLE_PLAYING,
    "paused": Gst.PARAM_MUTABLE_PAUSED | Gst.PARAM_MUTABLE_PLAYING,
    "playing": Gst.PARAM_MUTABLE_PLAYING,
}
SOURCE = "videotestsrc num-buffers=1 pattern=snow ! video/x-raw,format=GRAY8,width=32,height=32"
CHAINS = [
    "cufftconvolve backend=cpu shape=disc radius=2",
    "cufftforward backend=cpu ! cufftmodulate shape=disc radius=2 ! cufftinverse ! cufftcrop",
    "cufftforward backend=cpu ! cufftview",
    "cufftmatch name=match backend=cpu threshold=0.1 max-matches=1",
    "cufftregion backend=cpu regions=4,4,8,8",
    "cufftdefocus name=defocus backend=cpu",
    "cufftdeconvolve backend=cpu shape=disc radius=2",
    "cufftdenoise backend=cpu",
    "cufftstabilize backend=cpu post-messages=true",
]


def describe_property(element: Gst.Element, spec: GObject.ParamSpec) -> Entry:
    entry = {
        "type": spec.value_type.name,
        "flags": [name for name, bits in FLAGS.items() if int(spec.flags) & int(bits)],
    }
    value: Any = element.get_property(spec.name) if "readable" in entry["flags"] else None
    if spec.value_type.is_a(GObject.TYPE_ENUM):
        entry["default"] = value.value_nick
        entry["values"] = {v.value_nick: int(v) for v in type(value).__enum_values__.values()}
    elif value is None or isinstance(value, int | float | str):
        entry["default"] = value
    if hasattr(spec, "minimum"):
        entry["range"] = [spec.minimum, spec.maximum]
    return entry


def describe_element(factory: Gst.ElementFactory) -> Entries:
    name, element = factory.name, factory.create()
    children = element.children if isinstance(element, Gst.Bin) else []
    yield (
        name,
        {
            "rank": int(factory.get_rank()),
            "interfaces": [interface.name for interface in element.__gtype__.interfaces],
            "children": {child.name: child.get_factory().name for child in children},
        },
    )
    for spec in element.list_properties():
        if spec.name not in ("name", "parent"):
            yield f"{name} property {spec.name}", describe_property(element, spec)
    for pad in factory.get_static_pad_templates():
        for key, on_device in ("pad", False), ("CUDA pad", True):
            parts = pad.get_caps().to_string().split("; ")
            if caps := "; ".join(part for part in parts if ("CUDAMemory" in part) == on_device):
                kind = f"{pad.presence.value_nick} {pad.direction.value_nick}"
                yield f"{name} {key} {pad.name_template}", {"kind": kind, "caps": caps}


def describe_structure(structure: Gst.Structure) -> Entry:
    fields = map(structure.nth_field_name, range(structure.n_fields()))
    return {
        "name": structure.get_name(),
        "fields": {field: structure.get_field_type(field).name for field in fields},
    }


def describe_reports(chain: str, picture: str) -> Entries:
    """The messages, metas and stats that one frame through the chain gives."""
    pipeline = Gst.parse_launch(f"{SOURCE} ! {chain} ! fakesink name=sink")
    if match := pipeline.get_by_name("match"):
        match.set_property("template-location", picture)
    if defocus := pipeline.get_by_name("defocus"):
        defocus.set_property("map-location", picture)
    wanted = Gst.MessageType.ELEMENT | Gst.MessageType.EOS | Gst.MessageType.ERROR
    pipeline.set_state(Gst.State.PLAYING)
    try:
        while message := pipeline.get_bus().timed_pop_filtered(60 * Gst.SECOND, wanted):
            if message.type != Gst.MessageType.ELEMENT:
                break
            entry = describe_structure(message.get_structure())
            yield f"{message.src.get_factory().name} message {entry.pop('name')}", entry
        if not message or message.type != Gst.MessageType.EOS:
            raise RuntimeError(f"{chain}: {message.parse_error() if message else 'it hangs'}")

        frame = pipeline.get_by_name("sink").get_property("last-sample").get_buffer()
        if region := GstVideo.buffer_get_video_region_of_interest_meta_id(frame, 0):
            yield "cufftmatch meta", describe_structure(region.get_param("cufftmatch"))
        for element in pipeline.children:
            factory = element.get_factory()
            if factory.get_plugin_name() == "cufft" and element.find_property("stats"):
                yield f"{factory.name} stats", describe_structure(element.get_property("stats"))
    finally:
        pipeline.set_state(Gst.State.NULL)


def read_help(*command: Path | str, option: str = "--help") -> str:
    return subprocess.run([*command, option], capture_output=True, text=True, check=True).stdout


def describe_usage(text: str) -> Entry:
    """The positional arguments on a help's usage line, where brackets enclose optional ones."""
    usage = re.findall(r"^Usage: \S+ ?(.*?)(?:  |$)", text, re.MULTILINE)[0]
    usage = re.sub(r"\[-.*?\]", "", usage)
    return {
        "arguments": dict(enumerate(re.findall(r"[^][ ]+", usage), 1)),
        "required": len(usage.partition("[")[0].split()),
    }


def describe_command(program: Path) -> Entries:
    """Its options, and each effect's arguments and the defaults of its settings."""
    text = read_help(program)
    yield "gst-cufft", {"options": re.findall(r"^  (--[\w=-]+)", text, re.MULTILINE)}
    for effect in re.findall(r"^  (\w+)  ", text, re.MULTILINE):
        text = read_help(program, effect, option="--help-all")
        defaults = dict(re.findall(r"^  ([\w-]+)=(.*)", text, re.MULTILINE))
        yield f"gst-cufft {effect}", describe_usage(text) | {"defaults": defaults}


def describe(scripts: Path) -> dict[str, Entry]:
    offer: dict[str, Entry] = {}
    for factory in Gst.Registry.get().get_feature_list_by_plugin("cufft"):
        offer.update(describe_element(factory))
    with tempfile.NamedTemporaryFile("w") as picture:
        print("0.1 0.2", "0.4 0.3", sep="\n", file=picture, flush=True)
        for chain in CHAINS:
            offer.update(describe_reports(chain, picture.name))
    for script in scripts.glob("*.sh"):
        if script.name != "common.sh":
            offer[f"script {script.name}"] = describe_usage(read_help(script))
    build = Path(Gst.Registry.get().find_plugin("cufft").get_filename()).parents[1]
    offer.update(describe_command(build / "pipelines/command/gst-cufft"))
    return json.loads(json.dumps(offer))


if __name__ == "__main__":
    entries = sorted(describe(Path(sys.argv[1]).resolve()).items())
    print("{", ",\n".join(f'"{key}": {json.dumps(entry)}' for key, entry in entries), "}", sep="\n")
