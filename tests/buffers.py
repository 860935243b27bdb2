"""Camera buffers made from RGB, by the V4L2 descriptions of each format."""

import numpy as np

from fastcc.colour.spaces import SRGB_CURVE

ORDERS = ("RGGB", "GRBG", "GBRG", "BGGR")
YUV = ("NV12", "NV21", "YUV420", "YVU420", "YUYV", "YVYU", "UYVY", "VYUY")
LUMA_WEIGHTS = {
    "bt601": (0.299, 0.587, 0.114),
    "bt709": (0.2126, 0.7152, 0.0722),
    "bt2020": (0.2627, 0.678, 0.0593),
}


def srgb8(linear):
    return np.rint(255 * SRGB_CURVE.encode(np.clip(linear, 0, 1))).astype(np.uint8)


def mosaic(rgb, order):
    out = np.empty(rgb.shape[:2], rgb.dtype)
    for place, letter in enumerate(order):
        y, x = divmod(place, 2)
        out[y::2, x::2] = rgb[y::2, x::2, "RGB".index(letter)]
    return out


def pack(counts, bits):
    """CSI-2: a byte of high bits for each pixel of a group, then the group's low bits, lowest first."""
    groups = counts.reshape(len(counts), -1, 2 if bits == 12 else 4).astype(np.uint32)
    spare = bits - 8
    low = sum((groups[..., i] % 2**spare) << (i * spare) for i in range(groups.shape[2]))
    tail = np.stack([low >> 8 * i for i in range(groups.shape[2] * spare // 8)], axis=-1)
    return np.concatenate([groups >> spare, tail], axis=-1).astype(np.uint8).reshape(len(counts), -1)


def pad(rows, stride):
    """Rows of bytes, with junk after each."""
    out = np.random.default_rng(0).integers(0, 256, (len(rows), stride), np.uint8)
    octets = rows.view(np.uint8)
    out[:, : octets.shape[1]] = octets
    return out


def bayer(linear, layout, black=0):
    """`linear` is in 0..1. Packed layouts come as bytes, and others as numbers."""
    bits = int(layout[5:].removesuffix("_CSI2P"))
    counts = mosaic(np.rint(black + np.clip(linear, 0, 1) * (2**bits - 1 - np.asarray(black))), layout[1:5])
    return pack(counts, bits) if layout.endswith("CSI2P") else counts.astype("u1" if bits == 8 else "<u2")


def yuv(encoded, layout, matrix="bt601", full_range=False, padding=0):
    """`encoded` is R'G'B' in 0..255. `padding` is in pixels."""
    rgb = np.pad(encoded / 255, ((0, 0), (0, padding), (0, 0)), constant_values=0.9)
    rgb[:, encoded.shape[1] :, 1] = 0.1
    weights = LUMA_WEIGHTS[matrix]
    luma = rgb @ weights
    height, width = luma.shape
    rows = 1 if len(layout) == 4 and layout[0] != "N" else 2
    planes = {"Y": luma * 255 if full_range else 16 + luma * 219}
    for name, channel in (("U", 2), ("V", 0)):
        difference = (rgb[..., channel] - luma) / (2 - 2 * weights[channel])
        shared = difference.reshape(height // rows, rows, width // 2, 2).mean(axis=(1, 3))
        planes[name] = 128 + shared * (255 if full_range else 224)
    y, u, v = (np.rint(planes[name]).clip(0, 255).astype(np.uint8) for name in "YUV")
    if rows == 1:
        sources = {"Y": [y[:, ::2], y[:, 1::2]], "U": [u], "V": [v]}
        return np.stack([sources[letter].pop(0) for letter in layout], axis=-1).reshape(height, -1)
    chroma = (u, v) if layout in ("NV12", "YUV420") else (v, u)
    return np.vstack([y, np.stack(chroma, axis=-1 if layout[0] == "N" else 0).reshape(-1, width)])
