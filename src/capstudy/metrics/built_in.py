"""A row for each built-in metric, in the order of the tables' columns.

The rows are kept apart from the metrics' classes, because the classes import numba or torch.
"""

from capstudy.citations import conference_paper
from capstudy.metrics.info import BuiltInMetric

SPICE_CATEGORIES = ("object", "attribute", "relation", "color", "cardinality", "size")
SIGLIP_PAPER = conference_paper(
    "zhai2023siglip",
    "Xiaohua Zhai and Basil Mustafa and Alexander Kolesnikov and Lucas Beyer",
    "Sigmoid Loss for Language Image Pre-Training",
    "IEEE International Conference on Computer Vision",
)
_CLIPSCORE_PAPER = conference_paper(
    "hessel2021clipscore",
    "Jack Hessel and Ari Holtzman and Maxwell Forbes and Le Bras, Ronan and Yejin Choi",
    "{CLIPScore}: A Reference-free Evaluation Metric for Image Captioning",
    "Conference on Empirical Methods in Natural Language Processing",
)
_REFERENCES = "the captions that people wrote"
_CLIP_IS_ENGLISH = "CLIP and its prefix are for English alone"

ROWS = (
    BuiltInMetric(
        "bleu",
        {f"bleu_{n}": f"BLEU-{n}" for n in range(1, 5)},
        target="bleu:Bleu",
        counts_ngrams=True,
        name_in_prose="BLEU",
        standard=tuple(f"bleu_{n}" for n in range(1, 5)),
        meanings={
            "BLEU": f"measures the runs of words that a caption shares with {_REFERENCES}. "
            "BLEU-4 counts runs of up to four"
        },
        cites=(
            conference_paper(
                "papineni2002bleu",
                "Kishore Papineni and Salim Roukos and Todd Ward and Wei-Jing Zhu",
                "{BLEU}: A Method for Automatic Evaluation of Machine Translation",
                "Annual Meeting of the Association for Computational Linguistics",
            ),
        ),
    ),
    BuiltInMetric(
        "meteor",
        {"meteor": "METEOR"},
        target="meteor.scorer:Meteor",
        counts_ngrams=True,
        standard=("meteor",),
        english_only="METEOR's stems, synonyms and paraphrases are for English alone",
        meanings={
            "METEOR": "matches a caption's words, their stems and their synonyms with "
            + _REFERENCES
        },
        cites=(
            conference_paper(
                "denkowski2014meteor",
                "Michael Denkowski and Alon Lavie",
                "Meteor Universal: Language Specific Translation Evaluation for Any Target "
                "Language",
                "Workshop on Statistical Machine Translation",
            ),
        ),
    ),
    BuiltInMetric(
        "rouge_l",
        {"rouge_l": "ROUGE-L"},
        target="rouge:RougeL",
        counts_ngrams=True,
        standard=("rouge_l",),
        meanings={
            "ROUGE-L": "measures the longest sequence of words that a caption shares with "
            + _REFERENCES
        },
        cites=(
            conference_paper(
                "lin2004rouge",
                "Chin-Yew Lin",
                "{ROUGE}: A Package for Automatic Evaluation of Summaries",
                "Text Summarization Branches Out",
            ),
        ),
    ),
    BuiltInMetric(
        "cider_d",
        {"cider_d": "CIDEr-D"},
        target="cider:CiderD",
        counts_ngrams=True,
        standard=("cider_d",),
        meanings={
            "CIDEr-D": f"measures the phrases that a caption shares with {_REFERENCES}, with more "
            "weight on the rare ones"
        },
        cites=(
            conference_paper(
                "vedantam2015cider",
                "Ramakrishna Vedantam and C. Lawrence Zitnick and Devi Parikh",
                "{CIDEr}: Consensus-based Image Description Evaluation",
                "IEEE Conference on Computer Vision and Pattern Recognition",
            ),
        ),
    ),
    BuiltInMetric(
        "spice",
        {"spice": "SPICE", **{f"spice_{kind}": f"SPICE {kind}" for kind in SPICE_CATEGORIES}},
        target="spice:Spice",
        standard=("spice",),
        english_only="SPICE's parser is for English alone",
        meanings={
            "SPICE": "compares the objects, attributes and relations in a caption with those in "
            + _REFERENCES
        },
        cites=(
            conference_paper(
                "anderson2016spice",
                "Peter Anderson and Basura Fernando and Mark Johnson and Stephen Gould",
                "{SPICE}: Semantic Propositional Image Caption Evaluation",
                "European Conference on Computer Vision",
            ),
        ),
    ),
    BuiltInMetric(
        "chrf",
        {"chrf": "chrF"},
        target="chrf:ChrF",
        counts_ngrams=True,
        meanings={
            "chrF": f"measures the runs of characters that a caption shares with {_REFERENCES}"
        },
        cites=(
            conference_paper(
                "popovic2015chrf",
                r"Maja Popovi{\'c}",
                "{chrF}: Character n-gram {F}-score for Automatic {MT} Evaluation",
                "Workshop on Statistical Machine Translation",
            ),
        ),
    ),
    BuiltInMetric(
        "siglip",
        {"siglip": "SigLIP"},
        target="embeddings.siglip:Siglip",
        uses_resources=True,
        needs_images=True,
        needs_references=False,
        models=("siglip",),
        english_only="the default siglip model is for English; name a multilingual one",
        takes_multilingual_model=True,
        meanings={
            "SigLIP": "as a score is how well a pretrained model finds the caption to fit the image"
        },
        cites=(SIGLIP_PAPER,),
    ),
    BuiltInMetric(
        "refsiglip",
        {"refsiglip": "RefSigLIP"},
        target="embeddings.siglip:RefSiglip",
        uses_resources=True,
        needs_images=True,
        models=("siglip", "sentence"),
        english_only="RefSigLIP's models and weights are for English alone",
        meanings={
            "RefSigLIP": "predicts how many people would accept the caption, from the image and "
            + _REFERENCES
        },
        cites=(
            SIGLIP_PAPER,
            conference_paper(
                "reimers2019sbert",
                "Nils Reimers and Iryna Gurevych",
                "Sentence-{BERT}: Sentence Embeddings using {Siamese} {BERT}-Networks",
                "Conference on Empirical Methods in Natural Language Processing",
            ),
        ),
    ),
    BuiltInMetric(
        "clipscore",
        {"clipscore": "CLIPScore"},
        target="embeddings.clipscore:ClipScore",
        uses_resources=True,
        needs_images=True,
        needs_references=False,
        models=("clip",),
        english_only=_CLIP_IS_ENGLISH,
        meanings={
            "CLIPScore": "is how well the pretrained model CLIP finds the caption to fit the image"
        },
        cites=(_CLIPSCORE_PAPER,),
    ),
    BuiltInMetric(
        "refclipscore",
        {"refclipscore": "RefCLIPScore"},
        target="embeddings.clipscore:RefClipScore",
        uses_resources=True,
        needs_images=True,
        models=("clip",),
        english_only=_CLIP_IS_ENGLISH,
        meanings={"RefCLIPScore": f"joins CLIPScore with the caption's likeness to {_REFERENCES}"},
        cites=(_CLIPSCORE_PAPER,),
    ),
    BuiltInMetric(
        "bertscore",
        {"bertscore": "BERTScore"},
        target="embeddings.bertscore:BertScore",
        uses_resources=True,
        models=("bertscore",),
        english_only="the default bertscore model is for English; name a multilingual one",
        takes_multilingual_model=True,
        meanings={
            "BERTScore": f"matches the meanings of a caption's words with those in {_REFERENCES}"
        },
        cites=(
            conference_paper(
                "zhang2020bertscore",
                "Tianyi Zhang and Varsha Kishore and Felix Wu and Kilian Q. Weinberger and Yoav"
                " Artzi",
                "{BERTScore}: Evaluating Text Generation with {BERT}",
                "International Conference on Learning Representations",
            ),
        ),
    ),
    BuiltInMetric(
        "judge",
        {"judge": "Model judge"},
        target="judge.metric:Judge",
        name_in_prose="a vision-language model as judge",
        uses_resources=True,
        needs_images=True,
        needs_references=False,
        asks_a_model=True,
        meanings={
            "Model judge": "is the mean rating that a vision-language model gives the captions, "
            "from 0 to 100. It is not people's"
        },
        cites=(
            conference_paper(
                "lee2024fleur",
                "Yebin Lee and Imseong Park and Myungjoo Kang",
                "{FLEUR}: An Explainable Reference-Free Evaluation Metric for Image Captioning "
                "Using a Large Multimodal Model",
                "Annual Meeting of the Association for Computational Linguistics",
            ),
        ),
    ),
    BuiltInMetric(
        "chair",
        {"chair_s": "CHAIRs", "chair_i": "CHAIRi", "chair_recall": "CHAIR recall"},
        target="chair:Chair",
        name_in_prose="CHAIR",
        uses_resources=True,
        needs_references=False,
        needs_objects=True,
        lower_is_better=("chair_s", "chair_i"),
        percentages=("chair_s",),
        english_only="CHAIR's synonyms and plurals are for English alone",
        meanings={
            "CHAIRs": "is the percentage of captions that name an object which is not there. "
            "Lower is better",
            "CHAIRi": "is the percentage of the named objects that are not there. Lower is better",
            "CHAIR recall": "is the percentage of the images' objects that the captions name",
        },
        cites=(
            conference_paper(
                "rohrbach2018hallucination",
                "Anna Rohrbach and Lisa Anne Hendricks and Kaylee Burns and Trevor Darrell and "
                "Kate Saenko",
                "Object Hallucination in Image Captioning",
                "Conference on Empirical Methods in Natural Language Processing",
            ),
        ),
    ),
    BuiltInMetric(
        "diversity",
        {
            "caption_length": "Length, words",
            "length_spread": "Length, s.d.",
            "word_types": "Word types",
            "ttr_1": "TTR-1",
            "ttr_2": "TTR-2",
            "novel_captions": "Novel captions",
            "word_coverage": "Coverage",
        },
        target="diversity:Diversity",
        name_in_prose="measures of diversity",
        uses_resources=True,
        needs_references=False,
        ranks=False,
        whole_set=("word_types", "ttr_1", "ttr_2", "word_coverage"),
        percentages=("novel_captions",),
        meanings={
            "Word types": "are the distinct words in all of a system's captions",
            "TTR": "is the percentage of distinct words, or pairs of words, in each 1,000",
            "Novel captions": "are the percentage of captions that equal no training caption",
            "Coverage": "is the percentage that a system uses of the words which it could have "
            "learned",
        },
        cites=(
            conference_paper(
                "vanmiltenburg2018diversity",
                "Emiel van Miltenburg and Desmond Elliott and Piek Vossen",
                "Measuring the Diversity of Automatic Image Descriptions",
                "International Conference on Computational Linguistics",
            ),
        ),
    ),
)
