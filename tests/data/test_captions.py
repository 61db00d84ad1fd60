import csv
import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from capstudy.data import limits
from capstudy.data.readers.captions import read_caption_columns, read_references
from capstudy.data.readers.decoding import decode
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError

ROWS = [
    ("007", 'A café, with a "big" sign; open.'),
    ("007", "NA"),
    ("12", "null"),
    ("12", "None"),
    ("12", "42"),
    ("13", "=SUM(A1) <script> $x_1$ 50% & {more} a ||| b"),
]
RECORDS = [{"image_id": image, "caption": caption} for image, caption in ROWS]


def delimited(delimiter=",", header=("image_id", "caption"), rows=ROWS, **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n", **options).writerows([header, *rows])
    return text.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def parquet(records):
    data = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), data)
    return data.getvalue()


@pytest.fixture
def saved(tmp_path):
    """Files get no suffix, so that only their contents can tell the format."""

    def save(contents):
        if isinstance(contents, dict | list):
            contents = json.dumps(contents)
        path = tmp_path / "captions"
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    return save


def pairs(path, columns=None):
    found = read_caption_columns(path, columns)
    return list(zip(found["image_id"], found["caption"], strict=True))


GROUPED = {image: [text for owner, text in ROWS if owner == image] for image, _ in ROWS}
SAME_TABLE = {
    "csv": delimited(),
    "tsv": delimited("\t"),
    "semicolons": delimited(";"),
    "bars": delimited("|"),
    "all quoted": delimited(quoting=csv.QUOTE_ALL),
    "bom": delimited().encode("utf-8-sig"),
    "crlf": delimited().replace("\n", "\r\n"),
    "cr": delimited().replace("\n", "\r"),
    "utf-16": delimited("\t").encode("utf-16"),
    "utf-32": delimited().encode("utf-32"),
    "windows-1252": delimited().encode("cp1252"),
    "decomposed accents": delimited().replace("é", "e\u0301"),
    "title": "Captions, second round\n\n" + delimited(";"),
    "excel's separator line": "sep=;\n" + delimited(";"),
    "empty rows": delimited().replace("\n", "\n\n,\n"),
    "trailing delimiters": delimited().replace("\n", ",,\n"),
    "headers": delimited(header=(" Image ID", "CAPTION ")),
    "joined files": delimited(rows=ROWS[:2]) + delimited(rows=ROWS[2:]),
    "no header": delimited().partition("\n")[2],
    "flickr tokens": "".join(f"{image}#{n}\t{text}\n" for n, (image, text) in enumerate(ROWS)),
    "quoted tokens": delimited(
        ";", rows=[(f"{image}#0", text) for image, text in ROWS], quoting=csv.QUOTE_ALL
    ).partition("\n")[2],
    "tokens with colours and no-break spaces": "".join(
        f"\x1b[32m{image}#en#0\xa0{text}\x1b[0m\n" for image, text in ROWS
    ),
    "markdown fence": f"```csv\n{delimited()}```\n",
    "colour codes": delimited().replace("null", "\x1b[32mnull\x1b[0m"),
    "a column a caption": delimited(
        header=("id", "caption 1", "caption 2", "caption 3"),
        rows=[(image, *texts) for image, texts in GROUPED.items()],
    ),
    "printed lists": delimited(rows=[(image, str(texts)) for image, texts in GROUPED.items()]),
    "records": RECORDS,
    "wrapped records": {"version": 2, "results": RECORDS},
    "json in utf-16": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "json lines": "\n\n".join(map(json.dumps, RECORDS)),
    "mapping": GROUPED,
    "bare coco": {"annotations": [{"id": n, **record} for n, record in enumerate(RECORDS)]},
    "parquet": parquet(RECORDS),
    "parquet lists": parquet(
        [{"image": {"bytes": b"\xff", "path": i}, "captions": c} for i, c in GROUPED.items()]
    ),
    "xlsx": workbook([["Notes"]], [["Round 2"], [], ["Image ID", "Caption"], *ROWS]),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_gives_the_same_rows(saved, form):
    assert pairs(saved(SAME_TABLE[form])) == ROWS


def test_numbers_in_cells_are_read_as_typed(saved):
    assert pairs(saved(workbook([["id", "text"], [7.0, 42]]))) == [("7", "42")]
    assert pairs(saved([{"image_id": 7.0, "caption": 42}])) == [("7", "42")]


def test_coco_file_names_come_from_the_images_block(saved):
    coco = {
        "images": [{"id": 5, "file_name": "b.jpg"}, {"id": "9", "file_name": "a.jpg"}],
        "annotations": [{"id": 5, "image_id": 9, "caption": "A dog"}],
    }
    assert read_caption_columns(saved(coco)) == {
        "image_id": ["9"],
        "caption": ["A dog"],
        "file": ["a.jpg"],
    }


def test_karpathy_ids_are_cocoid_and_never_imgid(saved):
    image = {
        "imgid": 0,
        "filename": "x.jpg",
        "split": "restval",
        "sentences": [{"raw": "A Dog.", "tokens": ["a", "dog"]}, {"tokens": ["a", "pup"]}],
    }
    assert pairs(saved({"images": [image]})) == [("x.jpg", "A Dog."), ("x.jpg", "a pup")]
    coco = {"images": [{**image, "cocoid": 391, "filepath": "val2014"}], "dataset": "coco"}
    assert {name: column[0] for name, column in read_caption_columns(saved(coco)).items()} == {
        "image_id": "391",
        "caption": "A Dog.",
        "file": "val2014/x.jpg",
        "split": "restval",
    }


def test_flickr30k_with_its_broken_line_and_loose_quotes(saved):
    text = (
        "image_name| comment_number| comment\n"
        '1.jpg| 0| " Stop " says a sign , in red\n'
        "1.jpg| 4   A dog runs .\n"
        "2.jpg| 0| left ||| right\n"
    )
    captions = [caption for _, caption in pairs(saved(text))]
    assert captions == ['" Stop " says a sign , in red', "A dog runs .", "left ||| right"]


def test_an_open_quote_in_a_tab_file_swallows_no_rows(saved):
    expected = [("a.jpg", '"Open'), ("b.jpg", "Shut")]
    assert pairs(saved('image\tcaption\na.jpg\t"Open\nb.jpg\tShut\n')) == expected
    assert pairs(saved('a.jpg#0\t"Open\nb.jpg#0\tShut\n')) == expected


def test_unquoted_commas_in_a_last_caption_column_are_text(saved):
    assert pairs(saved("image,caption\na.jpg,red, white, blue\n")) == [
        ("a.jpg", "red, white, blue")
    ]


@pytest.mark.parametrize("space", ["\n", "\r", "\r\n", "\t", "\u2028", "\x85", "\x0b", "\xa0"])
def test_a_break_inside_a_caption_is_a_space(saved, space):
    rows = [("1", f"a{space}dog"), ("2", "a cat")]
    forms = [delimited(rows=rows, quoting=csv.QUOTE_ALL), dict(rows)]
    if "\n" not in space:
        forms.append("".join(f"{image}#0\t{text}\n" for image, text in rows))
    for form in forms:
        assert pairs(saved(form)) == [("1", "a dog"), ("2", "a cat")]


def test_blank_references_are_dropped_with_a_warning(saved, caplog):
    path = saved({"1": ["", "a dog", " ... "], "2": ["?!"], "3": ["🐕"]})
    assert read_references(path) == {"1": ["a dog"], "3": ["🐕"]}
    assert "only punctuation (3), of 1, 2" in caplog.text


def test_half_an_emoji_does_not_crash(saved):
    assert read_references(saved({"1": "dog \ud83d"})) == {"1": ["dog \ufffd"]}


def test_other_scripts_in_an_ascii_locale_and_without_pandas(saved):
    program = (
        "import sys; from capstudy.data.readers.captions import read_references as read;"
        "print(ascii(read(sys.argv[1])), 'pandas' in sys.modules)"
    )
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-c", program, saved('{"1": "犬 كلب 🐕"}')]
    printed = subprocess.check_output(command, env=os.environ | locale, text=True)
    assert printed == ascii({"1": ["犬 كلب 🐕"]}) + " False\n"


def test_chosen_columns(saved):
    path = saved("shot,english,german\na.jpg,dog,Hund\n")
    assert pairs(path, ColumnSettings(file="Shot", caption="german")) == [("a.jpg", "Hund")]


FAULTS = {
    "is empty": "\n",
    "holds no captions": "image,caption\n",
    "holds sentences.*\nIts columns are shot, words": "shot,words\na,b\n",
    "text, description could hold": "image,text,description\na,b,c\n",
    "caption, Caption have one name": "image,caption,Caption\na,b,c\n",
    "line 3: nothing under 'image'": "image,caption\na,b\n,c\n",
    "line 2: a quotation mark is not closed": 'image,caption\na,"b\nc,d\n',
    "line 2: more cells than the 3 headers": "image,caption,split\na,red, white,train\n",
    "line 2: expected an image and a caption": "a.jpg#0\ta\ndog\n",
    "the encoding is mixed": "image,caption\na,é\n".encode() + b"b,\xe9\n",
    "is mixed or unknown": "image,caption\n1,Собака бежит по траве\n".encode("cp1251"),
    "is not text; save it as UTF-8": delimited().encode("utf-16-be"),
    "line 2, column 1: not valid JSON": '[{"image_id": 1, "caption": "a"},\n',
    "line 1, column 1: not valid JSON": "// a comment\n[]",
    "entry 2: nothing under 'id'": {"id": {"0": 7}, "caption": {"0": "a", "1": "b"}},
    "entry 2: nothing under 'image_id'": [RECORDS[0], {"caption": "a"}],
    "entry 2: 'image_id' must be a text": [RECORDS[0], {"image_id": [1, 2], "caption": "a"}],
    "entry 1: expected an object": ["a dog"],
    "none of its columns holds sentences": {"images": [{"id": 1, "file_name": "a.jpg"}]},
    "choose with caption=column2 in": "a.jpg,a dog runs,train\nb.jpg,a cat naps,val\n",
    "limit of 1,000,000 characters a line": "," * 1_000_001,
    "is not text": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "save it as plain xlsx": b"\xd0\xcf\x11\xe0\xa1\xb1",
    "not a readable workbook": SAME_TABLE["xlsx"][:200],
    "not readable as Parquet": SAME_TABLE["parquet"][:200],
    "each hold such a table": workbook(*[[["id", "caption"], [1, "a"]]] * 2),
    "line 2: a caption is past the limit of 10,000": "id,caption\n1," + "a" * 10_001,
    "line 2: a caption is past the limit": "id,caption\n1," + "a" * 200_000,
    "limit of 32 levels": "[" * 100_000,
    "number too long": '[{"image_id": ' + "1" * 5000 + "}]",
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named_with_its_file(saved, message):
    path = saved(FAULTS[message])
    with pytest.raises(InputError, match=message) as raised:
        read_references(path)
    assert str(raised.value).startswith(str(path))
    assert str(raised.value).count("\n") <= 1


def test_brackets_in_captions_are_not_nesting(saved):
    caption = '\\"' + "[{" * 100 + "\\"
    assert pairs(saved({"1": caption, "2": caption})) == [("1", caption), ("2", caption)]


def test_a_huge_file_is_refused_unread(saved):
    path = saved("")
    os.truncate(path, 2**36)
    with pytest.raises(InputError, match="past the limit of 536,870,912 bytes"):
        read_references(path)


def test_a_workbook_is_measured_before_it_is_unpacked(saved, monkeypatch):
    path = saved(SAME_TABLE["xlsx"])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(10**6))
    monkeypatch.setattr(limits, "FILE_BYTES", 10**5)
    with pytest.raises(InputError, match="once unpacked"):
        read_references(path)


@pytest.mark.parametrize("limit", ["ROWS", "CELLS"])
@pytest.mark.parametrize("form", ["csv", "json lines", "records", "parquet", "xlsx"])
def test_row_and_cell_limits(saved, monkeypatch, form, limit):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(InputError, match="past the limit of 5 "):
        read_references(saved(SAME_TABLE[form]))


@given(st.lists(st.text("ab ,;|\t\"'\n#"), min_size=1), st.sampled_from(",;|\t"))
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, texts, delimiter):
    # A cell with a line break and a tab can look like two rows with an open quote, and is refused.
    assume(delimiter != "\t" or not any("\n" in text and "\t" in text for text in texts))
    path = tmp_path_factory.getbasetemp() / "written.csv"
    rows = [(f"{n}.jpg", text) for n, text in enumerate(texts)]
    path.write_text(delimited(delimiter, rows=rows))
    assert pairs(path) == [(image, " ".join(text.split())) for image, text in rows]


@pytest.mark.parametrize(
    ("name", "header_lines", "first"),
    [
        ("formats/coco_captions.csv", 1, "9"),
        ("formats/flickr30k_results.csv", 1, "10082347.jpg"),
        ("formats/kaggle_captions.txt", 1, "1000268201_693b08cb0e.jpg"),
        ("flickr8k/Flickr8k.token.txt", 0, "1000268201_693b08cb0e.jpg"),
    ],
)
def test_real_files_give_a_caption_a_line(real_data, name, header_lines, first):
    found = pairs(real_data / name)
    assert len(found) == len((real_data / name).read_bytes().splitlines()) - header_lines
    assert found[0][0] == first


@given(st.text("a 🐕→\u200b£Ü★é²", min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_unicode_is_never_taken_for_a_code_page(text, encoding):
    assert decode(f"1,{text}".encode(encoding), Path("captions")) == f"1,{text}"
