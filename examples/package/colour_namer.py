"""The least that a system needs: `caption`. It names the strongest colour of each file."""

from PIL import Image, ImageStat

import capstudy


class ColourNamer(capstudy.System):
    def caption(self, images):
        return [f"a picture of something {strongest_colour(image.path)}" for image in images]


def strongest_colour(path):
    with Image.open(path) as picture:
        means = ImageStat.Stat(picture.convert("RGB")).mean
    return ("red", "green", "blue")[means.index(max(means))]
