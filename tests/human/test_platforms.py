import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from graph import Workspace
from judging import answer_to, small_round

from capstudy.errors import InputError
from capstudy.human.answer_files import imported_answers, keep_answers
from capstudy.human.export import export
from capstudy.human.rounds import answer_files
from capstudy.human.tally import tally

VOTES = {
    "pairwise": {"alpha": "better", "beta": "equal"},
    "m1": {"alpha": "better", "beta": "worse"},
    "m2": {"alpha": "human", "beta": "system", "human": "human"},
}
URL = "https://example.org/photographs"


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("protocol", VOTES)
def test_results_from_mechanical_turk_still_count(protocol):
    issued = small_round([protocol])
    expected = [
        ("A1WORKER", item, answer_to(issued, item, VOTES[protocol])) for item in issued.items
    ]
    given = " ".join(f"{item}={'.'.join(choices)}" for _, item, choices in expected)
    answers = json.dumps([{"answers": given}])
    results = pd.DataFrame({"WorkerId": ["A1WORKER", "A2CHEAT"], "AssignmentStatus": "Submitted"})
    results = results.assign(**{"Answer.taskAnswers": answers})
    results.to_csv(issued.folder / "answers/early.csv", index=False)
    results.assign(AssignmentStatus=["Approved", "Rejected"]).to_excel(
        issued.folder / "answers/late.xlsx"
    )
    assert imported_answers(issued) == expected


def test_a_workers_first_answer_is_the_earliest_submitted_or_else_the_first_imported():
    issued = small_round(checks=0)
    item = issued.real("pairwise")[0].id
    for name, day in [("a", "Tue Mar 05"), ("b", "Mon Mar 04")]:
        choice = {"a": "first", "b": "equal"}[name]
        (issued.folder / f"answers/{name}.csv").write_text(
            f"WorkerId,SubmitTime,Answer.answers\nW,{day} 10:00:00 PST 2024,{item}={choice}"
        )
    for name, choice in [("z.csv", "equal"), ("y.csv", "second"), ("z.csv", "equal")]:
        Path(name).write_text(f"judge,item,answer\nJ,{item},{choice}")
        keep_answers(issued, Path(name))
    (votes,) = tally(issued, "pairwise", imported_answers(issued)).votes.values()
    assert (list(votes.values()), len(answer_files(issued.folder))) == ([["equal", "equal"]], 4)


@pytest.mark.parametrize("protocol", VOTES)
def test_label_studio_from_config_to_its_three_exports(protocol):
    issued = small_round([protocol])
    export(issued, "label-studio", Path("out"), URL)
    config, tasks = (
        ElementTree.parse(f"out/{protocol}/config.xml"),
        json.loads(Path(f"out/{protocol}/batch-1.json").read_text()),
    )
    fields = {tag.get("value")[1:] for tag in config.iter() if tag.get("value", "").startswith("$")}
    assert fields == tasks[0]["data"].keys() - {"item"}
    names, flat, expected = [tag.get("name") for tag in config.iter("Choices")], [], []
    for task in tasks:
        choices = answer_to(issued, task["data"]["item"], VOTES[protocol])
        given = dict(zip(names, choices, strict=True))
        result = [
            {"from_name": name, "type": "choices", "value": {"choices": [c]}}
            for name, c in reversed(given.items())
        ]
        task["annotations"] = [
            {"completed_by": 7, "result": result},
            {"completed_by": 8, "result": [], "was_cancelled": True},
        ]
        flat.append({**task["data"], "annotator": 7, **given})
        expected.append(("7", task["data"]["item"], choices))
    for text in (json.dumps(tasks), json.dumps(flat), pd.DataFrame(flat).to_csv(index=False)):
        (issued.folder / "answers/export").write_text(text)
        assert imported_answers(issued) == expected


@pytest.mark.parametrize(
    ("separator", "encoding"), [(",", "utf-8-sig"), (";", "utf-16"), ("\t", "utf-16")]
)
def test_a_spreadsheet_filled_in_and_saved_again(separator, encoding):
    issued = small_round(["m1"], checks=0)
    export(issued, "csv", Path("out"), "../photographs")
    sheet = pd.DataFrame(rows_of("out/m1/batch-1.csv"))
    assert Path("out/m1", sheet["image"][0]).is_file()
    sheet.loc[:1, ["judge", "answer_1", "answer_2"]] = ["007", " Better ", "As good"]
    text = "My judgments\r\n\r\n" + sheet.rename(columns=str.title).to_csv(
        sep=separator, index=False, lineterminator="\r\n"
    )
    Path("mine.csv").write_bytes(text.encode(encoding))
    for _ in range(2):
        assert (
            "2 answers"
            in Workspace(Path())
            .call("capstudy", "judge", "import", "mine.csv", "--study", "small")
            .stdout
        )
    (issued.folder / "answers/.DS_Store").write_bytes(b"\0\0")
    assert imported_answers(issued) == [
        ("007", item, ("better", "equal")) for item in sheet["item"][:2]
    ]
    assert tally(issued, "m1", imported_answers(issued)).judgments == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "judge,item,answer\nann,{item},frist",
            "line 2: expected 1 of first, second, equal, not 'frist'",
        ),
        ("judge,item,answer\n,{item},first", "line 2: the judge is not named"),
        ("judge,item,answer\nann,{foreign},first", "line 2: the round first has no item"),
        ("judge,item,verdict\nann,{item},first", "needs one column 'answer'"),
        ("WorkerId,Answer.answers\nA1,", "line 2: no Answer column holds"),
        ("image,caption\n1,a dog", "holds no answers that can be read"),
    ],
)
def test_faulty_answers_are_named_with_their_place(text, message):
    issued, other = small_round(), small_round(name="second")
    ids = {"item": issued.real("pairwise")[0].id, "foreign": other.real("pairwise")[0].id}
    (issued.folder / "answers/a.csv").write_text(text.format(**ids))
    with pytest.raises(InputError, match=message):
        imported_answers(issued)
