import json
import os
import sys

import pytest
from graph import Workspace

from capstudy.data.dataset import load_dataset
from capstudy.data.readers.captions import read_references
from capstudy.data.settings import DataSettings, SplitSettings
from capstudy.errors import InputError
from capstudy.registry import PluginError

XML = "<set>{}</set>".format(
    "".join(f'<img name="{n}.jpg"><c>A  dog {n}</c><c>Cat</c></img>' for n in range(10))
)
SOURCE = """
from xml.etree import ElementTree

import capstudy

class Xml(capstudy.Reader):
    def recognises(self, file):
        return file.text.startswith("<set>")

    def read(self, file):
        for image in ElementTree.fromstring(file.data):
            yield {"image_id": image.get("name"), "caption": [own.text for own in image]}

class Evaluated(capstudy.Reader):
    def read(self, file):
        return eval(file.text)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "own_readers.py").write_text(SOURCE)
    (tmp_path / "set.xml").write_text(XML)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    sys.modules.pop("own_readers", None)


def test_a_study_names_a_reader(folder):
    for n in range(10):
        (folder / f"{n}.jpg").write_text(str(n))
    data = {"name": "mine", "path": "set.xml"}
    with pytest.raises(InputError, match="has no usual header"):
        load_dataset(DataSettings(**data), SplitSettings())
    assert "own_readers" not in sys.modules
    found = load_dataset(DataSettings(**data, reader="own_readers:Xml"), SplitSettings()).captions
    assert found.loc[found["image_id"] == "3.jpg", "caption"].tolist() == ["A dog 3", "Cat"]


def test_the_command_names_a_reader(folder):
    (folder / "mine.json").write_text(json.dumps({"1.jpg": "a dog 1", "2.jpg": "cat"}))
    command = ["score", "mine.json", "--references", "set.xml", "--reader", "own_readers:Xml"]
    printed = Workspace(folder).call("capstudy", *command, "--metrics", "rouge_l", "--as-is").stdout
    assert "ROUGE-L              100.0" in printed


@pytest.mark.parametrize(
    ("text", "reader"),
    [(XML, "own_readers:Xml"), ("0.jpg,A dog 0\n0.jpg,Cat\n", None)],
    ids=["named", "recognised"],
)
def test_a_pipe_is_read_once(folder, text, reader):
    output, entry = os.pipe()
    os.write(entry, text.encode())
    os.close(entry)
    assert read_references(f"/dev/fd/{output}", reader)["0.jpg"] == ["A dog 0", "Cat"]
    os.close(output)


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        ("1 / 0", "failed on .*ZeroDivisionError"),
        ("None", "failed on .*TypeError"),
        ("[('1', 'a dog')]", "as entry 1 of"),
        ("[{'image_id': 1, 'caption': 'a'}, {'caption': 'b'}]", "as entry 2 of"),
        ("[{'image_id': 1, 'caption': None}]", "as entry 1 of"),
        ("[{'image_id': 1, 'caption': [['a', 'dog']]}]", "as entry 1 of"),
        ("[{'image_id': 1, 'caption': 'a', 'splt': 'val'}]", "as entry 1 of"),
    ],
)
def test_a_fault_names_the_class(folder, returned, message):
    (folder / "returned").write_text(returned)
    with pytest.raises(PluginError, match=f"^own_readers:Evaluated .*{message}"):
        read_references("returned", "own_readers:Evaluated")


@pytest.mark.parametrize(
    ("reader", "message"),
    [
        ("own_readers:Xml", "not in the layout that the reader own_readers:Xml reads"),
        ("coco", "not in the layout that the reader coco reads"),
        ("yaml", "There is no reader 'yaml'; choose from sidecars, webdataset"),
    ],
)
def test_a_named_reader_is_the_only_one_tried(folder, reader, message):
    (folder / "table.csv").write_text("image,caption\n1,a dog\n")
    assert read_references("table.csv", "table") == {"1": ["a dog"]}
    with pytest.raises(InputError, match=message):
        read_references("table.csv", reader)
