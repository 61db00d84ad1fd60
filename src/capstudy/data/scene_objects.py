"""What a synthetic scene shows, and which combinations training never sees."""

import random
from typing import NamedTuple

SHAPES = ("circle", "square", "triangle", "cross")
COLOURS = {
    "red": (220, 40, 40),
    "green": (30, 160, 60),
    "blue": (40, 80, 225),
    "yellow": (240, 200, 20),
}
HELD_OUT_OBJECTS = {("yellow", "triangle"), ("blue", "cross")}
HELD_OUT_PAIR = {("red", "circle"), ("green", "square")}


class Thing(NamedTuple):
    size: str
    colour: str
    shape: str


class Scene(NamedTuple):
    """Two things, and perhaps an `extra` thing off to a side.

    `first` is above `second` if they are stacked, and otherwise to its left.
    """

    first: Thing
    second: Thing
    stacked: bool
    extra: Thing | None

    @property
    def things(self) -> list[Thing]:
        return [thing for thing in (self.first, self.second, self.extra) if thing]

    @property
    def is_novel(self) -> bool:
        kinds = {(thing.colour, thing.shape) for thing in self.things}
        return bool(kinds & HELD_OUT_OBJECTS) or kinds >= HELD_OUT_PAIR


def random_scene(rng: random.Random, novel: bool) -> Scene:
    while True:
        first, second, extra = (
            Thing(rng.choice(["small", "large", "large"]), colour, rng.choice(SHAPES))
            for colour in rng.sample(list(COLOURS), 3)
        )
        third = extra._replace(size="small") if rng.random() < 0.2 else None
        scene = Scene(first, second, rng.random() < 0.5, third)
        if scene.is_novel == novel:
            return scene
