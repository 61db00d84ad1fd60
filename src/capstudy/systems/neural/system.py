"""A neural captioner as a study has it: trained once for each seed, then searched."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd
from numpy.typing import NDArray

from capstudy.citations import Work, conference_paper
from capstudy.data.stored import read_split
from capstudy.errors import InputError
from capstudy.features.image_sets import ImageSet, StoredImages
from capstudy.settings import checked, merged, with_setting
from capstudy.store.fingerprint import fingerprint
from capstudy.systems.base import (
    ORACLE,
    TUNED,
    Curve,
    LanguageModel,
    Rescorer,
    Score,
    StudySystem,
)
from capstudy.systems.context import Context
from capstudy.systems.description import Description
from capstudy.systems.n_best import NBestSettings, list_parts
from capstudy.systems.neural.architectures import ARCHITECTURES
from capstudy.systems.neural.settings import SELF_CRITICAL, DLstmSettings, Network, NeuralSettings
from capstudy.systems.plugins import DECODER_KEYS, Plugin
from capstudy.systems.stored import decoded_test_captions
from capstudy.systems.sweeps.settings import Point

if TYPE_CHECKING:
    import torch

    from capstudy.systems.neural.corpus import Corpus
    from capstudy.systems.neural.decoder import Decoder
    from capstudy.text.vocabulary import Vocabulary

_SELF_CRITICAL_PAPER = conference_paper(
    "rennie2017critical",
    "Steven J. Rennie and Etienne Marcheret and Youssef Mroueh and Jerret Ross and Vaibhava Goel",
    "Self-Critical Sequence Training for Image Captioning",
    "IEEE Conference on Computer Vision and Pattern Recognition",
)


class NeuralSystem(StudySystem, LanguageModel, Rescorer):
    built_in: ClassVar = {name: row.description for name, row in ARCHITECTURES.items()}

    @classmethod
    def named(cls, name: str, context: Context) -> Self | None:
        point = context.study.swept.get(name, Point(name, {}))
        base, given = context.study.variant(point.system.removesuffix(SELF_CRITICAL))
        if base == point.system.removesuffix(SELF_CRITICAL) and context.study.hides(base):
            return None
        for setting, value in point.values.items():
            given = with_setting(given, setting, value)
        plugin = None if base in ARCHITECTURES else context.describe(name, base, given)
        if base not in ARCHITECTURES and not (plugin and plugin.is_decoder):
            return None
        return cls(name, context, base, given, plugin)

    @classmethod
    def describe(cls, name: str, is_hidden: bool = False) -> Description:
        if not name.endswith(SELF_CRITICAL):
            return super().describe(name, is_hidden)
        start = cls.describe(name.removesuffix(SELF_CRITICAL), is_hidden)
        return Description(f"{start.title}, self-critical", start.colour, "d")

    def __init__(
        self, name: str, context: Context, base: str, given: dict[str, Any], plugin: Plugin | None
    ) -> None:
        """Build the system, with the settings `given` laid over the architecture `base`'s block."""
        super().__init__(name, context)
        study, self.plugin, self.architecture = context.study, plugin, ARCHITECTURES.get(base)
        self.point = study.swept.get(name)
        if plugin:
            # A user's decoder takes the `lstm` block's training and search, unless its variant
            # overrides them.
            block, kinds = study.lstm, plugin.inputs
            given = {key: given[key] for key in DECODER_KEYS & given.keys()}
            self.base = f"{plugin.target}@{fingerprint(plugin.identity)}"
        else:
            block, kinds = getattr(study, ARCHITECTURES[base].block), ARCHITECTURES[base].inputs
            self.base = base
        place = f"the sweep of {self.point.system}" if self.point else f"variants.{name}"
        self.settings: NeuralSettings = checked(type(block), merged(block.plain(), given), place)
        self.block = f"variants.{name.removesuffix(SELF_CRITICAL)}"
        self.setting_names = {*type(block).model_fields, *(plugin.settings if plugin else ())}

        # Each input of the network, and the stored features that supply it.
        self.inputs = study.feature_names(kinds, self.settings.image_vector)
        self.feature_names, self.is_oracle = list(self.inputs.values()), "oracle" in kinds
        self.can_caption_new_images = not self.is_oracle
        self.seeds, self.beam = self.seed_range(self.settings.seeds), self.settings.search.beam
        swept_beams = study.beam_sweep.sizes if name in study.beam_sweep.systems else ()
        self.beams = sorted({self.beam, *swept_beams})

        # A length bonus re-orders finished captions but does not change the search, so the list
        # holds every caption that the system's own search ends.
        longest = self.settings.search.max_length
        self.n_best = NBestSettings(size=self.beam * longest, beam=self.beam, max_length=longest)
        if isinstance(self.settings, DLstmSettings):
            self.n_best, self.is_reranked = self.settings.n_best, True

        # A self-critical system starts from the models of the system `start`. A point that varies
        # only the search trains nothing, and uses the models of the system `owner`.
        variant, (setting,) = (self.point.system, self.point.values) if self.point else (name, [""])
        self.start = variant.removesuffix(SELF_CRITICAL) if variant.endswith(SELF_CRITICAL) else ""
        self.owner = variant if setting.startswith("search.") else name
        self.needs = [other for other in (self.start, self.owner) if other not in ("", name)]
        if self.point:
            self._check_sweep(variant, setting)
        self.remarks = [
            *([ORACLE] if self.is_oracle else []),
            *([TUNED] if self.start else []),
            *([f"An ensemble of {len(self.seeds)} models."] if len(self.seeds) > 1 else []),
        ]
        self.remark_files = [self.paths.decodes(name, self.headline)]

    def explanation(self) -> tuple[str, tuple[Work, ...]]:
        if not self.architecture:
            return super().explanation()
        if self.start:
            return "is that model, trained further to raise its CIDEr-D", (_SELF_CRITICAL_PAPER,)
        _, _, _, meaning, cites = self.architecture.description
        varied = f"has this study's own settings, and like {self.base} "
        return (meaning if self.name == self.base else varied + meaning), cites

    def stored_remarks(self, path: Path) -> list[str]:
        finished = decoded_test_captions(path, self.beam)["finished"]
        cut, longest = int((~finished).sum()), self.settings.search.max_length
        remark = f"{cut:,} of {len(finished):,} captions were cut off at max_length, {longest}."
        return [remark] if cut else []

    def _check_sweep(self, system: str, setting: str) -> None:
        """Refuse a sweep over a setting that has no effect: it would train one model many times."""
        block = setting.partition(".")[0]
        read = [f"attention.{key}" for key in self.network().get("attention", ())]
        unused = block == "attention" and setting not in read
        if unused or (block != "search" and (block == "self_critical") != bool(self.start)):
            raise InputError(f"sweeps: {setting} is no setting of {system}'s training")

    @property
    def members(self) -> list[str]:
        return [*self.single_models, *(["ensemble"] if len(self.seeds) > 1 else [])]

    @property
    def language_model(self) -> Self:
        return self

    def network(self) -> dict[str, Any]:
        """The settings that training by likelihood uses."""
        architecture = self.architecture
        keys = (
            architecture.settings.model_fields
            if architecture
            else Network.model_fields.keys() & DECODER_KEYS
        )
        used: dict[str, Any] = {key: True for key in keys if key != "attention"}
        if architecture and architecture.attention:
            used["attention"] = set(architecture.attention)
        return self.settings.model_dump(mode="json", include=used)

    def model_files(self, member: str = "ensemble") -> list[str]:
        seeds = self.seeds if member == "ensemble" else [int(member.removeprefix("seed-"))]
        return [self.paths.model(self.owner, seed).weights for seed in seeds]

    def perplexity_file(self, member: str | None = None) -> str:
        return self.paths.member_perplexity(self.name, member or self.headline)

    def curves(self) -> list[Curve]:
        return [
            Curve(
                "self-critical" if self.start else "language-model",
                seed,
                self.paths.model(self.name, seed).history,
            )
            for seed in (() if self.point else self.seeds)
        ]

    def search_settings(self) -> dict[str, Any]:
        return self.settings.search.plain()

    def read_inputs(self, images: ImageSet) -> dict[str, NDArray[Any]]:
        return {kind: images.features(name) for kind, name in self.inputs.items()}

    def corpus(
        self, images: StoredImages, vocabulary: "Vocabulary", device: "torch.device"
    ) -> "Corpus":
        """A split's captions, with the inputs of their images."""
        from capstudy.systems.neural.corpus import Corpus

        captions = read_split(self.paths.human_captions(images.split))
        return Corpus(captions, self.read_inputs(images), vocabulary, device)

    def load(self, weights: Sequence[str] = ()) -> tuple["Decoder", "Vocabulary"]:
        """Load the models in these files as one decoder. The default is every seed's model."""
        from capstudy.systems.neural.models import load_captioner

        return load_captioner(weights or self.model_files(), self.plugin)

    def caption(self, images: ImageSet, device: str) -> list[str]:
        from capstudy.systems.neural.decoding import decode

        found = decode(*self.load(), self.read_inputs(images), self.settings.search, device)
        return list(map(self.language.write, found["caption"]))

    def n_best_lists(self, images: ImageSet, device: str) -> Iterator[pd.DataFrame]:
        from capstudy.systems.neural.decoding import neural_lists

        decoder, vocabulary = self.load()
        lists = neural_lists(decoder, self.read_inputs(images), self.n_best, device)
        found = images.detections(vocabulary) if "detected" in self.inputs else None
        return list_parts(lists, images.ids, images.start, found, self.n_best, vocabulary)

    def rescorer(self, images: ImageSet, device: str) -> Score:
        from capstudy.systems.neural.rescoring import caption_log_probs

        return partial(caption_log_probs, *self.load(), self.read_inputs(images), device=device)
