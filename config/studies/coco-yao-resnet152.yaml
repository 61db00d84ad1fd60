# The test-server entry of Yao et al. (Table 2): LSTM-A3, with ResNet-152 for the image vector
# (pool5) and for the detector. All else, our choices among it, is as in coco-yao.
extends: coco-yao
papers: [yao]

backbone: &resnet {source: torchvision, name: resnet152.IMAGENET1K_V1}
detector:
  backbone: *resnet
  image_size: 448  # our choice
  dropout: 0.2  # our choice

systems: [lstm-a3]
submission: {system: lstm-a3}
