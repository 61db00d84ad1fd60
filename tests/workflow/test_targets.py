import json
import math

import pytest
from graph import CHECKOUT
from pycocotools.coco import COCO
from samples import NOT_IN_THE_DEMO
from toolkit import official_scores
from typesetting import typeset

from capstudy import tokenize
from capstudy.analysis.results import Results
from capstudy.report.catalogue import (
    FIGURES,
    TABLES,
    TARGETS,
    draw_figure,
    reads,
    targets_of,
    write_table,
)
from capstudy.study.plan import Plan
from capstudy.study.run import saved_plan
from capstudy.systems.catalogue import BUILT_IN


def test_every_target_is_made_and_names_its_synthetic_study(finished_study):
    made = set(targets_of(saved_plan("tiny", finished_study.results.parent)))
    # The other targets need judgments, ratings, a sweep, a prompt, a column or a submission.
    assert len(made) == 23
    for folder, names in [("tables", TABLES), ("figures", FIGURES)]:
        for name in made & set(names):
            assert {
                (row["study"], row["labels"][:9]) for row in finished_study.table(name, folder)
            } == {("tiny", "synthetic")}
    assert {row["system"] for row in finished_study.table("scores")} == {
        *({*BUILT_IN} - {*NOT_IN_THE_DEMO}),
        "lstm-a3-self-critical",
    }


def test_every_target_is_listed_and_documented(finished_study):
    listed, page = (
        finished_study.snakemake("--list-target-rules").stdout,
        (CHECKOUT / "docs/targets.md").read_text(),
    )
    assert "reranking (Devlin et al., Table 3" in listed
    assert [name for name in TARGETS if f"{name} (" not in listed or f"`{name}`" not in page] == []


def test_the_toolkit_reads_our_files_and_gives_our_scores(finished_study):
    references = COCO(finished_study.results / "references/test.json")
    for row in finished_study.table("scores"):
        results = references.loadRes(
            str(finished_study.results / f"captions/{row['system']}.test.json")
        )
        truths, captions = (
            [[tokenize(e["caption"]) for e in coco.imgToAnns[i]] for i in references.getImgIds()]
            for coco in (references, results)
        )
        for metric in ("bleu", "rouge_l", "cider_d"):
            for key, (score, _) in official_scores(
                metric, truths, [caption for (caption,) in captions]
            ).items():
                assert float(row[key]) == pytest.approx(100 * score)
        assert float(row["meteor_low"]) <= float(row["meteor"]) <= float(row["meteor_high"])
        assert (row["spice"], "spice: Not computed" in row["notes"]) == ("", True)


def test_an_ensembles_row_has_its_size_and_its_single_models(finished_study):
    row = next(
        row for row in finished_study.table("attribute_models") if row["system"] == "lstm-a3"
    )
    scores = next(row for row in finished_study.table("scores") if row["system"] == "lstm-a3")
    singles = [
        json.loads(
            (finished_study.results / f"decodes/lstm-a3/seed-{n}.perplexity.json").read_text()
        )["test"]
        for n in (1, 2)
    ]
    assert (row["models"], row["single_bleu_4"]) == ("2", scores["single_bleu_4"])
    assert float(scores["single_perplexity"]) == pytest.approx(sum(singles) / 2)
    assert float(scores["single_perplexity_sd"]) == pytest.approx(
        abs(singles[0] - singles[1]) / math.sqrt(2)
    )
    assert float(scores["perplexity"]) < max(singles)


def test_retrieval_only_repeats_training_captions_and_no_pick_passes_the_ceiling(finished_study):
    seen = {
        row["system"]: float(row["seen_in_training"]) for row in finished_study.table("repetition")
    }
    assert seen["1nn"] == seen["knn"] == 100 > seen["human"]
    bleu = {row["system"]: float(row["bleu_4"]) for row in finished_study.table("reranking")}
    assert bleu["ceiling of d-me"] >= max(
        score for name, score in bleu.items() if name.startswith("d-me")
    )
    assert bleu["ceiling of mrnn"] >= max(bleu["mrnn"], bleu["mrnn+length"])


def test_every_table_compiles(finished_study, tmp_path):
    tables = [path.read_text() for path in finished_study.results.glob("tables/*.tex")]
    assert typeset(tables, tmp_path).count("Study tiny") == len(tables) > 12


@pytest.mark.parametrize("system", ["1nn", "lrcn"])
def test_a_target_whose_systems_are_absent_says_so(tiny_study, system):
    stored = saved_plan("tiny", tiny_study.folder / "results")
    study = stored.study.model_copy(update={"systems": (system,)})
    plan = Plan(**stored.model_dump() | {"study": study}, results=stored.results)
    for name in TARGETS:
        (write_table if name in TABLES else draw_figure)(Results(plan, reads(name, plan)), name)
    assert "No re-ranked system" in tiny_study.table("reranking")[0]["notes"]
    assert "knn is not in this study" in tiny_study.table("knn_grid", "figures")[0]["notes"]
    assert [row["system"] for row in tiny_study.table("scores")] == [system]
