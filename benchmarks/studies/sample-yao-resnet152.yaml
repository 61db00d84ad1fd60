# coco-yao-resnet152, shrunk likewise. The sample's val2014 stands in for test2014 too.
extends: coco-yao-resnet152
split: {method: auto, limit: {train: 24, val: 8, test: 8}}
backbone: {weights: random}
vocabulary: {min_count: 2}
detector: {backbone: {weights: random}, image_size: 96, training: {epochs: 1, batch_size: 8}}
lstm: {seeds: 2, training: {epochs: 2}}
submission: {test2014: val2014, stand_in: true}
compute: {device: cpu, threads: 1}
evaluation: {spice: false}
