"""How a system is shown: its title, colour, marker and footnotes, the same everywhere."""

from typing import NamedTuple

from capstudy.metrics.catalogue import TITLES
from capstudy.store.fingerprint import fingerprint
from capstudy.study.plan import Plan
from capstudy.systems.external.settings import TrainingIds
from capstudy.systems.neural.architectures import CONTROL, SELF_CRITICAL

MEASURES = {
    **TITLES,
    "perplexity": "Perplexity",
    "unique": "Unique captions, %",
    "seen_in_training": "Seen in training, %",
    "better": "Better, %",
    "better_or_equal": "Better or equal, %",
    "m1": "M1, %",
    "m2": "M2, %",
}
ORACLE = "Oracle: its attributes are read from the references, so it is a bound and not a system."


class Look(NamedTuple):
    title: str
    colour: str
    marker: str


# Devlin et al.'s systems take Okabe and Ito's colours, Yao et al.'s Paul Tol's. No palette keeps
# twenty colours apart for every reader, so markers differ too.
_LOOKS = {
    "1nn": Look("1-NN", "#999999", "v"),
    "knn": Look("k-NN", "#E69F00", "^"),
    "mrnn": Look("MRNN", "#0072B2", "o"),
    "d-me": Look("D-ME", "#009E73", "s"),
    "d-lstm": Look("D-LSTM", "#56B4E9", "D"),
    "d-me+dmsm": Look("D-ME+DMSM", "#D55E00", "P"),
    "d-me+mrnn": Look("D-ME+MRNN", "#CC79A7", "X"),
    "d-me+dmsm+mrnn": Look("D-ME+DMSM+MRNN", "#000000", "*"),
    CONTROL: Look("MRNN+length", "#6699CC", "h"),
    "lstm": Look("LSTM", "#332288", "o"),
    "lrcn": Look("LRCN", "#88CCEE", "s"),
    "lstm-a1": Look("LSTM-A1", "#44AA99", "v"),
    "lstm-a2": Look("LSTM-A2", "#999933", "^"),
    "lstm-a3": Look("LSTM-A3", "#CC6677", "D"),
    "lstm-a4": Look("LSTM-A4", "#117733", "<"),
    "lstm-a5": Look("LSTM-A5", "#882255", ">"),
    "lstm-a-oracle": Look("LSTM-A* (oracle)", "#777777", "*"),
    "soft-attention": Look("Soft attention", "#EE7733", "p"),
    "hard-attention": Look("Hard attention", "#CC3311", "h"),
    "semantic-attention": Look("Semantic attention", "#AA4499", "P"),
    "sentence-condition": Look("Sentence-condition", "#DDCC77", "X"),
}
_OTHER_COLOURS = ("#004488", "#997700", "#994455", "#6699CC", "#225522", "#663333", "#225555")
_OTHER_MARKERS = "dph8HPX"


def look(system: str) -> Look:
    """A user's own system keeps its name, and takes a colour and marker that the name decides."""
    if system in _LOOKS:
        return _LOOKS[system]
    if system.endswith(SELF_CRITICAL):
        start = look(system.removesuffix(SELF_CRITICAL))
        return Look(f"{start.title}, self-critical", start.colour, "d")
    marker, colour = divmod(int(fingerprint(system), 16), len(_OTHER_COLOURS))
    return Look(system, _OTHER_COLOURS[colour], _OTHER_MARKERS[marker % len(_OTHER_MARKERS)])


def title(plan: Plan, system: str) -> str:
    """A variant of the oracle is marked as one, whatever its name."""
    own = look(system).title
    return f"{own} (oracle)" if plan.study.is_oracle(system) and "(oracle)" not in own else own


def remarks(plan: Plan, system: str) -> list[str]:
    """What a reader must know of a row before comparing it with another."""
    study, notes = plan.study, []
    if study.is_oracle(system):
        notes.append(ORACLE)
    if study.is_tuned(system):
        notes.append("Tuned for a caption score on the validation split.")
    if system == CONTROL:
        notes.append(
            "Control: the MRNN, with a bonus for length tuned as the re-ranking weights are."
        )
    if system in study.neural and (seeds := study.neural[system].settings.seeds) > 1:
        notes.append(f"An ensemble of {seeds} models.")
    for outside in (outside for outside in study.outside if outside.name == system):
        source = outside.trained_on
        data = "the images of a list" if isinstance(source, TrainingIds) else source
        notes.append(f"An outside system, trained on: {data}.")
    return notes
