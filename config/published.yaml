# Published figures that belong to neither paper. Each paper's own are in its paper.yaml.

# Kendall's tau, times 100, against Flickr8k's ratings, by the protocol of Hessel et al. (2021).
agreement:
  columns:
    tau_c: {bleu_4: 30.8, cider_d: 43.9, bertscore: 39.2, clipscore: 51.2, refclipscore: 53.0}
    crowdflower_tau_b: {bleu_4: 16.9, cider_d: 24.6, clipscore: 34.4, refclipscore: 36.4}
  note: >-
    Published figures are for each metric's default model, as CaptionEvalKit-for-VLMs and the CLAIR paper collect them.
    On Expert and CrowdFlower they also give CLIPScore 51.2 and 34.4, RefCLIPScore 53.0 and 36.4, RefPAC-S 55.9 and 37.6,
    Polos 56.4 and 37.8, and EXPERT 56.7 and 39.3.
