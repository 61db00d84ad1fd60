"""Features from files, in each layout, and from COCO's instances."""

import json
import sys
from base64 import b64encode

import h5py
import numpy as np
import pandas as pd
import pytest
from caption_studies import write_json, write_references
from graph import Workspace
from safetensors.numpy import save_file

from capstudy.errors import InputError
from capstudy.features.given.packing import write_packs
from capstudy.features.given.sources import open_source
from capstudy.features.settings import BackboneSettings
from capstudy.features.stored import read_features

IDS = [7, 42, 100, 9]
REGIONS = np.random.default_rng(0).random((4, 4, 5)).astype(np.float16).astype(np.float32)
VECTORS = REGIONS.mean(1)
NAMES = {str(image): f"val2014/COCO_val2014_{image:012}.jpg" for image in (100, 7, 42)}
ROWS = [2, 0, 1]


def hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        for name, values in arrays.items():
            file[name] = values


def each(folder, save, arrays=REGIONS):
    folder.mkdir()
    for image, values in zip(IDS, arrays, strict=True):
        save(folder / str(image), values)


def tsv(path, rows=range(4), between="640\t480", quoted="{}"):
    path.parent.mkdir(exist_ok=True)
    texts = [quoted.format(b64encode(REGIONS[row]).decode()) for row in rows]
    lines = (
        f"{IDS[row]}\t{between}\t4\tAAAA\t{text}\r\n" for row, text in zip(rows, texts, strict=True)
    )
    path.write_text("".join(lines))


def att(path, values):
    np.savez_compressed(path, feat=values.reshape(2, 2, 5))


FILES = [f"COCO_val2014_{image:012}.jpg" for image in IDS]
WITH_REGIONS = {
    "a.npz": lambda path: np.savez(path, ids=IDS, features=REGIONS),
    "b.npz": lambda path: np.savez_compressed(path, ids=FILES, features=VECTORS, regions=REGIONS),
    "c.npz": lambda path: np.savez(path, **dict(zip(FILES, REGIONS, strict=True))),
    "d.npz": lambda path: np.savez(path, ids=IDS, features=np.asfortranarray(REGIONS)),
    "e.npz": lambda path: np.savez(
        path, ids=IDS, features=REGIONS.reshape(4, 2, 2, 5).transpose(0, 3, 1, 2)
    ),
    "a.safetensors": lambda path: save_file({"ids": np.array(IDS), "features": REGIONS}, path),
    "b.safetensors": lambda path: save_file(
        {"features": REGIONS}, path, {"ids": json.dumps(FILES)}
    ),
    "a.h5": lambda path: hdf5(path, {"ids": FILES, "features": REGIONS}),
    "b.hdf5": lambda path: hdf5(
        path,
        {
            f"{i}_{kind}": r
            for i, r in zip(IDS, REGIONS, strict=True)
            for kind in ("features", "boxes")
        },
    ),
    "a.parquet": lambda path: pd.DataFrame(
        {"image_id": IDS, "features": REGIONS.tolist()}
    ).to_parquet(path),
    "cocobu_att": lambda path: each(path, att),
    "cocotalk": lambda path: (
        each(path.with_name("cocotalk_att"), att),
        each(path.with_name("cocotalk_fc"), np.save, VECTORS),
    ),
    "a.tsv": tsv,
    "lxmert.tsv": lambda path: tsv(path, between="1\t2\ta\tb\tc\td", quoted="b'{}'"),
    "trainval": lambda path: (tsv(path / "x.tsv.0", [0, 3]), tsv(path / "x.tsv.1", [1, 2])),
}
VECTORS_ALONE = {
    "v.npz": lambda path: np.savez(path, ids=np.array(IDS, float), features=VECTORS),
    "v.parquet": lambda path: pd.DataFrame({"id": FILES, "embedding": list(VECTORS)}).to_parquet(
        path
    ),
    "cocobu_fc": lambda path: each(path, np.save, VECTORS[:, None]),
}


