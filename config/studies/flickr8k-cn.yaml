# Flickr8k's photographs with the Chinese captions of Li et al. (2016), a character to a token.
# Put flickr8kzhc.caption.txt in Flickr8k's folder. The features are those of the study flickr8k.
extends: flickr8k
data:
  name: flickr8k-cn
  captions: flickr8kzhc.caption.txt
  language: zh
  # Particles, prepositions, measure words and the like, as the English list has.
  function_words: [一, 个, 在, 的, 着, 上, 里, 两, 只, 和, 了, 是, 有, 中, 正, 子]

systems: [knn, mrnn, d-me, lstm, lstm-a3]
beam_sweep: {systems: [lstm-a3]}
