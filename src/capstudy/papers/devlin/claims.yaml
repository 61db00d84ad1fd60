# The paper's findings, each a comparison of two systems on the test split. docs/findings.md has the
# keys. `source` is the table of paper.yaml whose cells give the published difference.
# The margins are our choice: 1 of BLEU-4 or METEOR, and 5 points of a human rating.

consensus-beats-1nn:
  says: The consensus caption beats the nearest image's.
  compare: [knn, above, 1nn]
  metric: bleu_4
  source: model_comparison
consensus-matches-mrnn:
  says: The consensus caption is as good as the MRNN's.
  compare: [knn, not-below, mrnn]
  margin: 1
  metric: bleu_4
  source: model_comparison
mrnn-beats-d-me:
  says: The MRNN beats D-ME.
  compare: [mrnn, above, d-me]
  metric: bleu_4
  source: model_comparison
d-lstm-has-lower-perplexity:
  says: D-LSTM has lower perplexity than D-ME.
  compare: [d-lstm, below, d-me]
  metric: perplexity
  source: model_comparison
mrnn-has-lowest-perplexity:
  says: The MRNN has lower perplexity than D-LSTM.
  compare: [mrnn, below, d-lstm]
  metric: perplexity
  source: model_comparison
d-lstm-is-no-better:
  says: D-LSTM's captions are no better than D-ME's.
  compare: [d-lstm, not-above, d-me]
  margin: 1
  metric: bleu_4
  source: model_comparison
meteor-of-d-me-is-like-mrnn:
  says: METEOR is alike for D-ME and the MRNN.
  compare: [d-me, within, mrnn]
  margin: 1
  metric: meteor
  source: model_comparison
meteor-of-d-lstm-is-like-mrnn:
  says: METEOR is alike for D-LSTM and the MRNN.
  compare: [d-lstm, within, mrnn]
  margin: 1
  metric: meteor
  source: model_comparison
meteor-of-d-lstm-is-like-d-me:
  says: METEOR is alike for D-LSTM and D-ME.
  compare: [d-lstm, within, d-me]
  margin: 1
  metric: meteor
  source: model_comparison
dmsm-adds:
  says: The DMSM adds to re-ranking.
  compare: [d-me+dmsm, above, d-me]
  metric: bleu_4
  source: reranking
mrnn-adds:
  says: The MRNN adds to re-ranking.
  compare: [d-me+mrnn, above, d-me]
  metric: bleu_4
  source: reranking
mrnn-adds-to-dmsm:
  says: The MRNN adds to re-ranking that has the DMSM.
  compare: [d-me+dmsm+mrnn, above, d-me+dmsm]
  metric: bleu_4
  source: reranking
dmsm-ties-with-mrnn:
  says: D-ME+DMSM and the MRNN have the same BLEU.
  compare: [d-me+dmsm, within, mrnn]
  margin: 1
  metric: bleu_4
  source: overlap
d-me-errs-in-anaphora:
  says: D-ME+DMSM has more dangling pronouns than the MRNN.
  compare: [d-me+dmsm, above, mrnn]
  metric: dangling_pronoun
  source: language_errors
mrnn-repeats-attributes:
  says: The MRNN repeats an attribute more often than D-ME+DMSM.
  compare: [mrnn, above, d-me+dmsm]
  metric: repeated_attribute
  source: language_errors
dmsm-has-more-unique-captions:
  says: D-ME+DMSM has more unique captions than the MRNN.
  compare: [d-me+dmsm, above, mrnn]
  metric: unique
  source: repetition
mrnn-repeats-more:
  says: The MRNN repeats training captions more than D-ME+DMSM.
  compare: [mrnn, above, d-me+dmsm]
  metric: seen_in_training
  source: repetition
dmsm-wins-on-novel-images:
  says: D-ME+DMSM beats the MRNN on the images least like training.
  compare: [d-me+dmsm, above, mrnn]
  metric: bleu_4
  images: least
  source: overlap
dmsm-beats-knn-on-novel-images:
  says: D-ME+DMSM beats the consensus on the images least like training.
  compare: [d-me+dmsm, above, knn]
  images: least
  metric: bleu_4
  source: overlap
dmsm-loses-on-familiar-images:
  says: D-ME+DMSM loses to the MRNN on the images most like training.
  compare: [d-me+dmsm, below, mrnn]
  metric: bleu_4
  images: most
  source: overlap
people-prefer-dmsm-to-mrnn:
  says: People prefer D-ME+DMSM to the MRNN.
  compare: [d-me+dmsm, above, mrnn]
  metric: better_or_equal
  source: human_preference
people-prefer-dmsm-to-knn:
  says: People prefer D-ME+DMSM to the consensus.
  compare: [d-me+dmsm, above, knn]
  metric: better_or_equal
  source: human_preference
people-rate-knn-like-mrnn:
  says: People rate the consensus like the MRNN.
  compare: [knn, within, mrnn]
  margin: 5
  metric: better_or_equal
  source: human_preference
added-bleu-is-no-gain-with-people:
  says: The MRNN's added BLEU brings no gain with people.
  compare: [d-me+dmsm+mrnn, not-above, d-me+dmsm]
  margin: 5
  metric: better_or_equal
  source: human_preference
