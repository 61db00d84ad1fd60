"""Which build of faiss is installed. Asking does not import it."""

from importlib import metadata


def has_faiss_gpu() -> bool:
    names = "faiss-gpu", "faiss-gpu-cu12"
    return any(any(metadata.distributions(name=name)) for name in names)
