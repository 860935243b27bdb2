"""Where the sample RAW files' colour charts have mid-gray patches (model-labelled)."""

# Centres, as shares of the width and height.
GRAY_PATCHES = {
    "CRW_0304.CRW": [(0.287, 0.755), (0.43, 0.755), (0.575, 0.755)],
    "colorchart.dng": [(0.468, 0.803), (0.532, 0.8), (0.592, 0.798)],
    "DC0012L.KDC": [(0.348, 0.33), (0.399, 0.33), (0.452, 0.33)],
    "P003911.KDC": [(0.165, 0.66), (0.27, 0.655), (0.375, 0.65)],
}


def patch_rectangles(name, height, width):
    side = width // 60
    return [
        (int(x * width) - side // 2, int(y * height) - side // 2, side, side) for x, y in GRAY_PATCHES[name]
    ]


def gray_patches(name, picture):
    """(3, 3): the mean colour of each."""
    rectangles = patch_rectangles(name, *picture.shape[:2])
    return [picture[y : y + h, x : x + w].mean(axis=(0, 1)) for x, y, w, h in rectangles]
