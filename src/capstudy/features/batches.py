"""Photographs as batches of tensors, decoded while the network works on the batch before."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import torch
from PIL.Image import Image
from torch import Tensor

from capstudy.data.photographs import load_image

Preprocess = Callable[[Image], Tensor]


def pixel_batches(batches: Iterable[Sequence[Path]], preprocess: Preprocess) -> Iterator[Tensor]:
    """Yield (batch, 3, height, width) for each list of photographs, in order."""
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        pending: list[Future[Tensor]] = []
        for paths in batches:
            ahead = [pool.submit(lambda path: preprocess(load_image(path)), path) for path in paths]
            if pending:
                yield torch.stack([future.result() for future in pending])
            pending = ahead
        if pending:
            yield torch.stack([future.result() for future in pending])


def in_batches(paths: Sequence[Path], device: torch.device) -> list[Sequence[Path]]:
    """Cut photographs into batches for inference. A CPU gets small batches, which fit its cache."""
    size = 64 if device.type == "cuda" else 8
    return [paths[start : start + size] for start in range(0, len(paths), size)]
