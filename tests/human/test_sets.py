import re
from collections import Counter
from pathlib import Path

import pytest
from judging import answer_to, small_round

from capstudy.human.export import PLATFORMS, batches, export
from capstudy.human.rounds import Answer
from capstudy.human.sets import blind, sample
from capstudy.human.tally import krippendorff_alpha, tally, verdict


@pytest.mark.parametrize(
    "human",
    [
        "A man's dog!! doesn't. run :) on Main St.",
        "A man's dog doesn't run, on Main St.",
        " a man 's DOG (does n't) run on main st. ",
    ],
)
def test_people_and_systems_are_written_alike(human):
    assert (
        blind(human)
        == blind("a man 's dog does n't run on main st")
        == "a man's dog doesn't run on main st"
    )


def test_a_slip_is_forgiven_in_twenty_checks():
    issued = small_round()
    check = issued.checks("pairwise")[0].id
    right, wrong = (
        Answer("J", check, choices) for choices in (answer_to(issued, check, {}), ("equal",))
    )
    assert [issued.dropped([wrong, *[right] * count]) for count in (18, 19)] == [{"J"}, set()]


def test_nothing_that_judges_receive_tells_who_wrote_what():
    issued = small_round(("pairwise", "m1", "m2"), images=60)
    for platform in PLATFORMS:
        export(issued, platform, Path("out", platform), "https://example.org/photographs")
    for path in [issued.folder / "sheet.json", *Path("out").rglob("*.*")]:
        assert not re.search(
            rb"alpha|beta|test\d|val\d|expected|authors", bytes(path) + path.read_bytes()
        )
    for protocol in issued.sheet:
        assert all(re.fullmatch("i[0-9a-f]{12}", item.id) for item in issued.sheet[protocol])
        for items in [issued.real(protocol), *batches(issued, protocol)]:
            firsts = Counter(issued.key.items[item.id].authors[0] for item in items)
            assert max(firsts.values()) < 0.7 * len(items)


def test_every_system_meets_the_same_human_caption_and_no_batch_repeats_a_photograph():
    issued = small_round(images=5)
    human = {
        (i.photograph, i.captions[issued.key.items[i.id].authors.index("human")])
        for i in issued.real("pairwise")
    }
    assert (len(human), issued.needed("pairwise"), issued.fewest_judges("pairwise")) == (5, 50, 10)
    assert [len({item.photograph for item in batch}) for batch in batches(issued, "pairwise")] == [
        5,
        5,
    ]


def test_an_issued_round_is_never_replaced():
    first = small_round()
    assert small_round(systems=("gamma",), images=4).key == first.key
    assert [path.name for path in first.folder.parent.iterdir()] == ["first"]


def test_the_sample_is_seeded_and_even_across_bins():
    ids = list(map(str, range(100)))
    bins = [range(20), range(20, 100)]
    assert sum(int(image) < 20 for image in sample(ids, bins, 30, seed=0)) == 15
    assert sample(ids, bins, 30, seed=0) != sample(ids, bins, 30, seed=1)
    assert sorted(sample(ids, bins, 1000, seed=0)) == sorted(ids)


@pytest.mark.parametrize(
    ("votes", "better", "at_least_equal"),
    [("bbbww", 1, 1), ("bbeew", 0.5, 1), ("beeww", 0, 0.5), ("bew", 1 / 3, 2 / 3)],
)
def test_a_verdict_is_the_majority_and_ties_share_it(votes, better, at_least_equal):
    assert (verdict(votes, "b"), verdict(votes, "be")) == (better, at_least_equal)


def test_alpha_of_krippendorffs_own_example():
    # "Computing Krippendorff's Alpha-Reliability" (2011): four observers, with values missing.
    units = [
        "111",
        "2232",
        "3333",
        "3333",
        "2222",
        "1234",
        "4444",
        "1121",
        "2222",
        "555",
        "11",
        "3",
    ]
    assert krippendorff_alpha(units) == pytest.approx(0.743, abs=5e-4)
    assert krippendorff_alpha(["aa", "aa"]) is None


def test_a_second_look_at_a_photograph_or_a_second_protocol_does_not_count():
    issued = small_round(("m1", "m2"), images=1)
    (rated,), (one, two, _) = issued.real("m1"), issued.real("m2")
    answers = [
        Answer("ann", one.id, ("human",)),
        Answer("ann", two.id, ("human",)),
        Answer("bob", rated.id, ("worse", "equal")),
        Answer("bob", two.id, ("system",)),
    ]
    found = tally(issued, "m2", answers)
    assert (found.judgments, found.repeats) == (1, 2)
    assert found.votes == {issued.key.items[one.id].authors[0]: {"test0": ["pass"]}}
