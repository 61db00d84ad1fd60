# The paper's findings, each a comparison of two systems on the test split. docs/findings.md has the
# keys. `source` is the table of paper.yaml whose cells give the published difference.
# The margin is our choice: 10 of CIDEr-D for "far".

attributes-beat-image:
  says: Attributes alone beat the image alone.
  compare: [lstm-a1, above, lstm]
  metric: cider_d
  source: attribute_models
both-beat-image:
  says: Attributes and image together beat the image alone.
  compare: [lstm-a3, above, lstm]
  metric: cider_d
  source: attribute_models
both-beat-attributes:
  says: Attributes and image together beat attributes alone.
  compare: [lstm-a3, above, lstm-a1]
  metric: cider_d
  source: attribute_models
a2-beats-a1:
  says: Adding the image before the attributes beats attributes alone.
  compare: [lstm-a2, above, lstm-a1]
  metric: cider_d
  source: attribute_models
a2-beats-lstm:
  says: LSTM-A2 beats the image alone.
  compare: [lstm-a2, above, lstm]
  metric: cider_d
  source: attribute_models
a5-beats-lstm:
  says: LSTM-A5 beats the image alone.
  compare: [lstm-a5, above, lstm]
  metric: cider_d
  source: attribute_models
a3-beats-a2:
  says: Feeding the attributes first beats feeding the image first.
  compare: [lstm-a3, above, lstm-a2]
  metric: cider_d
  source: attribute_models
a4-is-worse-than-a3:
  says: Feeding the image at every word is worse than feeding it once.
  compare: [lstm-a4, below, lstm-a3]
  metric: cider_d
  source: attribute_models
a4-beats-lrcn:
  says: Attributes improve LRCN.
  compare: [lstm-a4, above, lrcn]
  metric: cider_d
  source: attribute_models
a5-beats-a3:
  says: Feeding the attributes at every word beats feeding them once.
  compare: [lstm-a5, above, lstm-a3]
  metric: cider_d
  source: attribute_models
a5-beats-semantic-attention:
  says: Feeding the attributes at every word beats attending to them.
  compare: [lstm-a5, above, semantic-attention]
  metric: cider_d
  source: attribute_models
# The paper quotes no CIDEr-D for these two.
a5-beats-hard-attention:
  says: LSTM-A5 beats hard attention.
  compare: [lstm-a5, above, hard-attention]
  metric: bleu_4
  source: attribute_models
a5-beats-soft-attention:
  says: LSTM-A5 beats soft attention.
  compare: [lstm-a5, above, soft-attention]
  metric: bleu_4
  source: attribute_models
a5-beats-sentence-condition:
  says: LSTM-A5 beats sentence-conditioned attention.
  compare: [lstm-a5, above, sentence-condition]
  metric: cider_d
  source: attribute_models
oracle-is-far-above:
  says: True attributes are far better than detected ones.
  compare: [lstm-a-oracle, above, lstm-a3]
  margin: 10
  metric: cider_d
  source: attribute_models
middle-beam-beats-narrow:
  says: Quality peaks at a middle beam size, above the narrowest.
  compare: [lstm-a3, above, lstm-a3]
  beams: [3, 1]
  metric: cider_d
  source: beam_size
middle-beam-beats-wide:
  says: Quality peaks at a middle beam size, above the widest.
  compare: [lstm-a3, above, lstm-a3]
  beams: [3, 5]
  metric: cider_d
  source: beam_size
a5-middle-beam-beats-narrow:
  says: LSTM-A5 also peaks at a middle beam size, above the narrowest.
  compare: [lstm-a5, above, lstm-a5]
  beams: [3, 1]
  metric: cider_d
  source: beam_size
a5-middle-beam-beats-wide:
  says: LSTM-A5 also peaks at a middle beam size, above the widest.
  compare: [lstm-a5, above, lstm-a5]
  beams: [3, 5]
  metric: cider_d
  source: beam_size
a3-leads-lstm-in-m1:
  says: People rate LSTM-A3 as good as themselves more often than LSTM.
  compare: [lstm-a3, above, lstm]
  metric: m1
  source: user_study
a3-leads-lrcn-in-m1:
  says: People rate LSTM-A3 as good as themselves more often than LRCN.
  compare: [lstm-a3, above, lrcn]
  metric: m1
  source: user_study
a3-leads-lstm-in-m2:
  says: LSTM-A3 passes for a person more often than LSTM.
  compare: [lstm-a3, above, lstm]
  metric: m2
  source: user_study
a3-leads-lrcn-in-m2:
  says: LSTM-A3 passes for a person more often than LRCN.
  compare: [lstm-a3, above, lrcn]
  metric: m2
  source: user_study
a3-leads-captionbot-in-m1:
  says: People rate LSTM-A3 as good as themselves more often than CaptionBot.
  compare: [lstm-a3, above, captionbot]
  metric: m1
  source: user_study
a3-leads-captionbot-in-m2:
  says: LSTM-A3 passes for a person more often than CaptionBot.
  compare: [lstm-a3, above, captionbot]
  metric: m2
  source: user_study
