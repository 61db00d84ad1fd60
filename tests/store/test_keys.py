"""Keys, on a chain of two jobs that the tests carry out by hand: a model, and its captions."""

import os
import shutil
from dataclasses import replace

import pytest

from capstudy.errors import InputError
from capstudy.graph.copies import find_copies
from capstudy.graph.handover import PlannedJob
from capstudy.graph.job import with_stored_inputs
from capstudy.graph.keys import Job, Keys
from capstudy.store.paths import StudyPaths

LARGE = 9 * 2**20


class Chain:
    def __init__(self, results, epochs=2, name="study"):
        self.train = Job("train", ["model"], {}, {"training": {"epochs": epochs}}, [], "")
        self.decode = Job("decode", ["captions"], {"model": self.train.key}, {"beam": 3}, [], "")
        producers = {"model": self.train, "captions": self.decode}
        self.keys = Keys(StudyPaths(name, results), producers.get)

    def run(self, job, contents=b"whole"):
        self.keys.begin(job, "owner")
        self.keys.file(job.outputs[0]).write_bytes(contents)
        self.keys.finish(job)

    def kinds(self):
        return self.keys.state(self.train).kind, self.keys.state(self.decode).kind

    def start_decoding(self):
        planned = PlannedJob("study", self.decode, "owner", {"model": self.train}, set())
        return with_stored_inputs(planned, self.keys)


@pytest.fixture
def results(tmp_path):
    chain = Chain(tmp_path / "results")
    chain.run(chain.train)
    chain.run(chain.decode)
    return tmp_path / "results"


def test_a_key_follows_from_params_and_inputs_and_from_nothing_else():
    job = Job("train", ["model"], {"words": "a"}, {"epochs": 2, "seed": 1}, [], "one.log")
    same = [
        replace(job, params={"seed": 1, "epochs": 2}),
        replace(job, waits_for=["check"], log="other.log"),
        replace(job, folder="folds/1/", inputs={"folds/1/words": "a"}),
    ]
    other = [replace(job, params={"epochs": 3, "seed": 1}), replace(job, inputs={"words": "b"})]
    assert {each.key for each in same} == {job.key}
    assert len({each.key for each in (job, *other)}) == 3


def test_dates_and_the_folders_place_play_no_part(results, tmp_path):
    copy = shutil.copytree(results, tmp_path / "elsewhere")
    os.utime(copy / "study/captions", (0, 0))
    assert Chain(copy).kinds() == ("done", "done")


def test_a_changed_setting_is_named_as_the_cause_all_along_the_chain(results):
    chain = Chain(results, epochs=3)
    assert chain.keys.state(chain.decode) == ("stale", "`epochs` changed from 2 to 3")
    assert chain.kinds() == ("stale", "stale")


def test_a_deleted_input_leaves_what_was_made_from_it_current(results):
    (results / "study/model").unlink()
    assert Chain(results).kinds() == ("missing", "done")


def test_an_attempt_that_wrote_nothing_leaves_the_earlier_result_current(results):
    longer = Chain(results, epochs=3)
    longer.keys.begin(longer.train, "owner")
    assert longer.kinds() == ("started", "stale")
    assert Chain(results).kinds() == ("done", "done")


def test_an_attempt_that_was_killed_after_writing_does_not_pass_for_the_earlier_result(results):
    longer = Chain(results, epochs=3)
    longer.keys.begin(longer.train, "owner")
    (results / "study/model").write_bytes(b"other")
    assert Chain(results).kinds()[0] == "stale"


@pytest.mark.parametrize("record", [None, b"", b"{", b"[]"])
def test_a_result_without_a_readable_key_is_stale(results, record):
    (file,) = results.glob("study/keys/model*")
    file.unlink() if record is None else file.write_bytes(record)
    assert Chain(results).kinds()[0] == "stale"


@pytest.mark.parametrize("size", [10, LARGE])
def test_a_job_refuses_an_input_that_was_half_zeroed_whatever_its_size(results, size):
    chain = Chain(results)
    chain.run(chain.train, b"w" * size)
    assert chain.start_decoding() == chain.decode
    (results / "study/model").write_bytes(b"w" * (size // 2) + bytes(size // 2))
    with pytest.raises(InputError, match="model is damaged"):
        Chain(results).start_decoding()


def test_a_job_refuses_an_input_that_was_made_with_other_settings(results):
    with pytest.raises(InputError, match="was not made as the study now asks"):
        Chain(results, epochs=3).start_decoding()


def test_only_an_equal_job_is_copied(results):
    chains = [Chain(results), Chain(results, name="equal"), Chain(results, 3, "longer")]
    copies = find_copies((chain.keys, chain.train) for chain in chains)
    assert copies == {str(results / "equal/model"): [results / "study/model"]}
