"""The works that a paragraph of methods cites, besides those of its systems and metrics."""

from capstudy.citations import article, conference_paper
from capstudy.metrics.built_in import SIGLIP_PAPER

KARPATHY_SPLIT = conference_paper(
    "karpathy2015alignments",
    "Andrej Karpathy and Li Fei-Fei",
    "Deep Visual-Semantic Alignments for Generating Image Descriptions",
    "IEEE Conference on Computer Vision and Pattern Recognition",
)
COMBINED_INTERVALS = article(
    "banerjee1961interval",
    "Saibal Kumar Banerjee",
    "On Confidence Interval for Two-Means Problem Based on Separate Estimates of "
    "Variances and Tabulated Values of t-Table",
    r"Sankhy{\=a}, Series A",
)
CROSS_VALIDATED_INTERVALS = article(
    "nadeau2003inference",
    "Claude Nadeau and Yoshua Bengio",
    "Inference for the Generalization Error",
    "Machine Learning",
)
OBJECT_COUNTS = article(
    "wang2018objects",
    "Josiah Wang and Pranava Madhyastha and Lucia Specia",
    "Object Counts! {Bringing} Explicit Detections Back into Image Captioning",
    "arXiv:1805.00314",
)
SNAKEMAKE = article(
    "molder2021snakemake",
    r"Felix M{\"o}lder and Kim Philipp Jablonski and Brice Letcher and others",
    "Sustainable Data Analysis with {Snakemake}",
    "F1000Research",
)
# The works to cite for a data set or a backbone, keyed by a pattern that its name matches.
BY_NAME = {
    "^flickr8k": article(
        "hodosh2013framing",
        "Micah Hodosh and Peter Young and Julia Hockenmaier",
        "Framing Image Description as a Ranking Task: Data, Models and Evaluation Metrics",
        "Journal of Artificial Intelligence Research",
    ),
    "^flickr8k-cn": conference_paper(
        "li2016chinese",
        "Xirong Li and Weiyu Lan and Jianfeng Dong and Hailong Liu",
        "Adding {Chinese} Captions to Images",
        "ACM International Conference on Multimedia Retrieval",
    ),
    "^flickr30k": article(
        "young2014denotations",
        "Peter Young and Alice Lai and Micah Hodosh and Julia Hockenmaier",
        "From Image Descriptions to Visual Denotations: New Similarity Metrics for "
        "Semantic Inference over Event Descriptions",
        "Transactions of the Association for Computational Linguistics",
    ),
    "^coco": article(
        "chen2015coco",
        "Xinlei Chen and Hao Fang and Tsung-Yi Lin and Ramakrishna Vedantam and Saurabh"
        r" Gupta and Piotr Doll{\'a}r and C. Lawrence Zitnick",
        "Microsoft {COCO} Captions: Data Collection and Evaluation Server",
        "arXiv:1504.00325",
    ),
    "dinov2": article(
        "oquab2024dinov2",
        r"Maxime Oquab and Timoth{\'e}e Darcet and Th{\'e}o Moutakanni and others",
        "{DINOv2}: Learning Robust Visual Features without Supervision",
        "Transactions on Machine Learning Research",
    ),
    "siglip": SIGLIP_PAPER,
    "^vgg": conference_paper(
        "simonyan2015vgg",
        "Karen Simonyan and Andrew Zisserman",
        "Very Deep Convolutional Networks for Large-Scale Image Recognition",
        "International Conference on Learning Representations",
    ),
    "^googlenet": conference_paper(
        "szegedy2015googlenet",
        "Christian Szegedy and Wei Liu and Yangqing Jia and others",
        "Going Deeper with Convolutions",
        "IEEE Conference on Computer Vision and Pattern Recognition",
    ),
    "^resnet": conference_paper(
        "he2016resnet",
        "Kaiming He and Xiangyu Zhang and Shaoqing Ren and Jian Sun",
        "Deep Residual Learning for Image Recognition",
        "IEEE Conference on Computer Vision and Pattern Recognition",
    ),
}
