import sqlite3
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
from fastapi.testclient import TestClient
from judging import VOTES, answer_to, invite, serving, small_round

from capstudy.errors import InputError
from capstudy.human.responses import ResponseStore
from capstudy.human.server import make_app


def test_twenty_judges_lose_and_double_nothing_when_the_server_is_killed():
    issued = small_round(images=12, systems=VOTES)
    acknowledged, seen, midway = [], [], threading.Event()

    def judge(name, link):
        def post(action, body):
            for _ in range(600):
                try:
                    return client.post(link + action, json=body).raise_for_status().json()
                except httpx.TransportError:
                    time.sleep(0.1)
            raise AssertionError("the server did not come back")

        with httpx.Client(trust_env=False, timeout=60) as client:
            state = post("next", {})
            while item := state["item"]:
                choices = answer_to(issued, item["id"], VOTES)
                state = post("answer", {"item": item["id"], "choices": choices, "seconds": 2})
                acknowledged.append((name, item["id"], choices))
                seen.append((name, item["photograph"]))
                if len(acknowledged) >= 100:
                    midway.set()

    with (
        ThreadPoolExecutor(20) as pool,
        serving(".", "--study", "small", "--port", 0) as (server, links),
    ):
        judges = [pool.submit(judge, *entry) for entry in links.items()]
        assert midway.wait(120)
        server.kill()
        server.wait()
        before = set(acknowledged)
        assert before <= set(ResponseStore(issued).answers())
        assert len(before) < 320
        with serving(
            ".", "--study", "small", "--port", urlsplit(links["pairwise-judge-1"]).port
        ) as (_, again):
            assert again == links
            for each in judges:
                each.result()
    stored = ResponseStore(issued).answers()
    assert sorted(stored) == sorted(acknowledged)
    assert len(set(seen)) == len(seen) == 20 * (12 + 4)
    counts = Counter(answer.item for answer in stored)
    assert {counts[item.id] for item in issued.real("pairwise")} == {5}


def test_only_a_valid_link_gets_anything_and_only_its_own_photographs():
    issued = small_round(checks=0)
    with (
        serving(".", "--study", "small", "--port", 0) as (_, links),
        httpx.Client(trust_env=False) as client,
    ):
        link = links["pairwise-judge-1"]
        assert urlsplit(link).hostname == "127.0.0.1"
        item = client.post(link + "next", json={}).json()["item"]
        photograph = f"photographs/{item['photograph']}"
        other = next(
            each for each in issued.real("pairwise") if each.photograph != item["photograph"]
        )
        assert client.get(link + photograph).headers["content-type"] == "image/jpeg"
        refused = [
            f"photographs/{other.photograph}",
            "photographs/..%2Fkey.json",
            "key.json",
            "judge.html",
        ]
        assert {client.get(link + path).status_code for path in refused} == {404}
        assert {
            client.get(link[:-3] + "xx/" + path).status_code
            for path in ("", photograph, "judge.js")
        } == {404}

        def answer(item_id, *choices):
            return client.post(
                link + "answer", json={"item": item_id, "choices": choices, "seconds": 2}
            ).status_code

        assert (answer(other.id, "first"), answer(item["id"], "best"), answer("x" * 20_000)) == (
            409,
            422,
            413,
        )
        assert [answer(item["id"], choice) for choice in ("first", "first", "second")] == [
            200,
            200,
            409,
        ]
    assert ResponseStore(issued).answers() == [("pairwise-judge-1", item["id"], ("first",))]


def test_an_answer_that_comes_too_soon_is_refused_and_the_time_of_one_is_stored():
    store = ResponseStore(small_round(checks=0))
    link, client = f"/judge/{invite(store)[0].token}/", TestClient(make_app([store]))
    answer = {"item": client.post(link + "next").json()["item"]["id"], "choices": ["first"]}
    replies = [client.post(link + "answer", json=answer | {"seconds": s}) for s in (-1, 0.3, 2.5)]
    assert [reply.status_code for reply in replies] == [422, 409, 200]
    with closing(sqlite3.connect(store.path)) as db:
        assert db.execute("SELECT seconds FROM deals WHERE answer NOTNULL").fetchall() == [(2.5,)]


def test_two_servers_of_one_round_see_each_others_links_and_answers():
    issued = small_round(images=1, systems=["alpha"], judgments=1, checks=0)
    clients = [TestClient(make_app([ResponseStore(issued)])) for _ in range(2)]
    one, other = (f"/judge/{judge.token}/" for judge in invite(ResponseStore(issued), 2))
    item = clients[0].post(one + "next").json()["item"]["id"]
    assert clients[1].post(other + "next").json()["item"] is None
    answer = {"item": item, "choices": ["first"]}
    assert clients[1].post(one + "answer", json=answer | {"seconds": 2}).status_code == 200
    assert clients[0].post(one + "next").json()["answered"] == 1


def test_a_change_that_fails_leaves_no_trace():
    store = ResponseStore(small_round())
    with pytest.raises(ZeroDivisionError):
        store.submit(lambda pool: (pool.invite("pairwise", 3), 1 / 0)).result()
    assert (len(invite(store)), len(store.read().judges)) == (1, 1)


def test_records_of_a_later_capstudy_are_left_alone():
    store = ResponseStore(small_round())
    with closing(sqlite3.connect(store.path)) as database:
        database.execute("PRAGMA user_version = 99")
    before = Path(store.path).read_bytes()
    with pytest.raises(InputError, match="Upgrade capstudy"):
        store.answers()
    assert Path(store.path).read_bytes() == before
