"""A study file as a typed model."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Self, TypeVar

from pydantic import Field, NonNegativeInt, PositiveInt, ValidationError, model_validator

from capstudy.data.settings import DataSettings, SplitSettings
from capstudy.features.settings import BackboneSettings, DetectorSettings, ImageVector
from capstudy.settings import Settings, explain, merged
from capstudy.study.checks import check
from capstudy.study.evaluation import Evaluation, Overlap
from capstudy.study.human import HumanSettings, Sampling
from capstudy.study.submission import SubmissionSettings
from capstudy.systems.external.settings import Outside
from capstudy.systems.maxent.settings import MaxEntSettings
from capstudy.systems.n_best import NBestSettings
from capstudy.systems.neural.architectures import (
    ATTENTION,
    CONTROL,
    NEURAL,
    RETRIEVAL,
    SELF_CRITICAL,
    Paper,
    Reranking,
)
from capstudy.systems.neural.settings import (
    BeamSweep,
    DLstmSettings,
    Network,
    NeuralSettings,
    Search,
    Sweep,
)
from capstudy.systems.reranked.settings import DmsmSettings, RerankSettings
from capstudy.systems.retrieval.settings import ConsensusSettings
from capstudy.training.settings import Compute

Value = TypeVar("Value")


class VocabularySettings(Settings):
    min_count: PositiveInt = 5


@dataclass(frozen=True)
class Variant:
    """A neural system with all its settings. Each is trained once for each seed."""

    system: str
    settings: NeuralSettings
    # Each input of the network, and the stored features that supply it.
    channels: dict[str, str]
    beams: tuple[int, ...]
    # Of a self-critical variant: the one whose trained models it starts from.
    start: str | None = None
    # Of one that differs only in its search: the one whose trained models it uses.
    weights_of: str | None = None

    def by_kind(self, values: Iterable[Value]) -> dict[str, Value]:
        """Name files or arrays that are in the order of `channels`."""
        return dict(zip(self.channels, values, strict=True))

    def network(self) -> dict[str, Any]:
        """The settings that training by likelihood uses."""
        used: dict[str, Any] = {key: True for key in Network.model_fields if key != "attention"}
        if keys := ATTENTION.get(self.system):
            used["attention"] = set(keys)
        return self.settings.model_dump(mode="json", include=used)

    @property
    def seeds(self) -> range:
        return range(1, self.settings.seeds + 1)

    @property
    def members(self) -> list[str]:
        """What is decoded: each seed, then their ensemble. The last gives the headline captions."""
        singles = [f"seed-{seed}" for seed in self.seeds]
        return singles if len(singles) == 1 else [*singles, "ensemble"]


class Study(Settings):
    data: DataSettings
    split: SplitSettings = SplitSettings()
    backbone: BackboneSettings
    image_vector: ImageVector = "frozen"
    attention_grid: PositiveInt = 4
    systems: Annotated[tuple[str, ...], Field(min_length=1)]
    seed: NonNegativeInt = 0
    vocabulary: VocabularySettings = VocabularySettings()
    detector: DetectorSettings = DetectorSettings()
    knn: ConsensusSettings = ConsensusSettings()
    mrnn: NeuralSettings = NeuralSettings(embedding=200, hidden=500, search=Search(beam=10))
    lstm: NeuralSettings = NeuralSettings(embedding=1024, hidden=1024)
    d_me: MaxEntSettings = MaxEntSettings()
    d_lstm: DLstmSettings = DLstmSettings()
    dmsm: DmsmSettings = DmsmSettings()
    rerank: RerankSettings = RerankSettings()
    variants: dict[str, dict[str, Any]] = Field(default_factory=dict)
    sweeps: tuple[Sweep, ...] = ()
    beam_sweep: BeamSweep = BeamSweep()
    outside: tuple[Outside, ...] = ()
    evaluation: Evaluation = Evaluation()
    overlap: Overlap = Overlap()
    human: HumanSettings = HumanSettings()
    submission: SubmissionSettings | None = None
    # Laid over config/claims.yaml. Null takes one away.
    claims: dict[str, dict[str, Any] | None] = Field(default_factory=dict)
    compute: Compute = Compute()

    @property
    def detector_backbone(self) -> BackboneSettings:
        return self.detector.backbone or self.backbone

    @property
    def uses_detector(self) -> bool:
        """Whether any system reads the detector's words."""
        return bool(self.channels & {"attributes", "detected"}) or "d-me" in self.lists

    @property
    def channels(self) -> set[str]:
        """The features that the neural systems read."""
        return {channel for model in self.neural.values() for channel in model.channels.values()}

    @property
    def portable(self) -> list[str]:
        """The systems that need nothing but a photograph: no references, and no user's rule."""
        return [
            name
            for name in dict.fromkeys([*self.systems, *self.reranked])
            if not self.is_oracle(name) and not set(self.parts(name)) & set(self.rerank.scorers)
        ]

    @property
    def uses_dmsm(self) -> bool:
        return any("dmsm" in system.scorers for system in self.reranked.values())

    @property
    def judged_sample(self) -> Sampling:
        strata = {"bins": self.overlap.curve_bins, "neighbours": self.overlap.neighbours}
        return Sampling(
            seed=self.seed, images=self.human.images, **(strata if self.human.stratify else {})
        )

    def paper(self, system: str) -> Paper | None:
        """The paper in whose tables a system belongs."""
        if system in self.neural and NEURAL[self.neural[system].system][0] == "lstm":
            return "yao"
        return "devlin" if system in (*RETRIEVAL, *self.neural, *self.reranked) else None

    def is_oracle(self, system: str) -> bool:
        return system in self.neural and "oracle" in self.neural[system].channels

    def is_tuned(self, system: str) -> bool:
        """Whether a caption metric on the validation split chose some of the system's settings."""
        self_critical = system in self.neural and self.neural[system].start is not None
        return system == "knn" or system in self.reranked or self_critical

    def perplexity_file(self, system: str) -> str | None:
        """Where a language model's perplexity is, below the study's folder."""
        if system in self.neural:
            return f"decodes/{system}/{self.neural[system].members[-1]}.perplexity.json"
        return "decodes/d-me/perplexity.json" if system == "d-me" else None

    @cached_property
    def swept(self) -> dict[str, tuple[Sweep, object]]:
        """The name of each variant that a sweep adds, with its sweep and value."""
        return {
            f"{sweep.system}_{sweep.setting}-{value}": (sweep, value)
            for sweep in self.sweeps
            for value in sweep.values
        }

    @cached_property
    def neural(self) -> dict[str, Variant]:
        """Everything that is trained as a neural captioner: the systems, then the sweeps.

        A model that only lists or scores candidates for a re-ranked system is among them.
        """
        parts = [part for name in self.systems for part in self.parts(name)]
        names = dict.fromkeys([*self.systems, *parts])
        found = {name: self.variant(name) for name in names if self.base(name) in NEURAL}
        for name, (sweep, value) in self.swept.items():
            change: Any = value
            for key in reversed(sweep.setting.split(".")):
                change = {key: change}
            found[name] = self.variant(sweep.system, change)
            if sweep.setting.startswith("search."):
                found[name] = replace(found[name], weights_of=sweep.system)
        needed = [name for own in found.values() for name in (own.start, own.weights_of) if name]
        return found | {name: self.variant(name) for name in needed}

    @cached_property
    def reranked(self) -> dict[str, Reranking]:
        """Every system whose captions MERT picks. With the MRNN, they bring their control."""
        found = {}
        for name in dict.fromkeys([*self.systems, *self.neural]):
            lists, *scorers = self.parts(name)
            if scorers == ["length"]:
                found[name] = Reranking(lists, length_only=True)
            elif lists == "d-me" or (
                lists in self.neural and self.neural[lists].system == "d-lstm"
            ):
                found[name] = Reranking(lists, tuple(scorers))
        if found and "mrnn" in self.neural:
            found.setdefault(CONTROL, Reranking("mrnn", length_only=True))
        return found

    @cached_property
    def lists(self) -> dict[str, NBestSettings]:
        """Each model that gives n-best lists, and the search for them."""
        return {system.lists: self._list_search(system.lists) for system in self.reranked.values()}

    def _list_search(self, name: str) -> NBestSettings:
        settings = self.d_me if name == "d-me" else self.neural[name].settings
        if isinstance(settings, MaxEntSettings | DLstmSettings):
            return settings.n_best
        # A bonus for length changes no beam, so all that this search ends is all that can win.
        beam, longest = settings.search.beam, settings.search.max_length
        return NBestSettings(size=beam * longest, beam=beam, max_length=longest)

    def parts(self, name: str) -> list[str]:
        """`d-me+dmsm` names its lists, then its scorers. A variant's name is never taken apart."""
        whole = name.removesuffix(SELF_CRITICAL) in self.variants or name in self.swept
        return [name] if whole else name.split("+")

    def variant(self, name: str, change: dict[str, Any] | None = None) -> Variant:
        """The system's block, then its entry under `variants`, then `change`."""
        system, plain = self.base(name), name.removesuffix(SELF_CRITICAL)
        block, inputs = NEURAL[system]
        own = {key: value for key, value in self.variants.get(plain, {}).items() if key != "system"}
        shared: NeuralSettings = getattr(self, block)
        try:
            settings = type(shared)(**merged(merged(shared.plain(), own), change or {}))
        except ValidationError as error:
            place = f"the sweep of {name}" if change else f"variants.{name}"
            raise ValueError(f"{place}: {explain(error)}") from None
        image = settings.image_vector or self.image_vector
        seen = {"image": image, "regions": f"{image}-regions"}
        beams = self.beam_sweep.sizes if name in self.beam_sweep.systems and not change else ()
        return Variant(
            system,
            settings,
            channels={kind: seen.get(kind, kind) for kind in inputs},
            start=plain if plain != name else None,
            beams=tuple(sorted({settings.search.beam, *beams})),
        )

    def base(self, name: str) -> str:
        """The system that a name is a variant of."""
        plain = name.removesuffix(SELF_CRITICAL)
        return str(self.variants.get(plain, {}).get("system", plain))

    @model_validator(mode="after")
    def _check(self) -> Self:
        check(self)
        return self
