# What plan.json showed in release 0.1.0 for a study of scenes that sets only the required keys.
data:
  name: scenes
  path: null
  captions: null
  photographs: null
  columns: {image_id: null, file: null, caption: null, split: null, group: null}
  allow_missing: false
  skip_unreadable: false
  scenes: {train: 600, val: 100, test: 100, size: 64, seed: 0}
split: {method: auto, seed: 0, file: null, restval: false, train: null, val: null, test: null, val_fraction: 0.1,
  test_fraction: 0.1, limit: null}
backbone: {source: builtin, name: small, folder: null, weights: pretrained}
image_vector: frozen
attention_grid: 4
seed: 0
vocabulary: {min_count: 5}
detector:
  mode: frozen
  backbone: null
  words: 1000
  precision: 0.5
  dropout: 0.2
  seed: 1
  training: {epochs: 10, batch_size: 64, learning_rate: 0.003, weight_decay: 0.01, warmup: 0.05, clip_norm: 5.0}
  grid: 4
  image_size: 565
  mirror: true
  backbone_rate: 0.1
  baseline: {epochs: 10, batch_size: 64, learning_rate: 0.003, weight_decay: 0.01, warmup: 0.05, clip_norm: 5.0}
knn:
  similarity: f-score
  k: [10, 20, 30, 45, 60, 90, 120]
  m: [10, 25, 50, 75, 125, 175, 250]
  tune_for: bleu_4
mrnn:
  embedding: 200
  hidden: 500
  input_dropout: 0.3
  output_dropout: 0.5
  label_smoothing: 0.0
  attention: {coverage: 0.05, reinforce: 1.0, entropy: 0.002, attributes: 10, sparsity: 0.01}
  training: {epochs: 10, batch_size: 128, learning_rate: 0.001, weight_decay: 0.01, warmup: 0.05,
    clip_norm: 5.0}
  seeds: 1
  image_vector: null
  search: {beam: 10, max_length: 20, length_normalisation: 0.0}
  self_critical:
    samples: 5
    temperature: 0.5
    beam: 3
    max_length: 20
    training: {epochs: 10, batch_size: 32, learning_rate: 0.0001, weight_decay: 0.0, warmup: 0.05,
      clip_norm: 5.0}
lstm:
  embedding: 1024
  hidden: 1024
  input_dropout: 0.3
  output_dropout: 0.5
  label_smoothing: 0.0
  attention: {coverage: 0.05, reinforce: 1.0, entropy: 0.002, attributes: 10, sparsity: 0.01}
  training: {epochs: 10, batch_size: 128, learning_rate: 0.001, weight_decay: 0.01, warmup: 0.05,
    clip_norm: 5.0}
  seeds: 1
  image_vector: null
  search: {beam: 3, max_length: 20, length_normalisation: 0.0}
  self_critical:
    samples: 5
    temperature: 0.5
    beam: 3
    max_length: 20
    training: {epochs: 10, batch_size: 32, learning_rate: 0.0001, weight_decay: 0.0, warmup: 0.05,
      clip_norm: 5.0}
d_me:
  order: 4
  hash_bits: 24
  score_template: true
  noise_samples: 15
  epochs: 5
  learning_rate: 0.5
  seed: 1
  frequent_words: 100
  n_best: {size: 500, beam: 200, max_length: 20, coverage: 0}
d_lstm:
  embedding: 512
  hidden: 512
  input_dropout: 0.3
  output_dropout: 0.5
  label_smoothing: 0.0
  attention: {coverage: 0.05, reinforce: 1.0, entropy: 0.002, attributes: 10, sparsity: 0.01}
  training: {epochs: 10, batch_size: 128, learning_rate: 0.001, weight_decay: 0.01, warmup: 0.05,
    clip_norm: 5.0}
  seeds: 1
  image_vector: null
  search: {beam: 3, max_length: 20, length_normalisation: 0.0}
  self_critical:
    samples: 5
    temperature: 0.5
    beam: 3
    max_length: 20
    training: {epochs: 10, batch_size: 32, learning_rate: 0.0001, weight_decay: 0.0, warmup: 0.05,
      clip_norm: 5.0}
  n_best: {size: 500, beam: 50, max_length: 20, coverage: 0}
dmsm:
  width: 512
  image_layers: 3
  gamma: 10.0
  negatives: 50
  dropout: 0.2
  seed: 1
  image_vector: null
  training: {epochs: 5, batch_size: 256, learning_rate: 0.001, weight_decay: 0.01, warmup: 0.05, clip_norm: 5.0}
rerank:
  tune_for: bleu_4
  restarts: 20
  seed: 1
  scorers: []
variants: {}
sweeps: []
beam_sweep:
  systems: [lstm-a3, lstm-a5]
  sizes: [1, 2, 3, 4, 5]
outside: []
evaluation:
  references: null
  metrics: [bleu, meteor, rouge_l, cider_d]
  scorer: capstudy
  spice: false
  java: null
  corenlp: null
overlap: {neighbours: 50, share: 0.2, curve_bins: 5}
human:
  images: 1000
  stratify: false
  photographs_url: null
  rounds:
    devlin:
      protocols: [pairwise]
      systems: null
      judgments: 5
      checks: 4
      allowed_misses: 0
    yao:
      protocols: [m1, m2]
      systems: null
      judgments: 3
      checks: 4
      allowed_misses: 0
submission: null
claims: {}
compute: {device: auto, threads: 4, memory_factor: 1.0, time_factor: 1.0, checkpoint_seconds: 120.0}
