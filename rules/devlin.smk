# The tables and figures of Devlin et al. 2015, whose modules are in capstudy.papers.devlin.


rule model_comparison:
    """Devlin et al., Table 1: perplexity, BLEU and METEOR of each model."""
    input:
        target("model_comparison"),


rule example_captions:
    """Devlin et al., Table 2: each system's caption for a few images."""
    input:
        target("example_captions"),


rule reranking:
    """Devlin et al., Table 3: re-ranking with the DMSM and the MRNN."""
    input:
        target("reranking"),


rule human_preference:
    """Devlin et al., Table 4: captions judged against people's."""
    input:
        target("human_preference"),


rule language_errors:
    """Devlin et al., Table 5: pattern counts of errors, with examples."""
    input:
        target("language_errors"),


rule repetition:
    """Devlin et al., Table 6: unique captions, and captions seen in training."""
    input:
        target("repetition"),


rule overlap:
    """Devlin et al., Table 7: scores by visual overlap with the training images."""
    input:
        target("overlap"),


rule consensus_map:
    """Devlin et al., Figure 1: one image's candidate captions and their consensus."""
    input:
        target("consensus_map"),


rule knn_grid:
    """Devlin et al., section 2.3: validation scores for each k and m."""
    input:
        target("knn_grid"),


rule overlap_curve:
    """Scores across bins of visual overlap."""
    input:
        target("overlap_curve"),
