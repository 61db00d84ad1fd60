"""A row for each built-in neural captioner: its network, what it reads, and its description."""

from dataclasses import dataclass

from capstudy.citations import article, conference_paper
from capstudy.systems.description import DEVLIN_2015, FANG_2015, OCH_2003, YAO_2016, Description
from capstudy.systems.neural.settings import Network, TransformerNetwork


@dataclass(frozen=True)
class Wiring:
    """Where a member of the LSTM-A family is given its inputs (Yao et al., section 3.2)."""

    first: tuple[str, ...] = ()
    every_word: tuple[str, ...] = ()

    @property
    def inputs(self) -> tuple[str, ...]:
        return (*self.first, *self.every_word)


@dataclass(frozen=True)
class Architecture:
    description: Description
    # The network, as `module:Class` in this package.
    network: str
    inputs: tuple[str, ...]
    # The block of the study file that holds the settings, and the `attention` keys that are read.
    block: str = "lstm"
    attention: tuple[str, ...] = ()
    wiring: Wiring | None = None
    # The class of the settings that the trained weights depend on.
    settings: type[Network] = Network
    # Whether its network is given the function words of the study's language.
    needs_function_words: bool = False


def _lstm_a(description: Description, first: str = "", every_word: str = "") -> Architecture:
    wiring = Wiring(tuple(first.split()), tuple(every_word.split()))
    return Architecture(description, "lstm_a:LstmA", wiring.inputs, wiring=wiring)


def _transformer(description: Description, *more: str) -> Architecture:
    network, inputs = "transformer:Transformer", ("image", "regions", *more)
    return Architecture(description, network, inputs, "transformer", settings=TransformerNetwork)


_ATTRIBUTES = "the attributes (each common word's probability in the image)"
_ATTRIBUTE_PAPERS = (YAO_2016, FANG_2015)
_ATTENTION_PAPER = conference_paper(
    "xu2015attention",
    "Kelvin Xu and Jimmy Ba and Ryan Kiros and Kyunghyun Cho and Aaron Courville "
    "and Ruslan Salakhutdinov and Richard Zemel and Yoshua Bengio",
    "Show, Attend and Tell: Neural Image Caption Generation with Visual Attention",
    "International Conference on Machine Learning",
)
_TRANSFORMER_PAPER = conference_paper(
    "vaswani2017attention",
    "Ashish Vaswani and Noam Shazeer and Niki Parmar and others",
    "Attention Is All You Need",
    "Advances in Neural Information Processing Systems",
)