def packed(path, parts=("vectors",)):
    source = open_source(BackboneSettings(source="file", name="x", path=str(path)), ".")
    files = {part: str(path.with_name(f"{part}.pack")) for part in parts}
    write_packs(source, NAMES, files)
    return source, [read_features(file) for file in files.values()]


@pytest.mark.parametrize("name", WITH_REGIONS)
def test_each_layout_gives_each_image_its_own_regions_and_their_mean(tmp_path, name):
    WITH_REGIONS[name](tmp_path / name)
    source, (vectors, regions) = packed(tmp_path / name, ("vectors", "regions"))
    assert source.region_shape() == (4, 5)
    np.testing.assert_allclose(vectors, VECTORS[ROWS], rtol=1e-6)
    np.testing.assert_array_equal(regions, REGIONS[ROWS])


@pytest.mark.parametrize("name", VECTORS_ALONE)
def test_each_layout_of_vectors(tmp_path, name):
    VECTORS_ALONE[name](tmp_path / name)
    source, (vectors,) = packed(tmp_path / name)
    assert source.region_shape() is None
    np.testing.assert_array_equal(vectors, VECTORS[ROWS])


def spoiled(value):
    return {
        "ids": IDS,
        "features": np.where(np.arange(4)[:, None] == 1, value, VECTORS.astype(float)),
    }


@pytest.mark.parametrize(
    ("arrays", "said"),
    [
        ({"ids": [7, 42, 8, 9], "features": VECTORS}, "no features for 1 of 3 images: 100"),
        ({"ids": [7, 42, 100, 42], "features": VECTORS}, "image 42 is there twice"),
        ({"ids": IDS, "features": VECTORS.T}, "4 ids, but 5 rows"),
        (spoiled(np.nan), "image 42 has features that are NaN"),
        (spoiled(1e300), "image 42 has features that are too large"),
        (spoiled(0), "image 42 has features that are all zero"),
        (
            {"7": VECTORS[0], "42": VECTORS[1, :3], "100": VECTORS[2]},
            r"image 42 have the shape \(3,\)",
        ),
        ({"features": VECTORS}, "needs both `ids` and `features`"),
        ({"ids": np.array(FILES, object), "features": VECTORS}, "cannot be read.*allow_pickle"),
    ],
)
def test_a_fault_is_named(tmp_path, arrays, said):
    np.savez(tmp_path / "x.npz", **arrays)
    with pytest.raises(InputError, match=said):
        packed(tmp_path / "x.npz")
    assert not (tmp_path / "vectors.pack").exists()


@pytest.mark.parametrize("name", ["a.npz", "a.safetensors", "a.h5", "a.parquet", "a.tsv"])
def test_a_file_that_is_cut_short_is_named(tmp_path, name):
    WITH_REGIONS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 5 // 8])
    with pytest.raises(InputError, match=f"{name}.* cannot be read"):
        packed(path)


def test_a_pickle_is_refused(tmp_path):
    (tmp_path / "x.pt").write_bytes(b"anything")
    with pytest.raises(InputError, match="pickle"):
        packed(tmp_path / "x.pt")


def test_regions_of_varying_number_give_vectors_and_are_refused_as_regions(tmp_path):
    varying = [regions[: 2 + row % 2] for row, regions in enumerate(REGIONS)]
    each(tmp_path / "att", np.save, varying)
    np.testing.assert_allclose(
        packed(tmp_path / "att")[1][0], [varying[row].mean(0) for row in ROWS]
    )
    with pytest.raises(InputError, match=r"regions of image 42 .* need equally many regions"):
        packed(tmp_path / "att", ("vectors", "regions"))


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["npz", "h5", "parquet"])
def test_memory_does_not_grow_with_the_file(tmp_path, suffix):
    code = """
import sys
from capstudy.features.given.packing import write_packs
from capstudy.features.given.sources import open_source
from capstudy.features.settings import BackboneSettings
from capstudy.store.memory import peak_mb
source = open_source(BackboneSettings(source="file", name="x", path=sys.argv[1]), ".")
write_packs(source, {image: image for image in source.ids()}, {"vectors": "pack"})
print(peak_mb())
"""
    peaks = []
    for count in (500, 3000):
        path, values = (
            tmp_path / f"{count}.{suffix}",
            np.random.default_rng(0).random((count, 8192), "f"),
        )
        arrays = {"ids": np.arange(count), "features": values}
        if suffix == "parquet":
            pd.DataFrame({"ids": arrays["ids"], "features": list(values)}).to_parquet(path)
        else:
            hdf5(path, arrays) if suffix == "h5" else np.savez(path, **arrays)
        peaks.append(
            float(Workspace(tmp_path).call(sys.executable, "-c", code, path).stdout.split()[-1])
        )
    assert peaks[1] - peaks[0] < 30, "the larger file has 78 MB more"


