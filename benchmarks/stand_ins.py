"""COCO's real captions, with made-up photographs and features, at any share of its size."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import coco_annotations
from PIL import Image
from scipy import sparse

from capstudy.data.settings import SPLITS
from capstudy.data.stored import IMAGES, read_split
from capstudy.features.detector.labels import FUNCTION_WORDS, mentions
from capstudy.features.packs import pack_digests
from capstudy.features.stored import FEATURES
from capstudy.store.arrays import write_array
from capstudy.store.tables import read_table
from capstudy.study.plan import Plan
from capstudy.text.vocabulary import by_frequency

_FC7 = 4096


def write_coco(folder: Path, one_in: int) -> None:
    """In COCO's layout. Each photograph is a grey square, with its id as a comment."""
    (folder / "annotations").mkdir(parents=True)
    grey = Image.new("RGB", (16, 16), "grey")
    for part in ("train", "val"):
        source = coco_annotations(part, folder.parent / "captions")
        whole = json.loads(source.read_text())
        images = whole["images"][::one_in]
        kept = {image["id"] for image in images}
        captions = [
            annotation for annotation in whole["annotations"] if annotation["image_id"] in kept
        ]
        text = json.dumps({**whole, "images": images, "annotations": captions})
        (folder / "annotations" / source.name).write_text(text)
        (folder / f"{part}2014").mkdir()
        for image in images:
            grey.save(buffer := io.BytesIO(), "JPEG", comment=str(image["id"]))
            (folder / f"{part}2014" / image["file_name"]).write_bytes(buffer.getvalue())


def write_features(work: Path, plan: Plan) -> None:
    """In place of extraction: a noisy projection of the words of each image's captions.

    So an image's neighbours have like captions, and the detector finds as many words as it might.
    """
    snapshot = work / plan.manifest.snapshot
    splits = [read_split(snapshot / f"captions.{split}.parquet") for split in SPLITS]
    words = [word for word, _ in by_frequency(splits[0].tokens) if word not in FUNCTION_WORDS]
    bags = sparse.csr_array(np.vstack([mentions(split, words[:1000]) for split in splits]))
    ids = pd.Index([image for split in splits for image in split.image_ids])
    named = read_table(snapshot / "images.parquet", IMAGES).set_index("digest")["image_id"]
    random = np.random.default_rng(0)
    projection = random.standard_normal((1000, _FC7), np.float32)
    files = plan.extractions["frozen"].packs, plan.extractions["regions"].packs
    for vector_file, region_file in zip(*files, strict=True):
        rows = ids.get_indexer(named[pack_digests(vector_file)])
        noise = random.standard_normal((len(rows), 1000), np.float32)
        vectors = np.maximum(0, (bags[rows].toarray() + noise / 3) @ projection)
        write_array(work / vector_file, vectors, FEATURES)
        write_array(work / region_file, vectors[:, None].astype(np.float16), FEATURES)
