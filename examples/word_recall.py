"""A metric of your own. From this folder:

capstudy score results.json --references references.json --metrics cider_d,word_recall:WordRecall
"""

import capstudy


class WordRecall(capstudy.Metric):
    """Compares a caption's words with those of its image's references."""

    keys = {"word_recall": "Word recall", "stray_words": "Stray words"}
    lower_is_better = {"stray_words"}

    def statistics(self, captions, images):
        """A row for each caption and a column for each key. A score is its column's mean x 100."""
        rows = []
        for caption, image in zip(captions, images, strict=True):
            said = set(capstudy.tokenize(caption).split())
            wanted = {word for text in image.references for word in capstudy.tokenize(text).split()}
            rows.append([len(said & wanted) / len(wanted), len(said - wanted) / max(1, len(said))])
        return rows
