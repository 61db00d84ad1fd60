# Yao et al.'s oracle and their plain LSTM on all of COCO 2014, with people's object labels in place
# of the photographs. It is a stand-in, and no reproduction, but the oracle's main input needs no
# photograph. It takes about 20 minutes on 2 cores with bfloat16.
# "Cut" marks what is smaller than in coco-yao.
extends: coco-yao
papers: [yao]
backbone: {source: objects, name: coco}
# No system here uses the detector, but the oracle reads its list of words.
detector: {mode: frozen, backbone: null}
systems: [lstm, lstm-a-oracle]
vocabulary:
  min_count: 20  # cut from 5, which halves the output layer and keeps 98.5% of the tokens

lstm:
  embedding: 320  # cut from 1,024
  hidden: 320  # cut from 1,024
  seeds: 1  # cut from 5
  input_dropout: 0.15
  output_dropout: 0.15
  training: {epochs: 3, batch_size: 128, learning_rate: 0.003}  # cut from 20 epochs

evaluation: {spice: false}
claims:
  oracle-beats-lstm:
    says: True attributes are far better than the image alone.
    compare: [lstm-a-oracle, above, lstm]
    margin: 10
    metric: cider_d
    source: attribute_models

compute: {device: auto, threads: 1, checkpoint_seconds: 120}
