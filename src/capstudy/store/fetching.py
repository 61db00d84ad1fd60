"""Fetching a small file once. COCO's archives need a download that resumes: see data/archives."""

import logging
from pathlib import Path


def fetch(address: str, path: Path, sha256: str | None = None) -> Path:
    """Fetch the file unless it is there and whole. A wrong checksum raises a `ValueError`."""
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(timeout=60, chunk_size=2**20)
    return Path(pooch.retrieve(address, sha256, path.name, path.parent, downloader=downloader))
