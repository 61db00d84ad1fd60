"""The names in a study file, resolved once into systems and the models that they use."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from capstudy.errors import InputError, choices
from capstudy.features.image_sets import FROZEN
from capstudy.features.settings import BackboneSettings
from capstudy.settings import check_name
from capstudy.systems.base import Component, LanguageModel, Rescorer, StudySystem
from capstudy.systems.catalogue import BUILT_IN, DESCRIPTIONS, FAMILIES
from capstudy.systems.context import Context
from capstudy.systems.custom.system import CustomSystem
from capstudy.systems.external.system import ExternalSystem
from capstudy.systems.names import check_names
from capstudy.systems.neural.settings import SELF_CRITICAL
from capstudy.systems.neural.system import NeuralSystem
from capstudy.systems.plugins import PLUGINS
from capstudy.systems.prompted.endpoint import EndpointSystem
from capstudy.systems.prompted.pretrained import PretrainedSystem
from capstudy.systems.prompted.system import PromptedSystem
from capstudy.systems.reranked.system import CONTROL, CONTROLLED, LENGTH, RerankedSystem
from capstudy.systems.sweeps.settings import Point
from capstudy.systems.sweeps.system import SweptSystem

Kind = TypeVar("Kind", bound=Component)


class Systems(dict[str, StudySystem]):
    """Every system of a study that can have captions, by name."""

    def __init__(self, context: Context) -> None:
        self.context, self.study, self.points = context, context.study, context.study.swept
        self._components: dict[str, Component | None] = {}
        check_names(study := self.study)
        # For each point of a sweep that runs in a substudy, the changes to the study file.
        self.substudy_points: dict[str, dict[str, Any]] = {}
        for name, point in self.points.items():
            if changes := self._substudy_changes(point):
                self.substudy_points[name] = changes
        self._check_variants()
        # The rows of the tables, apart from the outside systems.
        self.rows = [self._add(name) for name in study.own_systems]
        for name in (*self.points, *(sweep.name for sweep in study.sweeps if sweep.name)):
            self._add(name)
        for model in self.of(NeuralSystem).values():
            for name in (model.name, *model.needs):
                self._add(name)
        needs_control = self.of(RerankedSystem) and CONTROLLED in self.of(NeuralSystem)
        if needs_control and not study.hides(CONTROL) and self.get(CONTROL) not in self.rows:
            self.rows.append(self._add(CONTROL))
        for outside in study.outside:
            if outside.name.casefold() in map(str.casefold, self):
                raise InputError(f"outside: the name '{outside.name}' is taken; choose a new one")
            self[outside.name] = ExternalSystem(outside, context)

    def of(self, kind: type[Kind]) -> dict[str, Kind]:
        """Find the components of one class, among the systems and the models that they use."""
        parts = (part for system in self.values() for part in system.with_parts())
        return {part.name: part for part in parts if isinstance(part, kind)}

    @property
    def feature_names(self) -> set[str]:
        return {name for system in self.values() for name in system.feature_names}

    @property
    def uses_detector(self) -> bool:
        return bool(self.feature_names & {"attributes", "detected"})

    @property
    def for_new_images(self) -> list[str]:
        """The systems that need nothing but an image: no references, and no rule of the user's."""
        systems = [*self.rows, *self.of(RerankedSystem).values()]
        able = (row for row in systems if row.can_caption_new_images)
        return list(dict.fromkeys(row.name for row in able if not self.given_backbone(row)))

    def given_backbone(self, system: StudySystem) -> BackboneSettings | None:
        """Return the backbone, if any, whose features the system reads from files."""
        names, study = set(system.feature_names) - {"oracle"}, self.study
        used = [study.backbone] if names & FROZEN else []
        used += [study.detector_backbone] if names - FROZEN and study.backbone else []
        return next((backbone for backbone in used if backbone and backbone.is_given), None)

    def component(self, name: str) -> Component | None:
        if name not in self._components:
            self._components[name] = self._build(name)
        return self._components[name]

    def _build(self, name: str) -> Component | None:
        for sweep in (sweep for sweep in self.study.sweeps if sweep.name == name):
            swept = self.component(sweep.system)
            return SweptSystem(name, self.context, swept, list(sweep.points), sweep.choose_by)
        if name in self.substudy_points:
            return SweptSystem(name, self.context, self.component(self.points[name].system), [name])
        return next(filter(None, (family.named(name, self.context) for family in FAMILIES)), None)

    def _add(self, name: str) -> StudySystem:
        if name in self:
            return self[name]
        if ":" in name:
            raise InputError(f"systems: name a class under variants, as `mine: {{system: {name}}}`")
        whole = name.removesuffix(SELF_CRITICAL) in self.study.variants or name in self.points
        parts = [name] if whole else name.split("+")
        if len(set(parts)) < len(parts):
            raise InputError(f"systems: '{name}' names a model twice")
        found = self.component(name) if len(parts) == 1 else None
        if len(parts) > 1 or (isinstance(found, LanguageModel) and found.is_reranked):
            found = self._reranked(name, parts)
        if not isinstance(found, StudySystem):
            raise _unusable("systems:", name, [*BUILT_IN, *self.study.variants, *PLUGINS.installed])
        check_name(name)
        return self.setdefault(name, found)

    def _reranked(self, name: str, parts: Sequence[str]) -> RerankedSystem:
        """Build a re-ranked system from the names of its language model and its rescorers.

        If a rescorer is costly, the system with only the cheap rescorers is added to the study too,
        as the first pass.
        """
        model, names = self._part(parts[0], LanguageModel, name), list(parts[1:])
        rescorers = [self._part(part, Rescorer, name) for part in names if names != [LENGTH]]
        cheap = [rescorer.name for rescorer in rescorers if not rescorer.shortlist]
        if len(cheap) == len(rescorers):
            return RerankedSystem(name, self.context, model, rescorers, None)
        first = self._add("+".join([model.name, *(cheap or [LENGTH] * (not model.is_reranked))]))
        assert isinstance(first, RerankedSystem)
        return RerankedSystem(name, self.context, model, rescorers, first)

    def _part(self, name: str, kind: type[Kind], whole: str) -> Kind:
        """Find a model of this kind for the re-ranked system `whole`.

        An oracle is refused, because it has read the references.
        """

        def fits(name: str) -> bool:
            return isinstance(found := self.component(name), kind) and not found.is_oracle

        if not isinstance(found := self.component(name), kind) or not fits(name):
            known = [*DESCRIPTIONS, *self.study.variants, *self.study.rerank.scorers]
            raise _unusable(f"systems: in '{whole}',", name, filter(fits, known))
        return found

    def _substudy_changes(self, point: Point) -> dict[str, Any]:
        """Return the changes to the study file that make a point of a sweep.

        There are none if the point varies just one setting of a network, because that needs no
        substudy. A setting is looked up in the system first, and then in the study.
        """
        system, changes = self.component(point.system), {}
        for setting, value in point.values.items():
            root, blocks = setting.partition(".")[0], type(self.study).model_fields
            if system and system.block and (root in system.setting_names or root not in blocks):
                changes[f"{system.block}.{setting}"] = value
            else:
                changes[setting] = value
        first, *others = point.values
        of_a_network = isinstance(system, NeuralSystem) and not first.startswith("n_best")
        return changes if others or first in changes or not of_a_network else {}

    def _check_variants(self) -> None:
        study, neural = self.study, list(NeuralSystem.built_in)
        hidden = study.redefined_names & {*neural}
        for name in study.variants:
            if not isinstance(self.component(name), NeuralSystem | CustomSystem | PromptedSystem):
                prompted = [*PretrainedSystem.presets, *EndpointSystem.presets]
                known = [*neural, *prompted, *PLUGINS.installed, "module:Class"]
                raise _unusable(f"variants.{name}: the system", study.variant(name)[0], known)
        # By default `beam_sweep` names two built-in systems. Skip any that the study has hidden.
        for name in (name for name in study.beam_sweep.systems if name not in hidden):
            if not isinstance(self.component(name), NeuralSystem):
                raise _unusable("beam_sweep.systems:", name, neural)


def _unusable(place: str, name: str, known: Iterable[str]) -> InputError:
    return InputError(f"{place} '{name}' cannot be used; {choices(name, dict.fromkeys(known))}")
