import hashlib
import shutil
import zipfile
from concurrent.futures import ProcessPoolExecutor
from gzip import compress
from multiprocessing import get_context

import pytest
from toolkit import coco_references

import capstudy
from capstudy import InputError
from capstudy.metrics import corenlp
from capstudy.metrics.java import Java
from capstudy.metrics.meteor.paraphrases import cached_table

REFERENCES = {
    1: ["A dog runs\ron grass.", "A brown dog."],
    2: ["A cat ||| sleeps."],
    3: ["Un caf\u00e9 \u2028noir"],
}
RESULTS = {1: "a dog on the grass", 2: "a cat ||| naps", 3: "un caf\u00e9"}


def fake_java(folder, script):
    program = folder / "java"
    program.write_text(f'#!/bin/sh\ncase "$*" in *-version*) exit 0;; esac\n{script}\n')
    program.chmod(0o755)
    return program


def test_the_official_scorers_keep_captions_with_their_images(java, tmp_path, monkeypatch):
    monkeypatch.setenv(
        "_JAVA_OPTIONS", "-Duser.language=de -Duser.country=DE -Dfile.encoding=ASCII"
    )
    (spaced := tmp_path / "my java").mkdir()
    (spaced / "java").symlink_to(shutil.which("java"))
    official = capstudy.score(RESULTS, REFERENCES, official=True, java=spaced / "java")
    assert official == pytest.approx(capstudy.score(RESULTS, REFERENCES))
    assert official["meteor"] > 20


def test_without_java_only_the_official_scorers_fail(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert capstudy.score(RESULTS, REFERENCES)["meteor"] > 20
    with pytest.raises(InputError, match="need Java, and there is none on PATH"):
        capstudy.score(RESULTS, REFERENCES, official=True)


def test_a_crash_gives_javas_message(tmp_path):
    program = fake_java(tmp_path, "echo 'java.lang.OutOfMemoryError: heap' >&2; exit 3")
    with pytest.raises(InputError, match=r"exit status 3: java\.lang\.OutOfMemoryError"):
        capstudy.score(RESULTS, REFERENCES, official=True, java=program)
    with (
        pytest.raises(InputError, match="OutOfMemoryError"),
        Java(program).converse("METEOR", [], 60) as ask,
    ):
        ask("SCORE", 1)


def test_a_silent_java_is_stopped(tmp_path):
    with pytest.raises(InputError, match="did not finish"):
        Java(fake_java(tmp_path, "exec sleep 600")).run("METEOR", [], seconds=0.2)


def test_spice_refuses_a_java_that_cannot_run_it(tmp_path):
    program = tmp_path / "java"
    program.write_text("#!/bin/sh\necho 'openjdk version \"17.0.2\"' >&2\n")
    program.chmod(0o755)
    with pytest.raises(InputError, match="SPICE needs Java 8"):
        capstudy.score(RESULTS, REFERENCES, metrics=["spice"], java=program)


def test_spice_of_the_toolkits_example(real_data, spice):
    results = real_data / "coco-outputs/captions_val2014_fakecap_results.json"
    scores = capstudy.score(results, coco_references("val"), metrics=["spice"], threads=2, **spice)
    assert round(scores["spice"], 1) == 13.3
    assert scores["spice_object"] > scores["spice"] > scores["spice_relation"] > 0


def test_corenlp_is_fetched_once(tmp_path, monkeypatch, served):
    monkeypatch.setenv("CAPSTUDY_CACHE", str(tmp_path / "cache"))
    zipfile.ZipFile(tmp_path / "empty.jar", "w").close()
    with zipfile.ZipFile(tmp_path / "release.zip", "w") as archive:
        for name in corenlp.JARS:
            archive.write(tmp_path / "empty.jar", f"{corenlp.RELEASE}/{name}")
    digest = hashlib.sha256((tmp_path / "empty.jar").read_bytes()).hexdigest()
    monkeypatch.setattr(corenlp, "SHA256", (digest, digest))
    with pytest.raises(InputError, match="name their folder"):
        corenlp.corenlp_jars(address=f"{served}/absent.zip")
    jars = corenlp.corenlp_jars(address=f"{served}/release.zip")
    assert corenlp.corenlp_jars(address=f"{served}/absent.zip") == jars


def test_the_paraphrase_cache_bears_rivals_damage_and_no_room(tmp_path):
    source, cache = tmp_path / "table.gz", tmp_path / "cache"
    source.write_bytes(compress(b"0.5\nnext to\nbeside\n0.1\nbeside\nby\n"))
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        tables = list(pool.map(cached_table, [source] * 4, [cache] * 4))
    (cache / "targets.safetensors").write_bytes(b"cut")
    tables += [cached_table(source, cache), cached_table(source, source / "cannot be made")]
    assert {(tuple(table.words), len(table.trie.targets)) for table in tables} == {
        (("next", "to", "beside", "by"), 2)
    }
