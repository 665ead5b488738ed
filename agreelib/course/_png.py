"""PNG encoding of rendered figures."""

import struct
import zlib

import numpy as np
from PIL import Image

_COLOUR_TYPES = {"RGB": 2, "RGBA": 6}


def encode_png(image: Image.Image) -> bytes:
    """Encode an RGB or RGBA ``image`` without row filters.

    Pillow always searches for each row's best filter. On a figure, which is mostly one colour, that
    doubles the time and does not reduce the size.
    """
    rows = np.asarray(image).reshape(image.height, -1)
    scanlines = np.pad(rows, ((0, 0), (1, 0)))  # each starts with its filter type, 0
    chunks = [
        b"IHDR" + struct.pack(">2I5B", *image.size, 8, _COLOUR_TYPES[image.mode], 0, 0, 0),
        b"IDAT" + zlib.compress(np.ascontiguousarray(scanlines).data, 1),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
