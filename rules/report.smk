# The report, and the tables and figures that belong to no paper, each by name.


report: "../workflow/report/workflow.rst"


rule report:
    """One page: the verdicts, every table and figure, and a browser of the test images."""
    input:
        [each.paths.report() for each in REPORTED],


rule claims:
    """Whether each claim holds, with its interval."""
    input:
        target("claims"),


rule scores:
    """Every system's scores on the test split."""
    input:
        target("scores"),
        [
            each.paths.table(f"scores-on-{outside}", "csv")
            for each in RUN.reported
            for outside in each.partial
        ],
        [
            each.paths.captions(system, "val")
            for each in RUN.reported
            for system in each.study.systems
            if each.systems[system].captions_all_validation and "val" in each.held_out
        ],
        [each.paths.problems() for each in RUN.reported],
        [each.paths.coco_references(split) for each in RUN.reported for split in each.held_out],
        [each.paths.images() for each in RUN.plans.values() if each.folds],


rule ranking:
    """The systems from the best to the worst, and which others each is shown to beat."""
    input:
        target("ranking"),


rule pairs:
    """The difference between each pair of systems, with intervals that hold together."""
    input:
        target("pairs"),


rule scores_by:
    """Every system's scores for each value of a column of the data."""
    input:
        target("scores_by"),


rule detector:
    """The word detector's average precision, and where words fire."""
    input:
        target("detector"),


rule training_curves:
    """Each trained model's loss by epoch."""
    input:
        target("training_curves"),


rule prompts:
    """The pretrained models' prompts, their validation scores, and the answers that are faulty."""
    input:
        target("prompts"),


rule sweeps:
    """The scores at each point of the study file's sweeps."""
    input:
        target("sweeps"),


rule metric_agreement:
    """Each metric's agreement with Flickr8k's expert ratings."""
    input:
        target("metric_agreement"),
