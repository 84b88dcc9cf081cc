"""Everything that a release offered is still there, unchanged; there may be more.

A default, a type or an entry may change only if the changelog names it, above that release.

Each VERSION.json is what offer.py printed for that release, and is never edited. The argument is
"true" if this build has CUDA memory.
"""

import copy
import json
import re
import sys
from functools import cache
from pathlib import Path

from harness import ROOT, Skip, case, main
from offer import Gst, describe

HAS_CUDA_MEMORY = sys.argv[1] == "true"
RECORDS = {path.stem: json.loads(path.read_text()) for path in Path(__file__).parent.glob("*.json")}


def keeps(key, old, new):
    if key == "caps":
        return Gst.Caps.from_string(old).is_subset(Gst.Caps.from_string(new))
    if key == "range":
        return new[0] <= old[0] and old[1] <= new[1]
    if key == "required":
        return new <= old
    return set(old) <= set(new) if isinstance(old, list) else old == new


def breaks(released, offered, place=()):
    """The keys that lead to each thing of the release that is gone or changed, and what it is."""
    for key, old in released.items():
        if key not in offered:
            yield (*place, key), "is gone"
        elif isinstance(old, dict):
            yield from breaks(old, offered[key], (*place, key))
        elif not keeps(key, old, offered[key]):
            yield (*place, key), f"was {old}, and is {offered[key]}"


def name_to_announce(place):
    """What the changelog must name for this break to pass; None if nothing excuses it."""
    match place[0].split(), place[1:]:
        case [_, "property", name], ("default" | "type",):
            return name
        case ["gst-cufft", _], ("defaults", name):
            return name
        case ["script", name], ():
            return name
    return None


def unannounced(released, offered, steps):
    named = set(re.findall(r"`([\w.-]+)[`=]", steps))
    return [
        f"{': '.join(place)} {change}"
        for place, change in breaks(released, offered)
        if name_to_announce(place) not in named
    ]


def steps_since(version):
    steps, _ = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8").split(f"\n## {version}\n")
    return steps


@cache
def offer():
    return describe(ROOT / "pipelines")


def is_kept(entries, group, version):
    if group == "CUDA caps" and not HAS_CUDA_MEMORY:
        raise Skip("the plugin is built without gstreamer-cuda")
    found = unannounced(entries, offer(), steps_since(version))
    assert not found, "\n".join(found)


for version, record in sorted(RECORDS.items()):
    groups = {}
    for name, entry in record.items():
        group = "CUDA caps" if " CUDA pad " in name else name.split()[0]
        groups.setdefault(group, {})[name] = entry
    for group, entries in groups.items():
        case(is_kept, entries, group, version, name=f"is_kept {version} {group}")


def judges(n_breaks, key, edit, steps=""):
    """The comparison itself, on a copy of the first record with one entry edited."""
    released = RECORDS["0.2.0"]
    offered = copy.deepcopy(released)
    edit(offered[key] if key else offered)
    assert offered != released
    found = unannounced(released, offered, steps)
    assert len(found) == n_breaks, found


def replace_in_caps(old, new):
    return lambda pad: pad.update(caps=pad["caps"].replace(old, new))


GAIN, SHAPE = "cufftcrop property gain", "cufftmodulate property shape"
PAD, SCRIPT = "cufftforward CUDA pad sink", "script demo.sh"
BREAKS = {
    "element": (None, lambda offered: offered.pop("cufftview")),
    "property": (None, lambda offered: offered.pop(GAIN)),
    "type": (GAIN, lambda gain: gain.update(type="gint")),
    "default": (GAIN, lambda gain: gain.update(default=2)),
    "range": (GAIN, lambda gain: gain.update(range=[0, 1])),
    "flag": (GAIN, lambda gain: gain["flags"].remove("controllable")),
    "value": (SHAPE, lambda shape: shape["values"].pop("disc")),
    "number": (SHAPE, lambda shape: shape["values"].update(disc=99)),
    "format": (PAD, replace_in_caps("NV21, ", "")),
    "stats": ("cufftcrop stats", lambda stats: stats["fields"].update(frames="guint")),
    "message": ("cufftmatch message cufftmatch", lambda message: message["fields"].pop("score")),
    "argument": (SCRIPT, lambda script: script["arguments"].update({"2": "KERNEL"})),
    "required": (SCRIPT, lambda script: script.update(required=3)),
}
ADDITIONS = {
    "property": (None, lambda offered: offered.update({"cufftcrop property new": {}})),
    "range": (SHAPE.replace("shape", "radius"), lambda radius: radius.update(range=[-1, 1e308])),
    "value": (SHAPE, lambda shape: shape["values"].update(new=99)),
    "format": (PAD, replace_in_caps("NV21, ", "NV21, NV61, ")),
    "stats": ("cufftcrop stats", lambda stats: stats["fields"].update(new="guint")),
}
for what, (key, edit) in BREAKS.items():
    case(judges, 1, key, edit, name=f"sees a break: {what}")
for what, (key, edit) in ADDITIONS.items():
    case(judges, 0, key, edit, name=f"allows an addition: {what}")
case(judges, 0, *BREAKS["default"], "Set `gain=1`.", name="allows a default that is announced")
case(judges, 1, *BREAKS["default"], "Set `bias=1` for gain.", name="wants the property named")
case(judges, 1, *BREAKS["range"], "Set `gain=1`.", name="excuses no narrower range")
main()
