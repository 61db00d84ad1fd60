"""The families of systems, and the built-in names that they bring."""

from capstudy.systems.base import Component
from capstudy.systems.custom.system import CustomSystem
from capstudy.systems.description import Description
from capstudy.systems.maxent.system import MaxEntModel
from capstudy.systems.neural.system import NeuralSystem
from capstudy.systems.prompted.endpoint import EndpointSystem
from capstudy.systems.prompted.pretrained import PretrainedSystem
from capstudy.systems.reranked.system import DmsmRescorer, RerankedSystem, RuleRescorer
from capstudy.systems.retrieval.system import Consensus, NearestNeighbour
from capstudy.systems.settings import SystemSettings
from capstudy.systems.siglip.system import SiglipRescorer

# To resolve a name, each family is asked in turn whether it has a member with that name.
FAMILIES: tuple[type[Component], ...] = (
    NearestNeighbour, Consensus, MaxEntModel, DmsmRescorer, RuleRescorer, NeuralSystem,
    PretrainedSystem, EndpointSystem, CustomSystem, SiglipRescorer,
)  # fmt: skip
DESCRIPTIONS = {
    name: description for family in FAMILIES for name, description in family.built_in.items()
} | RerankedSystem.built_in
# The names that can be a row of the tables. A model that only rescores cannot.
BUILT_IN = [
    name for name in DESCRIPTIONS if name not in (*DmsmRescorer.built_in, *SiglipRescorer.built_in)
]


def describe(name: str) -> Description:
    """Describe a system that a table names, though the study may not have it."""
    return DESCRIPTIONS.get(name) or NeuralSystem.describe(name)


def is_hidden(name: str, study: SystemSettings) -> bool:
    """Whether this is a built-in name, which in this study stands for something else."""
    return name in DESCRIPTIONS and study.hides(name)