def test_the_vector_of_objects_by_hand(tmp_path):
    boxes = [(1, 18, [0, 0, 10, 10]), (1, 18, [5, 5, 50, 40]), (1, 17, [0, 0, 20, 25])]
    instances = {
        "categories": [{"id": 18, "name": "dog"}, {"id": 17, "name": "cat"}],
        "images": [{"id": image, "width": 100, "height": 80} for image in (1, 2)],
        "annotations": [{"image_id": i, "category_id": c, "bbox": box} for i, c, box in boxes],
    }
    write_json(tmp_path / "annotations/instances_val2014.json", instances)
    source = open_source(BackboneSettings(source="objects", name="coco"), str(tmp_path))
    with_objects, without = (features.vector for _, features in source.read({0, 1}))
    counts = 0.15 * np.log([2, 3])
    assert with_objects == pytest.approx([0.3, 0.3, *counts, 0.25, 0.5, 0])
    assert without == pytest.approx([0] * 6 + [0.3])


@pytest.mark.slow
def test_a_study_trains_on_features_from_a_file_and_has_no_photograph(tmp_path):
    write_references(tmp_path)
    regions = np.random.default_rng(0).random((100, 3, 8), np.float32)
    np.savez(tmp_path / "mine.npz", ids=np.arange(101, 201), features=regions[:, 0])
    study, brief = Workspace(tmp_path), {"embedding": 8, "hidden": 8, "training": {"epochs": 1}}
    study.write_study(
        {
            "data": {"name": "made-up", "path": "references.json"},
            "backbone": {"source": "file", "name": "mine", "path": "mine.npz"},
            "systems": ["knn", "lstm", "lstm-a3", "soft-attention"],
            "knn": {"k": 2, "m": 2},
            "lstm": brief,
            "detector": {"training": {"epochs": 1}, "baseline": {"epochs": 1}},
            "evaluation": {"metrics": ["bleu", "cider_d"]},
            "compute": {"threads": 1},
        }
    )
    assert "soft-attention needs regions" in study.snakemake(check=False).stdout
    np.savez(tmp_path / "mine.npz", ids=np.arange(101, 200), features=regions[:99])
    assert "no features for 1 of 100 images: 200" in study.snakemake(check=False).stdout
    assert not (study.results / "models").exists() or not [
        *study.results.glob("models/**/*.safetensors")
    ]

    np.savez(tmp_path / "mine.npz", ids=np.arange(200, 100, -1), features=regions[::-1])
    study.snakemake()
    tested = pd.read_parquet(study.results / "data/images.parquet").query("split == 'test'")
    stored = read_features(study.results / "features/frozen-regions.test.safetensors")
    np.testing.assert_allclose(stored, regions[tested["image_id"].astype(int) - 101], atol=1e-3)
    assert len(study.table("overlap")) == 4
    assert not (study.results / "figures/example_captions.png").exists()
    (tmp_path / "mine.npz").rename(tmp_path / "moved.npz")
    study.change_study(backbone={"path": "moved.npz"})
    assert not study.pending()
    said = study.call("capstudy", "caption", "x.jpg", "--study", "tiny", check=False).stdout
    assert "trained on the features mine, which are read from files" in said
