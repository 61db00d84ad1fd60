import json
import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toolkit import official_scores

import capstudy
from capstudy.data.sense import check_sense
from capstudy.data.settings import DataSettings
from capstudy.errors import InputError
from capstudy.human.sets import blind
from capstudy.text.language import language_of
from capstudy.text.misfit import tokenizer_misfit

CHINESE = {
    1: ["一个女孩在海边放风筝。", "女孩在放风筝。"],
    2: ["两只鸟停在树枝上。", "树上有两只鸟。"],
}
SAID = {1: "一个女孩在放风筝", 2: "两只鸟在树上。"}


@pytest.mark.parametrize(
    ("language", "caption", "tokens"),
    [
        ("de", "Ein \u201egroßer\u201c Ba\u0308r, 5 \u20ac!", "ein großer bär 5"),
        ("de-AT", "Fahr\xadrad \U0001f6b2\ufe0f", "fahrrad"),
        ("tr", "İki KIZ", "iki k\u0131z"),
        ("ar", "\u200fكلبٌ يجري، بسرعة؟", "كلبٌ يجري بسرعة"),
        ("fa", "سگ می\u200cدود.", "سگ می\u200cدود"),
        ("te", "కుక్క పరుగెడుతోంది.", "కుక్క పరుగెడుతోంది"),
        ("ko", "개가 달린다.", "개가 달린다"),
        ("zh", "穿T恤的12岁女孩\uff0c拿着 iPhone X。", "穿 t 恤 的 12 岁 女 孩 拿 着 iphone x"),
        ("ja", "コーヒーを飲む人々", "コ ー ヒ ー を 飲 む 人 々"),
        ("ja:spaces", "犬 が 走っ て いる 。", "犬 が 走っ て いる"),
        ("th", "แมวนั่ง", "แ ม ว นั่ ง"),
        ("th:spaces", "แมว\u200bนั่ง", "แมว นั่ง"),
        ("ZH_tw", "一隻狗", "一 隻 狗"),
        ("zh:jieba", "女孩在海边\uff0c拿着café。", "女孩 在 海边 拿 着 café"),
        ("en-GB", "The dog's (red) ball.", "the dog 's -lrb- red -rrb- ball"),
    ],
)
def test_tokens(language, caption, tokens):
    assert language_of(language).tokenize(caption) == tokens


@pytest.mark.parametrize(
    ("language", "caption", "written"),
    [
        ("zh", "穿T恤的女孩 拿着 iPhone X。", "穿t恤的女孩拿着iphone x"),
        ("ja:spaces", "犬 が 走る。", "犬 が 走る"),
        ("fr", "L\u2019homme boit de l'eau.", "l'homme boit de l'eau"),
        ("it", "Un cane nell'acqua.", "un cane nell'acqua"),
    ],
)
def test_judges_see_captions_as_the_language_writes_them(language, caption, written):
    assert blind(caption, language_of(language)) == written


@pytest.mark.parametrize("code", ["fr", "zh", "zh:jieba", "th:spaces"])
@given(st.text() | st.text("狗在草地上ab1 l'e\u0301ก\u0e31。\u200b\u200c"))
def test_tokens_survive_being_written(code, caption):
    language = language_of(code)
    tokens = language.tokenize(caption)
    assert tokens == " ".join(tokens.split())
    assert language.unwrite(language.write(tokens)) == tokens


@pytest.mark.parametrize("setting", ["chinese", "zh:words", "", "z"])
def test_a_setting_that_names_no_language_is_refused(setting):
    with pytest.raises(InputError, match="not a language"):
        capstudy.score(SAID, CHINESE, language=setting)


def test_norwegian_survives_yaml():
    assert DataSettings(name="x", language=False).language == "no"


