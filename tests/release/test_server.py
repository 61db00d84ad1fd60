"""The rounds that release 0.1.0 issued keep their links and their answers."""

import sqlite3
from contextlib import closing

import httpx
import pytest
from release.released import printed, read_json, serving


@pytest.fixture
def client():
    with httpx.Client(trust_env=False, timeout=60) as http_client:
        yield http_client


def test_serving_keeps_every_link_and_answer(stored, client):
    def contents():
        queries = (
            "SELECT name, token FROM judges",
            "SELECT judge, item, answer, answered FROM deals WHERE answer NOTNULL",
        )
        found = {}
        for path in stored.folder.glob("judgments/*/*/answers.sqlite"):
            with closing(sqlite3.connect(path)) as db:
                found[path] = [set(db.execute(query)) for query in queries]
        return found

    before = contents()
    with serving(stored) as links:
        for judges, answers in before.values():
            for name, token in judges:
                assert links[name].endswith(f"/judge/{token}/")
                state = client.post(links[name] + "next", json={}).json()
                assert state["answered"] == sum(answer[0] == name for answer in answers)
    after = contents()
    assert before
    assert [record[1] for record in after.values()] == [record[1] for record in before.values()]


def test_a_released_round_is_exported_and_takes_a_file_of_answers(small):
    printed(small, "judge", "export", "csv", "--round", "devlin")
    assert (small.folder / "exports/small-devlin-csv/pairwise/batch-1.csv").exists()

    secrets = read_json(small.folder / "judgments/small/devlin/key.json")["items"]
    item = next(item for item, secret in secrets.items() if not secret["expected"])
    (small.folder / "late.csv").write_text(f"judge,item,answer\nlate,{item},equal\n")
    assert "for the round devlin" in printed(small, "judge", "import", "late.csv")
    assert len(list((small.folder / "judgments/small/devlin/answers").glob("*.csv"))) == 2
