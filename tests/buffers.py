"""Camera buffers made from RGB, by the V4L2 descriptions of each format."""

import numpy as np

from fastcc.colour.spaces import SRGB_CURVE
from fastcc.frames.names import find_layout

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


def pack_genicam(counts, layout):
    """The p formats are one stream of bits, lowest first. Packed ones share a byte between two high bytes."""
    bits = int(layout[7:9])
    if layout.endswith("p"):
        stream = (counts[..., None] >> np.arange(bits) & 1).reshape(len(counts), -1)
        return np.packbits(stream, axis=1, bitorder="little")
    (left, left_low), (right, right_low) = (divmod(counts[:, x::2], 2 ** (bits - 8)) for x in (0, 1))
    return np.dstack([left, left_low + 16 * right_low, right]).astype(np.uint8).reshape(len(counts), -1)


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


def yuv_planes(encoded, chroma=(2, 2), bits=8, matrix="bt601", full_range=False):
    """Y, Cb and Cr of R'G'B' in 0..255. `chroma` is the pixels across and down that share a sample."""
    rgb, weights, (across, down) = encoded / 255, LUMA_WEIGHTS[matrix], chroma
    luma, top, scale = rgb @ weights, 2**bits - 1, 2 ** (bits - 8)
    planes = [luma * top if full_range else (16 + luma * 219) * scale]
    for channel in (2, 0):
        difference = (rgb[..., channel] - luma) / (2 - 2 * weights[channel])
        even = np.pad(difference, ((0, len(luma) % down), (0, luma.shape[1] % across)), "edge")
        shared = even.reshape(len(even) // down, down, -1, across).mean(axis=(1, 3))
        planes.append(128 * scale + shared * (top if full_range else 224 * scale))
    return tuple(np.rint(plane).clip(0, top).astype("u1" if bits == 8 else "<u2") for plane in planes)


def stored_planes(encoded, name, matrix="bt601", full_range=False):
    """The planes of any YUV layout, as they lie in memory."""
    layout = find_layout(name)
    y, u, v = yuv_planes(encoded, layout.chroma, layout.bits, matrix, full_range)
    planes = []
    for order in layout.order.split():
        even = np.pad(y, ((0, 0), (0, y.shape[1] % 2)), "edge")
        sources = {"Y": [even[:, ::2], even[:, 1::2]] if order.count("Y") == 2 else [y], "U": [u], "V": [v]}
        values = np.stack([sources[letter].pop(0) for letter in order], axis=-1)
        planes.append(values.reshape(len(values), -1) << layout.shift)
    return tuple(planes)


def yuv(encoded, layout, matrix="bt601", full_range=False, padding=0):
    """One array as wide as the first plane. `encoded` is R'G'B' in 0..255, and `padding` is in pixels."""
    rgb = np.pad(encoded / 255, ((0, 0), (0, padding), (0, 0)), constant_values=0.9)
    rgb[:, encoded.shape[1] :, 1] = 0.1
    planes = stored_planes(255 * rgb, layout, matrix, full_range)
    return np.concatenate([plane.ravel() for plane in planes]).reshape(-1, planes[0].shape[1])


def decoded(frame):
    """A YUV frame as R'G'B' in 0..255, each pixel taking its nearest chroma."""
    layout = frame.pixels.layout
    y, u, v = ((plane >> layout.shift).astype(float) for plane in frame.pixels.planes)
    top, scale, weights = 2**layout.bits - 1, 2 ** (layout.bits - 8), LUMA_WEIGHTS[layout.yuv_matrix]
    black, luma_span, span = (
        (0, top, top) if layout.yuv_range == "full" else np.multiply((16, 219, 224), scale)
    )
    luma = (y - black) / luma_span
    rows, columns = np.indices(y.shape) // np.reshape(layout.chroma[::-1], (2, 1, 1))
    red = luma + (2 - 2 * weights[0]) * (v[rows, columns] - 128 * scale) / span
    blue = luma + (2 - 2 * weights[2]) * (u[rows, columns] - 128 * scale) / span
    green = (luma - weights[0] * red - weights[2] * blue) / weights[1]
    return 255 * np.dstack([red, green, blue]).clip(0, 1)
