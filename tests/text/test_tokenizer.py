import pytest
from hypothesis import given
from hypothesis import strategies as st
from toolkit import flickr8k_captions, official_tokens

from capstudy import tokenize
from capstudy.text.vocabulary import END, UNKNOWN, Vocabulary


@pytest.mark.parametrize(
    ("caption", "tokens"),
    [
        ("(brown) [cat] {x}", "-lrb- brown -rrb- -lsb- cat -rsb- -lcb- x -rcb-"),
        ("The man's dogs' can't, cannot, gonna", "the man 's dogs ca n't can not gon na"),
        ('A "stop" sign on Main St. at 5:30 p.m.', "a stop sign on main st. at 5:30 p.m."),
        ("C'est l'eau, c\u2019est-ce s'il", "c'est l'eau c\u2019est ce s il"),
        ("black-and-white and/or dog.a", "black-and-white and/or dog.a"),
        ("w/ 50% $5 #1 cat,a", "w / 50 % $ 5 # 1 cat a"),
        ("Wow!! really?!", "wow !! really ?!"),
        ("3 1/2 cakes", "3\u00a01/2 cakes"),
        ("one\rtwo\u2028three\tfour\x85five", "one two three four five"),
        (" ... ", ""),
    ],
)
def test_the_toolkits_known_quirks(caption, tokens):
    assert tokenize(caption) == tokens


@given(st.text())
def test_any_text_gives_one_line_of_tokens(caption):
    tokens = tokenize(caption)
    assert len(tokens.splitlines()) <= 1
    assert "  " not in tokens


def test_flickr8k_tokens_equal_the_official_ones(real_data, java):
    captions = flickr8k_captions(real_data)
    differing = [
        a for a, b in zip(captions, official_tokens(captions), strict=True) if tokenize(a) != b
    ]
    assert len(captions) == 40460
    assert len(differing) <= 4, differing


def test_a_caption_that_spells_a_special_token_keeps_it_as_a_word():
    vocabulary = Vocabulary.from_captions(["a <unk> dog", "a <unk>"], min_count=2)
    ids = vocabulary.encode("a <unk> dog")
    assert ids[2:] == [UNKNOWN, END]
    assert vocabulary.decode(ids) == "a <unk>"
