# Devlin et al. 2015 on all of COCO 2014, with people's object labels in place of the photographs.
# It is a stand-in, and no reproduction. It needs only COCO's annotations, and takes about an
# hour on 2 cores with bfloat16. "Cut" marks what is smaller than in coco-devlin, to fit that time.
extends: coco-devlin
backbone: {source: objects, name: coco}
image_vector: frozen
split:
  limit: {val: 3000}  # cut from 20,243
vocabulary:
  min_count: 20  # cut from 5, which halves the output layers and keeps 98.5% of the tokens

detector:
  # The labels have no regions, so the detector is a logistic regression on the image vector.
  mode: frozen
  training: {epochs: 10, batch_size: 64, learning_rate: 0.003}

mrnn:
  hidden: 320  # cut from 500
  output_dropout: 0.15
  training: &recipe {epochs: 4, batch_size: 128, learning_rate: 0.003}  # cut from 15 epochs

d_lstm:
  embedding: 200  # cut from 500
  hidden: 256  # cut from 500
  output_dropout: 0.15
  training: {<<: *recipe, epochs: 3}  # cut from 15 epochs
  n_best: {size: 100, beam: 10}  # cut from 500 and 50

d_me:
  n_best: {size: 200}  # cut from 500
  hash_bits: 26  # cut from 27
  epochs: 3  # cut from 5

dmsm:
  width: 384  # cut from 1,000
  training: {epochs: 4}  # cut from 10

compute: {device: auto, threads: 1, checkpoint_seconds: 120}
