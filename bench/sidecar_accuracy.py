"""How closely editors will follow a sidecar: python -m bench.sidecar_accuracy"""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

import fastcc
from fastcc.colour.spaces import A_XYZ, SRGB_CURVE, angular_error
from tests.io.charts import gray_patches
from tests.io.rawtherapee import developed

SHARED = Path(__file__).resolve().parents[2] / "shared"


def main():
    print("Degrees between a chart's grays from RawTherapee and from fastcc, both with the default estimate")
    for name in ("CRW_0304.CRW", "colorchart.dng"):
        with tempfile.TemporaryDirectory() as folder:
            path = shutil.copyfile(SHARED / "formats/raw" / name, Path(folder, name))
            fastcc.io.write_sidecars(path, "rawtherapee")
            ours, (theirs,) = SRGB_CURVE.decode(fastcc.read(path).balanced().data / 65535), developed([path])
        print(f"{name:16}", angular_error(gray_patches(name, ours), gray_patches(name, theirs)).round(2))

    cameras = json.loads((SHARED / "data/xyz_to_camera.json").read_text()).values()
    pairs = [np.reshape([each["A"], each["D65"]], (2, 3, 3)) @ A_XYZ for each in cameras if "A" in each]
    degrees = [angular_error(*pair) for pair in pairs]
    print(
        f"Tungsten by the daylight matrix alone, against Adobe's own matrix, in {len(degrees)} cameras: "
        f"mean {np.mean(degrees):.1f}°, at most {np.max(degrees):.1f}°"
    )


if __name__ == "__main__":
    main()
