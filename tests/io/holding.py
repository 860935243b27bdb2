"""Simulated files that hold more than pixels, and ExifTool as an independent reader of them."""

import json
import os
import shutil
import struct
import subprocess
import zlib

import pytest

import fastcc

LIGHT = (1, 0.8, 0.55)
CLIP = (
    struct.pack(">I4s4sI", 16, b"ftyp", b"mp42", 0)
    + struct.pack(">I4s", 1032, b"mdat")
    + bytes(range(256)) * 4
)


def run(program, *arguments):
    if shutil.which(program) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {program}")
    return subprocess.run([program, *map(str, arguments)], check=True, capture_output=True).stdout


def tags_of(*paths):
    """For each file, every tag by its group and name, with binary values in full."""
    return json.loads(run("exiftool", "-json", "-n", "-b", "-G1", "-a", "-U", "--System:all", *paths))


def within(tags, *groups):
    return {name: value for name, value in tags.items() if name.startswith(groups)}


def corrected(source, name):
    """Write a corrected copy, and give its path and what it is said to lack."""
    photo = fastcc.read(source)
    lost = fastcc.io.losses(photo, name.suffix)
    fastcc.write(name, photo.balanced(LIGHT))
    return name, lost


def packet(attributes="", content=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4" {attributes}>'
        f"{content}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def add_segment(path, marker, body):
    data = path.read_bytes()
    path.write_bytes(data[:2] + struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body + data[2:])


def add_chunk(path, name, body, place=33):
    data = path.read_bytes()
    chunk = struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
    path.write_bytes(data[:place] + chunk + data[place:])
    return chunk


def append(path, data):
    path.write_bytes(path.read_bytes() + data)