ARCHITECTURES = {
    "mrnn": Architecture(
        Description(
            "MRNN",
            "#0072B2",
            "o",
            "is a recurrent neural network that writes a caption from the image's vector",
            (DEVLIN_2015,),
        ),
        "mrnn:Mrnn",
        ("image",),
        block="mrnn",
    ),
    "d-lstm": Architecture(
        Description(
            "D-LSTM",
            "#56B4E9",
            "D",
            "detects words in the image, and joins them with an LSTM network",
            (DEVLIN_2015, FANG_2015, OCH_2003),
        ),
        "d_lstm:DLstm",
        ("detected",),
        block="d_lstm",
    ),
    "lstm": _lstm_a(
        Description(
            "LSTM",
            "#332288",
            "o",
            "is a recurrent network that is shown the image's vector once, and then writes",
            (YAO_2016,),
        ),
        first="image",
    ),
    "lrcn": _lstm_a(
        Description(
            "LRCN",
            "#88CCEE",
            "s",
            "is an LSTM that is shown the image's vector at every word",
            (
                conference_paper(
                    "donahue2015lrcn",
                    "Jeff Donahue and Lisa Anne Hendricks and Sergio Guadarrama and Marcus Rohrbach"
                    " and Subhashini Venugopalan and Kate Saenko and Trevor Darrell",
                    "Long-term Recurrent Convolutional Networks for Visual Recognition and "
                    "Description",
                    "IEEE Conference on Computer Vision and Pattern Recognition",
                ),
            ),
        ),
        every_word="image",
    ),
    "lstm-a1": _lstm_a(
        Description(
            "LSTM-A1",
            "#44AA99",
            "v",
            f"is an LSTM that is shown only {_ATTRIBUTES}",
            _ATTRIBUTE_PAPERS,
        ),
        first="attributes",
    ),
    "lstm-a2": _lstm_a(
        Description(
            "LSTM-A2",
            "#999933",
            "^",
            f"is an LSTM that is shown the image, and then {_ATTRIBUTES}",
            _ATTRIBUTE_PAPERS,
        ),
        first="image attributes",
    ),
    "lstm-a3": _lstm_a(
        Description(
            "LSTM-A3",
            "#CC6677",
            "D",
            f"is an LSTM that is shown {_ATTRIBUTES}, and then the image",
            _ATTRIBUTE_PAPERS,
        ),
        first="attributes image",
    ),
    "lstm-a4": _lstm_a(
        Description(
            "LSTM-A4",
            "#117733",
            "<",
            "is an LSTM that is shown the attributes first, and the image at every word",
            _ATTRIBUTE_PAPERS,
        ),
        first="attributes",
        every_word="image",
    ),
    "lstm-a5": _lstm_a(
        Description(
            "LSTM-A5",
            "#882255",
            ">",
            "is an LSTM that is shown the image first, and the attributes at every word",
            _ATTRIBUTE_PAPERS,
        ),
        first="image",
        every_word="attributes",
    ),
    "lstm-a-oracle": _lstm_a(
        Description(
            "LSTM-A* (oracle)",
            "#777777",
            "*",
            "is LSTM-A3 with attributes that are read from the references. It shows what a "
            "perfect detector would give",
            (YAO_2016,),
        ),
        first="oracle image",
    ),
    "soft-attention": Architecture(
        Description(
            "Soft attention",
            "#EE7733",
            "p",
            "is an LSTM that weighs the image's regions anew at each word",
            (_ATTENTION_PAPER,),
        ),
        "region_attention:SoftAttention",
        ("regions",),
        attention=("coverage",),
    ),
    "hard-attention": Architecture(
        Description(
            "Hard attention",
            "#CC3311",
            "h",
            "is an LSTM that learns by looking at one region of the image at each word",
            (_ATTENTION_PAPER,),
        ),
        "region_attention:HardAttention",
        ("regions",),
        attention=("reinforce", "entropy"),
    ),
    "semantic-attention": Architecture(
        Description(
            "Semantic attention",
            "#AA4499",
            "P",
            "is an LSTM that weighs the detected words anew at each word",
            (
                conference_paper(
                    "you2016semantic",
                    "Quanzeng You and Hailin Jin and Zhaowen Wang and Chen Fang and Jiebo Luo",
                    "Image Captioning with Semantic Attention",
                    "IEEE Conference on Computer Vision and Pattern Recognition",
                ),
            ),
        ),
        "semantic_attention:SemanticAttention",
        ("image", "attributes"),
        attention=("attributes", "sparsity"),
        needs_function_words=True,
    ),
    "sentence-condition": Architecture(
        Description(
            "Sentence-condition",
            "#DDCC77",
            "X",
            "is an LSTM whose view of the image depends on the words so far",
            (
                article(
                    "zhou2016conditional",
                    "Luowei Zhou and Chenliang Xu and Parker Koch and Jason J. Corso",
                    "Image Caption Generation with Text-Conditional Semantic Attention",
                    "arXiv:1606.04621",
                ),
            ),
        ),
        "sentence_condition:SentenceCondition",
        ("image",),
    ),
    "transformer": _transformer(
        Description(
            "Transformer",
            "#004488",
            "s",
            "is a Transformer network that writes a caption from the image's regions",
            (_TRANSFORMER_PAPER,),
        )
    ),
    "transformer-attributes": _transformer(
        Description(
            "Transformer with attributes",
            "#997700",
            "8",
            f"is the Transformer, given {_ATTRIBUTES} too",
            (_TRANSFORMER_PAPER, FANG_2015),
        ),
        "attributes",
    ),
}
