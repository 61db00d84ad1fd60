# Both papers' systems on Flickr8k, sized for a laptop. The settings were chosen on validation.
papers: [devlin, yao]
data:
  name: flickr8k
split:
  method: official
backbone:
  source: huggingface
  name: facebook/dinov2-small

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

knn:
  k: [10, 20, 40, 60, 90, 120, 160, 200]
  m: [25, 50, 75, 125, 175, 250, 350, 500]

# One recipe for every neural captioner. The MRNN keeps its beam of 10, and the others theirs of 3.
lstm: &recipe
  embedding: 256
  hidden: 256
  input_dropout: 0.2
  output_dropout: 0.4
  training: {epochs: 10, batch_size: 128, learning_rate: 0.004, weight_decay: 0.3}
mrnn: *recipe
d_lstm: *recipe

d_me:
  epochs: 8
dmsm:
  image_layers: 1
  gamma: 15
  dropout: 0.3
  training: {epochs: 8, learning_rate: 0.002}

evaluation:
  metrics: [bleu, meteor, rouge_l, cider_d, siglip, refsiglip, diversity]

# Models this small train faster side by side than on shared threads.
compute: {device: auto, threads: 1}
