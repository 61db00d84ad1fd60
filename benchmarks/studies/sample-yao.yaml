# coco-yao, shrunk to try its whole graph on a CPU with a few hundred of COCO's photographs.
extends: coco-yao
split: {method: auto, limit: {train: 24, val: 8, test: 8}}
backbone: {weights: random}
vocabulary: {min_count: 2}
detector: {backbone: {weights: random}, image_size: 256, training: {epochs: 1, batch_size: 8}}
lstm: {seeds: 1, training: {epochs: 2}}
variants:
  lstm-a3: {seeds: 2}
compute: {device: cpu, threads: 1}
evaluation: {spice: false}
