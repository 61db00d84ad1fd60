# The word detector, and the features that come from it.


def is_fine_tuned(wildcards):
    return study(wildcards).detector.mode == "fine-tuned"


def detector_reads(split):
    """Photographs in the fine-tuned mode, else the split's stored regions."""
    return lambda wildcards: (
        "results/{study}/data/images.parquet"
        if is_fine_tuned(wildcards)
        else f"results/{{study}}/features/regions.{split}.safetensors"
    )


rule attribute_words:
    """The most frequent training words: what the detector looks for."""
    input:
        captions="results/{study}/data/captions.train.parquet",
    output:
        words="results/{study}/detector/words.json",
    log:
        "results/{study}/logs/attribute_words.log",
    localrule: True
    params:
        words=setting("detector.words"),
        revision=REVISIONS["detector"],
    script:
        "../workflow/scripts/attribute_words.py"


rule train_detector:
    """Learn each word's noisy-OR over regions (Yao et al., equation 1)."""
    input:
        train=detector_reads("train"),
        val=detector_reads("val"),
        train_captions="results/{study}/data/captions.train.parquet",
        val_captions="results/{study}/data/captions.val.parquet",
        words="results/{study}/detector/words.json",
        checked="results/{study}/checks/gpu",
        fetched=lambda w: f"results/{{study}}/checks/weights.{plan(w).extractions['regions'].key}",
    output:
        weights="results/{study}/detector/noisy-or/model.safetensors",
        description="results/{study}/detector/noisy-or/model.json",
        history="results/{study}/detector/noisy-or/history.parquet",
    log:
        "results/{study}/logs/train_detector.log",
    benchmark:
        "results/{study}/benchmarks/train_detector.tsv"
    threads: threads
    resources:
        **on_gpu(),
        mem_mb=memory(6000, 60),
        runtime=lambda w, attempt: minutes(20, 8 if is_fine_tuned(w) else 0.5)(w, attempt),
    params:
        settings=lambda wildcards: study(wildcards).detector.for_training(),
        backbone=lambda wildcards: plan(wildcards).extractions["regions"].key,
        revision=REVISIONS["detector"],
    script:
        "../workflow/scripts/train_detector.py"


rule train_whole_image_classifier:
    """The detector's baseline: logistic regression on its frozen backbone's image vector."""
    input:
        train="results/{study}/features/whole.train.safetensors",
        val="results/{study}/features/whole.val.safetensors",
        train_captions="results/{study}/data/captions.train.parquet",
        val_captions="results/{study}/data/captions.val.parquet",
        words="results/{study}/detector/words.json",
    output:
        weights="results/{study}/detector/whole-image/model.safetensors",
        description="results/{study}/detector/whole-image/model.json",
        history="results/{study}/detector/whole-image/history.parquet",
    log:
        "results/{study}/logs/train_whole_image_classifier.log",
    benchmark:
        "results/{study}/benchmarks/train_whole_image_classifier.tsv"
    threads: threads
    resources:
        **on_gpu(),
        mem_mb=memory(3000, 40),
        runtime=minutes(10, 0.3),
    params:
        settings=lambda wildcards: study(wildcards).detector.for_baseline(),
        revision=REVISIONS["detector"],
    script:
        "../workflow/scripts/train_detector.py"


rule attribute_probabilities:
    """Each word's probability in each image: the vector A of Yao et al."""
    input:
        weights="results/{study}/detector/noisy-or/model.safetensors",
        train=detector_reads("train"),
        val=detector_reads("val"),
        test=detector_reads("test"),
    output:
        train="results/{study}/features/attributes.train.safetensors",
        val="results/{study}/features/attributes.val.safetensors",
        test="results/{study}/features/attributes.test.safetensors",
    log:
        "results/{study}/logs/attribute_probabilities.log",
    benchmark:
        "results/{study}/benchmarks/attribute_probabilities.tsv"
    threads: threads
    resources:
        **on_gpu(),
        mem_mb=memory(4000, 40),
        runtime=minutes(10, 1.5),
    params:
        revision=REVISIONS["detector"],
    script:
        "../workflow/scripts/attribute_probabilities.py"


