# The papers' systems on small synthetic scenes. It needs no network, Java or GPU.
# The scenes and their captions come from templates: the scores say nothing about photographs.
papers: [devlin, yao]
data:
  name: scenes
  scenes: {train: 600, val: 100, test: 100}

backbone: {source: builtin, name: small}
image_vector: fine-tuned
vocabulary: {min_count: 2}

systems:
  - 1nn
  - knn
  - mrnn
  - d-me
  - d-lstm
  - d-me+dmsm
  - d-me+mrnn
  - d-me+dmsm+mrnn
  - lstm
  - lrcn
  - lstm-a1
  - lstm-a2
  - lstm-a3
  - lstm-a4
  - lstm-a5
  - lstm-a-oracle
  - soft-attention
  - hard-attention
  - semantic-attention
  - sentence-condition
  - lstm-a3-self-critical

detector:
  mode: fine-tuned
  image_size: 64
  # The captions tell left from right.
  mirror: false
  backbone_rate: 1.0
  # Most words are in half of all scenes, so at 0.5 they would be detected in every one.
  precision: 0.95
  training: {epochs: 20, batch_size: 32, learning_rate: 0.006}

knn:
  k: [1, 3, 5, 10, 20]
  m: [2, 4, 8, 16, 32]

mrnn: &small
  embedding: 64
  hidden: 64
  input_dropout: 0.1
  output_dropout: 0.1
  training: {epochs: 12, batch_size: 32, learning_rate: 0.01}
lstm:
  <<: *small
  self_critical:
    training: {epochs: 3, learning_rate: 0.001}
d_lstm:
  <<: *small
  n_best: {size: 100, beam: 20}

d_me:
  hash_bits: 18
  n_best: {size: 100, beam: 40}
dmsm:
  width: 64
  training: {epochs: 10, batch_size: 64, learning_rate: 0.005}

compute: {device: auto, threads: 1}
