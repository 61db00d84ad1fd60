import json

import pytest
from PIL import Image

from capstudy.data.needs import EVERYTHING
from capstudy.data.settings import DataSettings, SceneSettings
from capstudy.data.subsets import Subset
from capstudy.errors import InputError

TEST = ["1.png", "2.png", "3.png", "4.png"]
WEATHER = {"0.png": "rain", "1.png": "Rain", "2.png": "\uff53un.", "3.png": "snow", "4.png": ""}


@pytest.fixture
def data(tmp_path):
    rows = ["image,caption,weather"]
    for image, weather in WEATHER.items():
        Image.new("RGB", (8, 8)).save(tmp_path / image)
        rows += [f"{image},A wren.,{weather}", f"{image},A bird.,{weather}"]
    (tmp_path / "captions.csv").write_text("\n".join(rows))
    return DataSettings(name="own", path=str(tmp_path))


def among(subset, data):
    return subset.among(subset.grouping.groups(TEST, data, EVERYTHING))


def test_a_column_of_the_caption_file_chooses_test_images(data, caplog):
    assert among(Subset(column="weather", value="rain"), data) == ["1.png"]
    assert among(Subset(column="Weather", value=["sun", "snow"]), data) == ["2.png", "3.png"]
    assert "in none of its subsets (1): 4.png" in caplog.text


def test_a_table_of_its_own_may_spell_the_ids_in_another_way(data, tmp_path):
    table = tmp_path / "labels.json"
    table.write_text(json.dumps([{"image_id": n, "indoors": n > 2} for n in range(1, 5)]))
    assert among(Subset(column="indoors", value="true", file=str(table)), data) == TEST[2:]


@pytest.mark.parametrize(
    ("change", "table", "message"),
    [
        ({"value": "rian"}, None, "did you mean 'rain'"),
        ({"column": "wether"}, None, "wether"),
        ({"file": "nowhere.csv"}, None, "there is no file nowhere.csv"),
        ({}, "image_id,weather\n1,rain\n1,sun\n", "line 3: image 1 has both"),
        ({}, "image_id,weather\n77,rain\n", "no test image has a value"),
    ],
)
def test_a_faulty_subset_is_named(data, tmp_path, change, table, message):
    if table:
        (tmp_path / "labels.csv").write_text(table)
        change = {"file": str(tmp_path / "labels.csv")}
    with pytest.raises(InputError, match=message):
        among(Subset(**{"column": "weather", "value": "rain"} | change), data)


def test_scenes_need_a_table():
    with pytest.raises(InputError, match="name a `file`"):
        among(Subset(column="a", value="b"), DataSettings(name="s", scenes=SceneSettings()))
