"""Before a round: the work that it takes, and the smallest preference that it can detect."""

from bisect import bisect_left
from dataclasses import dataclass
from math import ceil, comb, sqrt
from typing import NamedTuple

from scipy.special import ndtri, stdtrit

from capstudy.study.human import CrowdSettings, ProtocolName, RoundSettings

# The seconds that we assume for one screen of each protocol, and for the consent, the instructions
# and the practice together.
SECONDS = {"pairwise": 8, "m1": 24, "m2": 6}
_START_SECONDS = 90
_POWER = 0.8
_MOST_IMAGES = 100_000


class Work(NamedTuple):
    images: int
    judgments: int
    participants: int
    minutes_each: float

    def __str__(self) -> str:
        return (
            f"{self.images:,} images, {self.judgments:,} judgments, {self.participants:,} "
            f"participants of {self.minutes_each:.0f} minutes each, "
            f"{self.participants * self.minutes_each:,.0f} minutes in all"
        )


@dataclass(frozen=True)
class Design:
    """One protocol of a planned round. `settings.systems` must name the systems."""

    settings: RoundSettings
    protocol: ProtocolName
    crowd: CrowdSettings
    seconds: float
    # The standard deviation, between judges, of the share of votes that they give to one side.
    spread: float

    def work(self, images: int) -> Work:
        screens = len(self.settings.screens(self.protocol))
        judgments = images * screens * self.settings.judgments
        most = images * screens if self.settings.repeats_photographs(self.protocol) else images
        share = min(self.crowd.screens(self.protocol), most)
        if self.settings.judges:
            share = ceil(judgments / self.settings.judges)
        seconds = _START_SECONDS + (share + self.settings.checks) * self.seconds
        return Work(images, judgments, ceil(judgments / share), seconds / 60)

    def detectable(self, images: int) -> float:
        """The least share of images that one side must win, for a 95% interval to exclude a half.

        An image's verdict is given the largest variance that it can have. A majority of votes
        magnifies a lean of the judges, by the slope of the binomial's tail at a half.
        """
        judges, votes = self.work(images).participants, self.settings.judgments
        slope = votes * comb(votes - 1, (votes - 1) // 2) / 2 ** (votes - 1)
        of_images, of_judges = 0.25 / images, (slope * self.spread) ** 2 / judges
        # The interval estimates the judges' variance through the noise of their votes.
        noise = slope**2 * of_images / votes
        z, t = ndtri(0.975), stdtrit(max(1, judges - 1), 0.975)
        reach = sqrt(z**2 * (of_images - noise) + t**2 * (of_judges + noise))
        return 0.5 + reach + ndtri(_POWER) * sqrt(of_images + of_judges)

    def images_for(self, preference: float) -> int | None:
        sizes = range(1, _MOST_IMAGES + 1)
        place = bisect_left(sizes, True, key=lambda images: self.detectable(images) <= preference)
        return sizes[place] if place < len(sizes) else None