rule detected_words:
    """The words whose calibrated precision reaches the threshold: the set D of Devlin et al."""
    input:
        train="results/{study}/features/attributes.train.safetensors",
        val="results/{study}/features/attributes.val.safetensors",
        test="results/{study}/features/attributes.test.safetensors",
        captions="results/{study}/data/captions.val.parquet",
        words="results/{study}/detector/words.json",
    output:
        calibration="results/{study}/detector/calibration.safetensors",
        train="results/{study}/features/detected.train.safetensors",
        val="results/{study}/features/detected.val.safetensors",
        test="results/{study}/features/detected.test.safetensors",
    log:
        "results/{study}/logs/detected_words.log",
    localrule: SMALL
    resources:
        mem_mb=memory(2000, 20),
        runtime=minutes(10, 0.1),
    params:
        precision=setting("detector.precision"),
        revision=REVISIONS["detector"],
    script:
        "../workflow/scripts/detected_words.py"


rule oracle_attributes:
    """Attributes read from the references themselves, for lstm-a-oracle."""
    input:
        captions="results/{study}/data/captions.{split}.parquet",
        words="results/{study}/detector/words.json",
    output:
        features="results/{study}/features/oracle.{split}.safetensors",
    log:
        "results/{study}/logs/oracle_attributes.{split}.log",
    localrule: True
    params:
        revision=REVISIONS["detector"],
    script:
        "../workflow/scripts/oracle_attributes.py"


rule fine_tuned_vectors:
    """Image vectors from the detector's tuned backbone, at its usual size (Devlin et al.'s fc7)."""
    input:
        weights="results/{study}/detector/noisy-or/model.safetensors",
        images="results/{study}/data/images.parquet",
    output:
        train="results/{study}/features/fine-tuned.train.safetensors",
        val="results/{study}/features/fine-tuned.val.safetensors",
        test="results/{study}/features/fine-tuned.test.safetensors",
    log:
        "results/{study}/logs/fine_tuned_vectors.log",
    benchmark:
        "results/{study}/benchmarks/fine_tuned_vectors.tsv"
    threads: threads
    resources:
        **on_gpu(),
        mem_mb=memory(5000, 50),
        runtime=minutes(15, 1),
    params:
        grid=0,
        revision=REVISIONS["features"],
    script:
        "../workflow/scripts/fine_tuned_vectors.py"


use rule fine_tuned_vectors as fine_tuned_regions with:
    output:
        train="results/{study}/features/fine-tuned-regions.train.safetensors",
        val="results/{study}/features/fine-tuned-regions.val.safetensors",
        test="results/{study}/features/fine-tuned-regions.test.safetensors",
    log:
        "results/{study}/logs/fine_tuned_regions.log",
    benchmark:
        "results/{study}/benchmarks/fine_tuned_regions.tsv"
    params:
        grid=setting("attention_grid"),
        revision=REVISIONS["features"],


rule evaluate_detector:
    """Each word's average precision on the test split, and where some words fire."""
    input:
        weights="results/{study}/detector/noisy-or/model.safetensors",
        probabilities="results/{study}/features/attributes.test.safetensors",
        test=detector_reads("test"),
        baseline="results/{study}/detector/whole-image/model.safetensors",
        vectors="results/{study}/features/whole.test.safetensors",
        captions="results/{study}/data/captions.test.parquet",
        images="results/{study}/data/images.parquet",
    output:
        scores="results/{study}/detector/average_precision.parquet",
        heat_maps="results/{study}/detector/heat_maps.parquet",
    log:
        "results/{study}/logs/evaluate_detector.log",
    localrule: SMALL
    resources:
        mem_mb=memory(5000, 10),
        runtime=minutes(20, 0.1),
    params:
        seed=setting("seed"),
        revision=REVISIONS["detector"],
    script:
        "../workflow/scripts/evaluate_detector.py"