def test_chinese_scores_as_in_the_toolkit_on_text_split_by_hand():
    def split(text):
        return " ".join(text.rstrip("。"))

    found = capstudy.compare({"a": SAID}, CHINESE, language="zh", training={9: ["两只鸟在树上"]})
    references = [list(map(split, group)) for group in CHINESE.values()]
    for metric in ("bleu", "rouge_l", "cider_d"):
        official = official_scores(metric, references, list(map(split, SAID.values())))
        for key, (corpus, _) in official.items():
            assert found.systems["a"].scores[key] == pytest.approx(100 * corpus)
    assert found.systems["a"].seen_in_training == 50
    assert "|tokenizer:zh-characters|" in found.signature
    assert "|metrics:bleu,rouge_l,cider_d,chrf|" in found.signature
    assert "English alone" in found.missing["meteor"]


def test_english_is_the_same_whether_it_is_named_or_not():
    given = {"a": {1: "A dog's ball.", 2: "a cat"}}, {1: ["a dog's toy"], 2: ["a cat sits"]}
    named, unnamed = (
        capstudy.compare(*given, metrics=["bleu"], language=code) for code in ("en", None)
    )
    assert (named.signature, named.systems["a"].scores) == (
        unnamed.signature,
        unnamed.systems["a"].scores,
    )


def test_words_that_differ_in_their_vowel_signs_do_not_match(caplog):
    given = {1: "ಮರಿ ಕೋಲು", 2: "ಕುದಿ ನೂಲು"}, {1: ["ಮರು ಕಾಲು"], 2: ["ಕಾದು ನೀಲಿ"]}
    assert capstudy.score(*given, metrics=["bleu"], language="kn")["bleu_1"] < 1e-6
    assert "tokenizer" not in caplog.text
    with pytest.raises(InputError, match="lose letters"):
        capstudy.score(*given, metrics=["bleu"])


def test_a_zero_width_space_parts_words_in_a_file(tmp_path):
    (tmp_path / "said.json").write_text(json.dumps([{"image_id": 1, "caption": "แมว\u200bนั่ง"}]))
    for language in ("en", "th:spaces"):
        found = capstudy.score(
            tmp_path / "said.json", {1: ["แมว นอน"]}, metrics=["bleu"], language=language
        )
        assert found["bleu_1"] == pytest.approx(50)


@pytest.mark.parametrize(
    ("caption", "language", "cause"),
    [
        ("一个女孩在海边放风筝。", None, "no spaces"),
        ("一个女孩在海边放风筝。", "cn", "no spaces"),
        ("一个女孩在海边放风筝。", "zh:spaces", "no spaces"),
        ("แมวสีดำนั่งอยู่บนเก้าอี้", None, "no spaces"),
        ("බල්ලෙක් දුවනවා", None, "lose letters"),
        ("Собака бежит по траве.", None, "not in the Latin script"),
        ("Собака бежит по траве.", "zh", "single letters"),
        ("一个 女孩 在 海边", "zh:spaces", None),
        ("一个女孩在海边放风筝。", "zh", None),
        ("A naïve café sign \u2764\ufe0f that says 犬 in İzmir.", None, None),
    ],
)
def test_a_tokenizer_that_spoils_captions_is_noticed(caption, language, cause):
    misfit = tokenizer_misfit([caption] * 3, language)
    assert (misfit and cause in misfit and "--language" in misfit) if cause else misfit is None


def test_a_study_refuses_them_unless_it_names_the_tokenizer(caplog):
    captions = CHINESE[1]
    check_sense("data", [*captions, *["a dog runs"] * 30])
    with pytest.raises(InputError, match=r"data\.language"):
        check_sense("data", captions)
    with caplog.at_level(logging.WARNING):
        check_sense("data", captions, language="en")
    assert "no spaces" in caplog.text


def test_another_language_in_the_latin_script_must_be_named():
    german = ["Ein Hund läuft über die Wiese.", "Eine Katze in einem Korb."] * 5
    with pytest.raises(InputError, match=r"not seem to be English.* --language"):
        check_sense("data", german)
    for language in ("de", "en"):
        check_sense("data", german, language=language)
    check_sense("data", ["A café on the corner.", "A piñata."] * 5)
