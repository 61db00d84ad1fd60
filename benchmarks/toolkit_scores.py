"""Score as pycocoevalcap's own example does, but for SPICE: toolkit_scores.py RESULTS REFERENCES.

It prints the corpus scores, times 100, as its last line.
"""

import json
import sys

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer
from pycocotools.coco import COCO

references = COCO(sys.argv[2])
results = references.loadRes(sys.argv[1])
truths, captions = (
    PTBTokenizer().tokenize({image: coco.imgToAnns[image] for image in results.getImgIds()})
    for coco in (references, results)
)
bleu, _ = Bleu(4).compute_score(truths, captions, verbose=0)
others = [scorer.compute_score(truths, captions)[0] for scorer in (Meteor(), Rouge(), Cider())]
print(json.dumps([100 * score for score in [*bleu, *others]]))
