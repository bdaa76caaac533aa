"""The last touches to what Blender's glTF exporter writes."""

import json
import struct
from base64 import b64encode
from pathlib import Path
from typing import Any

import numpy as np

HEADER, CHUNK = struct.Struct("<4s2I"), struct.Struct("<I4s")


def finish_gltf(glb: bytes, path: Path, slowdown: float, names: list[str]) -> None:
    """Stretch its times, put the animations with these names first, and write it as one .glb or .gltf file."""
    start = HEADER.size + CHUNK.size
    end = start + CHUNK.unpack_from(glb, HEADER.size)[0]
    document, buffer = json.loads(glb[start:end]), bytearray(glb[end + CHUNK.size :])
    animations = document.get("animations", [])
    animations.sort(key=lambda each: names.index(each["name"]) if each["name"] in names else len(names))
    for index in {sampler["input"] for animation in animations for sampler in animation["samplers"]}:
        accessor = document["accessors"][index]
        offset = document["bufferViews"][accessor["bufferView"]].get("byteOffset", 0) + accessor.get("byteOffset", 0)
        times_s = np.frombuffer(buffer, "<f4", accessor["count"], offset)
        times_s *= slowdown
        accessor["min"], accessor["max"] = times_s[:1].tolist(), times_s[-1:].tolist()
    _free_skins(document)
    if path.suffix.lower() == ".gltf":
        document["buffers"][0]["uri"] = f"data:application/octet-stream;base64,{b64encode(buffer).decode()}"
        path.write_text(json.dumps(document))
        return
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    chunks = CHUNK.pack(len(text), b"JSON") + text + CHUNK.pack(len(buffer), b"BIN\0") + buffer
    path.write_bytes(HEADER.pack(b"glTF", 2, HEADER.size + len(chunks)) + chunks)


def _free_skins(document: dict[str, Any]) -> None:
    """A skinned mesh ignores its parents, so the specification wants it to have none."""
    nodes = document["nodes"]
    for node in nodes:
        for child in [child for child in node.get("children", []) if "skin" in nodes[child]]:
            node["children"].remove(child)
            document["scenes"][0]["nodes"].append(child)
