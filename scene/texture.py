"""A picture, packed into the .blend file."""

import struct
import zlib

import bpy
import numpy as np

PNG_SIGNATURE, RGB, UP_FILTER = b"\x89PNG\r\n\x1a\n", 2, 2


def packed_image(texture: np.ndarray, name: str) -> bpy.types.Image:
    """From [height, width, 3] uint8 sRGB, with the top row first."""
    png, image = _png(texture), bpy.data.images.new(name, 1, 1)
    image.filepath_raw = f"//textures/{bpy.path.clean_name(image.name)}.png"
    image.pack(data=png, data_len=len(png))
    image.source = "FILE"
    return image


def _png(texture: np.ndarray) -> bytes:
    """Several times faster than Blender's encoder, which tries every filter and searches for repeats."""
    height, width, _ = texture.shape
    steps = np.diff(texture.reshape(height, -1), axis=0, prepend=np.uint8(0))
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    rows = packer.compress(np.insert(steps, 0, UP_FILTER, axis=1).tobytes()) + packer.flush()
    chunks = b"IHDR" + struct.pack(">2I5B", width, height, 8, RGB, 0, 0, 0), b"IDAT" + rows, b"IEND"
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return PNG_SIGNATURE + b"".join(framed)
