"""The stored results with which a system captions new photographs. It imports no torch."""

from capstudy.study.model import Study
from capstudy.systems.neural.architectures import RETRIEVAL

DETECTOR = "detector/noisy-or/model.safetensors"
# The features that owe nothing to the detector.
FROZEN = {"frozen", "frozen-regions"}


def parts(study: Study, system: str) -> list[str]:
    """The system itself; or if it is re-ranked, its lists' model and then its scorers."""
    reranking = study.reranked.get(system)
    return [reranking.lists, *reranking.scorers] if reranking else [system]


def channels(study: Study, system: str) -> set[str]:
    """The kinds of features that the system reads."""
    found = set()
    for part in parts(study, system):
        if part in study.neural:
            found |= set(study.neural[part].channels.values())
        elif part == "d-me":
            found |= {"detected"}
        else:
            found |= {(part == "dmsm" and study.dmsm.image_vector) or study.image_vector}
    return found | {"attributes"} if "detected" in found else found


def weights(study: Study, model: str) -> list[str]:
    seeds = (
        [f"/seed-{seed}" for seed in study.neural[model].seeds] if model in study.neural else [""]
    )
    return [f"models/{model}{seed}/model.safetensors" for seed in seeds]


def files(study: Study, system: str) -> list[str]:
    """Paths below the study's folder."""
    read = channels(study, system)
    needed = [DETECTOR] if read - FROZEN else []
    needed += (
        ["detector/calibration.safetensors", "detector/words.json"] if "detected" in read else []
    )
    if system in RETRIEVAL:
        needed += [
            f"features/{study.image_vector}.train.safetensors",
            "data/captions.train.parquet",
        ]
        return needed + (["knn/best.json"] if system == "knn" else [])
    needed += [file for part in parts(study, system) for file in weights(study, part)]
    return needed + ([f"rerank/{system}.json"] if system in study.reranked else [])


def search_settings(study: Study, system: str) -> dict[str, object]:
    """The settings that shape the captions, and that those files do not reflect."""
    if system in RETRIEVAL:
        return {"seed": study.seed} if system == "1nn" else {"similarity": study.knn.similarity}
    if system not in study.reranked:
        return study.neural[system].settings.search.plain()
    return study.lists[study.reranked[system].lists].plain()
