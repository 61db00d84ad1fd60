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
from judging import answer_to, serving, small_round

from capstudy.errors import InputError
from capstudy.human import assignment
from capstudy.human.responses import ResponseStore
from capstudy.human.tally import all_answers, tally

VOTES = {"alpha": "better", "beta": "worse", "gamma": "equal", "delta": "worse"}


def work(store, judge, careless=False):
    """Answer until nothing is left, and give the items."""
    done = []
    while item := store.progress(judge).item:
        choices = ("equal",) if careless else answer_to(store.round, item.id, VOTES)
        assert store.record(judge, item.id, choices)
        done.append(item)
    return done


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
                state = post("answer", {"item": item["id"], "choices": choices})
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
        own = f"photographs/{item['photograph']}"
        other = next(
            each for each in issued.real("pairwise") if each.photograph != item["photograph"]
        )
        assert client.get(link + own).headers["content-type"] == "image/jpeg"
        refused = [
            f"photographs/{other.photograph}",
            "photographs/..%2Fkey.json",
            "key.json",
            "judge.html",
        ]
        assert {client.get(link + path).status_code for path in refused} == {404}
        assert {
            client.get(link[:-3] + "xx/" + path).status_code for path in ("", own, "judge.js")
        } == {404}

        def answer(item_id, *choices):
            return client.post(
                link + "answer", json={"item": item_id, "choices": choices}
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


def test_a_careless_judge_is_stopped_and_their_items_are_dealt_again():
    issued = small_round(images=20, judgments=1)
    store = ResponseStore(issued)
    careless, *others = store.invite("pairwise", 3)
    assert len(work(store, careless, careless=True)) <= assignment.SCREENS_A_CHECK + 1
    for judge in others:
        work(store, judge)
    found = tally(issued, "pairwise", all_answers(issued))
    assert (found.dropped, found.judgments) == ([careless.name], 40)
    assert all(votes == ["better"] for votes in found.votes["alpha"].values())


def test_an_abandoned_item_goes_to_another_judge_in_time(monkeypatch):
    store = ResponseStore(small_round(images=1, systems=["alpha"], judgments=1, checks=0))
    leaver, stayer = store.invite("pairwise", 2)
    held = store.progress(leaver).item
    assert (store.progress(leaver).item, store.progress(stayer).item) == (held, None)
    monkeypatch.setattr(assignment, "HOLD_SECONDS", 0)
    assert (work(store, stayer), work(store, leaver)) == ([held], [])


def test_undo_takes_back_the_last_answer_only():
    store = ResponseStore(small_round(checks=0))
    (judge,) = store.invite("pairwise", 1)
    first, second, third = work(store, judge)
    for item in (first, third, third, second):
        store.undo(judge, item.id)
    assert [answer.item for answer in store.answers()] == [first.id, second.id]
    assert store.progress(judge)[:3] == (third, 2, 1)


def test_records_of_a_later_capstudy_are_left_alone():
    store = ResponseStore(small_round())
    with closing(sqlite3.connect(store.path)) as database:
        database.execute("PRAGMA user_version = 99")
    before = Path(store.path).read_bytes()
    with pytest.raises(InputError, match="Upgrade capstudy"):
        store.answers()
    assert Path(store.path).read_bytes() == before
