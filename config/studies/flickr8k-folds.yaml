# The papers' main claims on all 8,091 of Flickr8k's images, each tested once.
extends: flickr8k
papers: [devlin, yao]

# Each fold has about 5,260 training, 810 validation and 2,020 test images.
split: {method: cross-validation, folds: 4}

systems: [1nn, knn, mrnn, d-me, d-me+dmsm, d-me+dmsm+mrnn, lstm, lstm-a1, lstm-a3, lstm-a5]

evaluation:
  metrics: [bleu, meteor, rouge_l, cider_d]
