# Yao et al. 2016 on COCO 2014. A value is the paper's unless it is marked "our choice".
papers: [yao]
data:
  name: coco2014
split:
  # 82,783, 5,000 and 5,000 images. That they are Karpathy's is our choice.
  method: karpathy
  restval: false

# pool5, frozen.
backbone: {source: torchvision, name: googlenet.IMAGENET1K_V1}
image_vector: frozen
attention_grid: 7  # our choice: all of the last map
vocabulary:
  min_count: 5

systems:
  - lrcn
  # The paper quotes these four. Here they have its backbone, widths and ensembles.
  - hard-attention
  - soft-attention
  - semantic-attention
  - sentence-condition
  - lstm
  - lstm-fine-tuned
  - lstm-a1
  - lstm-a2
  - lstm-a3
  - lstm-a4
  - lstm-a5
  - lstm-a-oracle

variants:
  # Our control. The attributes come from another network, which has been tuned on COCO, so their
  # gain might be that network's.
  lstm-fine-tuned: {system: lstm, image_vector: fine-tuned}

detector:
  words: 1000
  # The paper uses the detector of Fang et al. 2015, and does not name its network. This follows
  # their published code.
  mode: fine-tuned
  backbone: {source: torchvision, name: vgg16.IMAGENET1K_V1}
  image_size: 565
  training: {epochs: 3, batch_size: 16, learning_rate: 0.0003}  # our choice, but for the epochs
  backbone_rate: 0.1  # our choice
  dropout: 0.0  # our choice: VGG has its own

lstm:
  embedding: 1024
  hidden: 1024
  seeds: 5
  search:
    beam: 3
    length_normalisation: 0
    max_length: 20  # our choice
  input_dropout: 0.3  # our choice
  output_dropout: 0.5  # our choice
  # Our choice, for AdamW. The paper ran Caffe at a rate of 0.01, with batches of 1,024, for about
  # 123 epochs, and names no optimiser.
  training: {epochs: 20, batch_size: 256, learning_rate: 0.001, weight_decay: 0.1}

# A column of the paper's Table 1. It needs Java 8.
evaluation: {spice: true}

beam_sweep:
  systems: [lstm-a3, lstm-a5]
  sizes: [1, 2, 3, 4, 5]

human:
  images: 1000
  rounds:
    yao: {judgments: 3}  # our choice

compute: {device: gpu, threads: 8, checkpoint_seconds: 900}
