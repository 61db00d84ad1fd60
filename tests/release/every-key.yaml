# Every key of a study file in release 0.1.0, with a value other than its default where one fits.
# The keys that exclude these, such as those of other splits, are in test_settings.py.
data:
  name: birds
  path: birds
  captions: [notes.csv]
  photographs: photos
  columns: {image_id: number, file: shot, caption: [remark], split: part, group: nest}
  allow_missing: true
  skip_unreadable: true
split:
  method: seeded
  seed: 3
  val_fraction: 0.25
  test_fraction: 0.25
  limit: {train: 9, val: 4, test: 4}
backbone: {source: timm, name: resnet18.a1_in1k, folder: birds, weights: random}
image_vector: fine-tuned
attention_grid: 3
seed: 4
vocabulary: {min_count: 1}

systems: [
  1nn, knn, mrnn, d-me, d-lstm, d-me+dmsm, d-me+mrnn, d-me+dmsm+mrnn, d-lstm+dmsm, d-me+lstm-a3,
  lstm, lrcn, lstm-a1, lstm-a2, lstm-a3, lstm-a4, lstm-a5, lstm-a-oracle, soft-attention,
  hard-attention, semantic-attention, sentence-condition, lstm-a3-self-critical, wide,
]
variants:
  lstm-a3: {seeds: 2}
  wide: {system: lstm, hidden: 32}
sweeps:
  - {system: lstm, setting: training.learning_rate, values: [0.004]}
beam_sweep: {systems: [lstm-a3], sizes: [1, 2]}

detector:
  mode: fine-tuned
  backbone: {source: torchvision, name: vgg16.IMAGENET1K_V1, folder: birds, weights: random}
  words: 20
  precision: 0.6
  dropout: 0.1
  seed: 2
  training: &training
    {epochs: 2, batch_size: 8, learning_rate: 0.02, warmup: 0.1, weight_decay: 0.02, clip_norm: 2}
  baseline: *training
  grid: 2
  image_size: 224
  mirror: false
  backbone_rate: 0.5
knn: {k: [2], m: [3], similarity: cider, tune_for: cider_d}
mrnn: &neural
  embedding: 8
  hidden: 16
  input_dropout: 0.1
  output_dropout: 0.2
  label_smoothing: 0.1
  seeds: 1
  image_vector: frozen
  training: *training
  search: {beam: 2, max_length: 12, length_normalisation: 0.5}
  attention: {coverage: 0.1, reinforce: 0.5, entropy: 0.01, attributes: 4, sparsity: 0.02}
  self_critical: {samples: 2, max_length: 12, temperature: 0.8, beam: 2, training: *training}
lstm: *neural
d_lstm:
  <<: *neural
  n_best: &n_best {size: 20, beam: 4, max_length: 12, coverage: 1}
d_me:
  order: 3
  hash_bits: 10
  score_template: false
  noise_samples: 5
  epochs: 2
  learning_rate: 0.2
  seed: 2
  frequent_words: 10
  n_best: *n_best
dmsm:
  width: 8
  image_layers: 2
  gamma: 5
  negatives: 4
  dropout: 0.1
  seed: 2
  image_vector: frozen
  training: *training
rerank: {tune_for: cider_d, restarts: 3, seed: 2, scorers: [variety]}

evaluation:
  references: 1
  metrics: [bleu, cider_d]
  scorer: official
  spice: true
  java: java8
  corenlp: corenlp
overlap: {neighbours: 3, share: 0.5, curve_bins: 2}
outside:
  - {name: theirs, results: theirs.json, trained_on: other-data}
submission: {system: lstm-a3, name: ours, val2014: photos, test2014: photos, stand_in: true}
human:
  images: 4
  stratify: true
  photographs_url: https://example.org/round1
  rounds:
    yao: null
    pilot: {protocols: [m1, m2], systems: [knn, wide], judgments: 2, checks: 1, allowed_misses: 1}
claims:
  consensus-matches-mrnn: {margin: 2}
  dmsm-adds: null
  ours:
    says: LSTM-A5 is no worse than LSTM on novel images.
    compare: [lstm-a5, not-below, lstm]
    metric: cider_d
    margin: 1
    images: least
    beams: [2, 2]
    source: attribute_models
compute: {device: auto, threads: 1, memory_factor: 2, time_factor: 3, checkpoint_seconds: 60}
