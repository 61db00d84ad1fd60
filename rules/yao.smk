# The tables and figures of Yao et al. 2016, whose modules are in capstudy.papers.yao.

from capstudy.papers.yao.figure_2_attribute_effect import COMPARED


def compared_models(wildcards):
    systems = [plan(wildcards).systems[name] for name in COMPARED]
    return [
        file
        for system in systems
        for file in [*system.model_files(), *stored_features(paths, system.feature_names, "test")]
    ]


rule first_divergence:
    """Each model's likeliest next words, at the first word where lstm and lstm-a3 differ."""
    input:
        models=compared_models,
        captions=[paths.captions(name, "test") for name in COMPARED],
    output:
        examples=paths.first_divergence(),
    log:
        paths.log("first_divergence"),
    localrule: SMALL
    resources:
        mem_mb=memory(4000, 0),
        runtime=minutes(10, 0),
    params:
        seed=setting("seed"),
        revision=revision("search"),
    script:
        "../workflow/scripts/first_divergence.py"


rule attention_weights:
    """The weight of each region before each word, in a few test captions."""
    input:
        weights=lambda wildcards: neural(wildcards).model_files(),
        features=features("test"),
        captions=paths.captions("{variant}", "test"),
        images=paths.images(),
    output:
        maps=paths.attention_maps(),
    log:
        paths.log("attention_weights.{variant}"),
    localrule: SMALL
    resources:
        mem_mb=memory(4000, 0),
        runtime=minutes(10, 0),
    params:
        seed=setting("seed"),
        revision=revision("search"),
    script:
        "../workflow/scripts/attention_maps.py"


rule attribute_models:
    """Yao et al., Table 1: the LSTM-A family and the systems beside it."""
    input:
        target("attribute_models"),


rule submission:
    """Yao et al., Table 2: the entry for COCO's test server, and the figures that it returns."""
    input:
        target("submission"),


rule user_study:
    """Yao et al., Table 3: M1 and M2."""
    input:
        target("user_study"),


rule architectures:
    """Yao et al., Figure 1: how each variant is fed."""
    input:
        target("architectures"),


rule attribute_effect:
    """Yao et al., Figure 2: the next word, with and without attributes."""
    input:
        target("attribute_effect"),


rule variant_examples:
    """Yao et al., Figure 3: captions of the five architectures."""
    input:
        target("variant_examples"),


rule attribute_gallery:
    """Yao et al., Figure 4: attributes, captions and references."""
    input:
        target("attribute_gallery"),


rule beam_size:
    """Yao et al., Figure 5: each metric against the beam size."""
    input:
        target("beam_size"),


rule attention_maps:
    """Where soft and hard attention look before each word."""
    input:
        target("attention_maps"),
