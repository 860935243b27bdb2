"""A folder of HEIC files beside a plain loop. Both are whole processes, and decode with libheif."""

import shutil

from bench.test_files import python

PLAIN_LOOP = """
import pathlib, sys, cv2, numpy, pi_heif
model = cv2.xphoto.createLearningBasedWB()
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    picture = pi_heif.open_heif(path, bgr_mode=True)
    image = numpy.asarray(picture)
    cv2.imwrite(f"{sys.argv[2]}/{path.stem}.jpg", model.balanceWhite(image), [cv2.IMWRITE_JPEG_QUALITY, 95])
"""


def test_heic_folder_correction(race, shared, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name in ("iphone.HEIC", "nokia.heif", "samsung-motion.heic"):
        for copy in range(4):
            # A last box that readers skip makes each copy another file.
            data = (shared / "formats/phone" / name).read_bytes() + b"\0\0\0\x09free" + bytes([copy])
            (folder / f"{copy}-{name}").write_bytes(data)

    def ours():
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        python("-m", "fastcc", "balance", folder, "-o", tmp_path / "out")

    race(ours, lambda: python("-c", PLAIN_LOOP, folder, tmp_path), "libheif and OpenCV loop", 2)
