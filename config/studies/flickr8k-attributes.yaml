# How many attribute words do the LSTM-A variants need, and how much training data does each family?
extends: flickr8k

systems: [knn, lstm, lstm-a3]

# The last value of each is that of flickr8k, whose models are copied if it has run.
sweeps:
  # LSTM-A1 sees nothing but the attributes, so it gets a point between the two ends.
  - {system: lstm-a1, setting: detector.words, values: [100, 300, 1000]}
  - &words {system: lstm-a2, setting: detector.words, values: [100, 1000]}
  - {<<: *words, system: lstm-a3}
  - {<<: *words, system: lstm-a4}
  - {<<: *words, system: lstm-a5}
  - &amount {system: knn, setting: split.limit.train, values: [750, 1500, 3000, 6000]}
  - {<<: *amount, system: lstm}
  - {<<: *amount, system: lstm-a3}

evaluation:
  metrics: [bleu, meteor, rouge_l, cider_d]

# These were stated before the study first ran.
claims:
  papers: null
  more-words-help:
    says: LSTM-A1, which sees only attributes, is better with 1,000 words than with 100.
    compare: [lstm-a1_detector.words-1000, above, lstm-a1_detector.words-100]
    metric: cider_d
  consensus-gains-from-data:
    says: Consensus is better with 6,000 training images than with 750.
    compare: [knn_split.limit.train-6000, above, knn_split.limit.train-750]
    metric: bleu_4
  consensus-loses-with-little-data:
    says: With 750 training images, consensus is below the LSTM.
    compare: [knn_split.limit.train-750, below, lstm_split.limit.train-750]
    metric: bleu_4
  consensus-loses-with-all-data:
    says: With 6,000 training images, consensus is below the LSTM.
    compare: [knn_split.limit.train-6000, below, lstm_split.limit.train-6000]
    metric: bleu_4
