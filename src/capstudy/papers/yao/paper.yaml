authors: Yao et al.
year: 2016
full_title: Boosting Image Captioning with Attributes
facts:
  title: Yao et al. 2016
  data: COCO 2014, with 82,783 training and 5,000 test images
  backbone: >-
    GoogLeNet for the image, and Fang et al.'s detector for the attributes. The attention rows are
    quoted from other papers, three of them with VGG. The test server's entry used ResNet-152
  references: Five an image
  models: Its own rows appear to be ensembles of five

# The built-in models of which the paper's systems are made.
models: [
  lstm, lrcn, lstm-a1, lstm-a2, lstm-a3, lstm-a4, lstm-a5, lstm-a-oracle,
  soft-attention, hard-attention, semantic-attention, sentence-condition,
]
# The system that the authors chose, so that no test score picks the default of `capstudy caption`.
pick: lstm-a3

# The paper's round of human evaluation, and the systems that it judged.
round: {protocols: [m1, m2], judgments: 3}
judged:
  m1: [lstm-a3, captionbot, lstm, lrcn]
  m2: [lstm-a3, captionbot, lstm, lrcn]
# The titles of published rows that can only be outside systems.
other_systems: {captionbot: CaptionBot, nic: NIC}

# The paper's own figures, on COCO 2014, under the names of our targets, rows and columns. They are
# the only figures that are typed in, and are always shown as published.
tables:
  attribute_models:
    place: Table 1
    columns: [bleu_1, bleu_2, bleu_3, bleu_4, meteor, rouge_l, cider_d, spice]
    rows:
      nic: [66.6, 45.1, 30.4, 20.3, null, null, null, null]
      lrcn: [69.7, 51.9, 38.0, 27.8, 22.9, 50.8, 83.7, 15.8]
      hard-attention: [71.8, 50.4, 35.7, 25.0, 23.0, null, null, null]
      soft-attention: [70.7, 49.2, 34.4, 24.3, 23.9, null, null, null]
      semantic-attention: [70.9, 53.7, 40.2, 30.4, 24.3, null, null, null]
      sentence-condition: [72.0, 54.6, 40.4, 29.8, 24.5, null, 95.9, null]
      lstm: [68.4, 51.2, 38.0, 28.4, 23.1, 50.7, 84.3, 16.0]
      lstm-a1: [72.3, 55.8, 42.0, 31.7, 24.9, 53.3, 96.0, 17.8]
      lstm-a2: [72.8, 56.4, 42.7, 32.2, 25.0, 53.5, 97.5, 18.0]
      lstm-a3: [73.1, 56.4, 42.6, 32.1, 25.2, 53.7, 98.4, 18.2]
      lstm-a4: [71.1, 54.5, 40.9, 30.6, 24.0, 52.5, 90.6, 16.8]
      lstm-a5: [73.0, 56.5, 42.9, 32.5, 25.1, 53.8, 98.6, 18.2]
      lstm-a-oracle: [95.7, 82.5, 68.5, 55.9, 34.1, 67.3, 150.5, 26.8]
  submission:
    place: Table 2
    columns: [bleu_1, bleu_2, bleu_3, bleu_4, meteor, rouge_l, cider_d]
    rows:
      LSTM-A3, c5: [75.1, 58.8, 44.9, 34.3, 26.6, 55.2, 104.9]
      LSTM-A3, c40: [92.6, 85.1, 75.1, 64.6, 36.1, 70.9, 105.3]
      ATT, c5: [73.1, 56.5, 42.4, 31.6, 25.0, 53.5, 94.3]
      ATT, c40: [90.0, 81.5, 70.9, 59.9, 33.5, 68.2, 95.8]
      Google, c5: [71.3, 54.2, 40.7, 30.9, 25.4, 53.0, 94.3]
      Google, c40: [89.5, 80.2, 69.4, 58.7, 34.6, 68.2, 94.6]
      MSR Captivator, c5: [71.5, 54.3, 40.7, 30.8, 24.8, 52.6, 93.1]
      MSR Captivator, c40: [90.7, 81.9, 71.0, 60.1, 33.9, 68.0, 93.7]
  user_study:
    place: Table 3
    columns: [m1, m2]
    rows:
      human: [null, 90.1]
      lstm-a3: [62.8, 72.2]
      captionbot: [58.2, 66.3]
      lstm: [49.2, 57.3]
      lrcn: [43.9, 55.9]
  beam_size:
    place: Figure 5
