authors: Devlin et al.
year: 2015
full_title: "Language Models for Image Captioning: The Quirks and What Works"
facts:
  title: Devlin et al. 2015
  data: COCO 2014, with 82,783 training and 20,244 test images
  backbone: VGG-16, fine-tuned as the word detector
  references: Not stated; probably four an image
  models: Single models

# The built-in models of which the paper's systems are made.
models: [1nn, knn, mrnn, d-me, d-lstm, dmsm, reranking]
# The system that the authors chose, so that no test score picks the default of `capstudy caption`.
pick: d-me+dmsm

# The paper's round of human evaluation, and the systems that it judged.
round: {}
judged:
  pairwise: [d-me+dmsm, mrnn, d-me+dmsm+mrnn, knn]

# The paper's own figures, on COCO 2014, under the names of our targets, rows and columns. They are
# the only figures that are typed in, and are always shown as published.
tables:
  model_comparison:
    place: Table 1
    columns: [perplexity, bleu_4, meteor]
    rows:
      d-me: [18.1, 23.6, 22.8]
      d-lstm: [14.3, 22.4, 22.6]
      mrnn: [13.2, 25.7, 22.6]
      knn: [null, 26.0, 22.5]
      1nn: [null, 11.2, 17.3]
  reranking:
    place: Table 3
    columns: [bleu_4, meteor]
    rows:
      d-me: [23.6, 22.8]
      d-me+dmsm: [25.7, 23.6]
      d-me+mrnn: [26.8, 23.3]
      d-me+dmsm+mrnn: [27.3, 23.6]
  human_preference:
    place: Table 4
    columns: [better, better_or_equal, bleu_4]
    rows:
      d-me+dmsm: [7.8, 34.0, 25.7]
      mrnn: [8.8, 29.0, 25.7]
      d-me+dmsm+mrnn: [5.7, 34.2, 27.3]
      knn: [5.5, 27.6, 26.0]
  language_errors:
    place: Table 5
  repetition:
    place: Table 6
    columns: [unique, seen_in_training]
    rows:
      human: [99.4, 4.8]
      d-me+dmsm: [47.0, 30.0]
      mrnn: [33.1, 60.3]
      d-me+dmsm+mrnn: [28.5, 61.3]
      knn: [36.6, 100.0]
  overlap:
    place: Table 7
    columns: [bleu_4_whole, bleu_4_least, bleu_4_most]
    rows:
      d-me+dmsm: [25.7, 20.9, 29.9]
      mrnn: [25.7, 18.8, 32.0]
      d-me+dmsm+mrnn: [27.3, 21.7, 32.0]
      knn: [26.0, 18.4, 33.2]
