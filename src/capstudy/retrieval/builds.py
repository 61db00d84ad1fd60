"""Which build of faiss is installed. Asking does not import it."""

from importlib import metadata


def has_faiss_gpu() -> bool:
    return any(metadata.distributions(name="faiss-gpu"))
