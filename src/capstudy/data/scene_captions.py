"""Five differently worded captions for a synthetic scene."""

import random

from capstudy.data.scene_objects import Scene, Thing

# Ways to say where the first thing is, and where the second is, by whether they are stacked.
_FORWARD = {True: ["above", "above", "over"], False: ["to the left of", "left of"]}
_BACKWARD = {True: ["below", "below", "under"], False: ["to the right of", "right of"]}
_SIZES = {"small": ["small", "small", "little"], "large": ["large", "large", "big"]}


def describe(scene: Scene, rng: random.Random) -> list[str]:
    """Return five captions that, like people's, differ in what they say and where they start."""

    def plain(thing: Thing) -> str:
        return f"a {thing.colour} {thing.shape}"

    def sized(thing: Thing) -> str:
        return f"a {rng.choice(_SIZES[thing.size])} {thing.colour} {thing.shape}"

    def forward() -> str:
        return rng.choice(_FORWARD[scene.stacked])

    def backward() -> str:
        return rng.choice(_BACKWARD[scene.stacked])

    def aside(wording: str) -> str:
        return wording.format(plain(scene.extra)) if scene.extra else ""

    first, second = scene.first, scene.second
    opening = rng.choice(["a picture of", "a drawing of", "an image of"])
    captions = [
        f"{plain(first)} {forward()} {plain(second)}{aside(' and {}')}",
        f"{sized(first)} is {forward()} {sized(second)}",
        f"there is {plain(first)} {forward()} {plain(second)}{aside(' near {}')}",
        f"{sized(second)} {backward()} {plain(first)}{aside(', with {} nearby')}",
        f"{opening} {plain(first)}{aside(', {}')} and {plain(second)}",
    ]
    rng.shuffle(captions)
    return [f"{caption.capitalize()}." for caption in captions]
