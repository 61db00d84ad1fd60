"""How a system is titled, drawn, explained and cited."""

from typing import NamedTuple

from capstudy.citations import Work, article, conference_paper
from capstudy.store.fingerprint import fingerprint

# The works that several families of systems cite.
DEVLIN_2015 = conference_paper(
    "devlin2015quirks",
    "Jacob Devlin and Hao Cheng and Hao Fang and Saurabh Gupta and Li Deng and "
    "Xiaodong He and Geoffrey Zweig and Margaret Mitchell",
    "Language Models for Image Captioning: The Quirks and What Works",
    "Annual Meeting of the Association for Computational Linguistics",
)
YAO_2016 = article(
    "yao2016attributes",
    "Ting Yao and Yingwei Pan and Yehao Li and Zhaofan Qiu and Tao Mei",
    "Boosting Image Captioning with Attributes",
    "arXiv:1611.01646",
)
FANG_2015 = conference_paper(
    "fang2015concepts",
    "Hao Fang and Saurabh Gupta and Forrest Iandola and Rupesh K. Srivastava and Li"
    r" Deng and Piotr Doll{\'a}r and Jianfeng Gao and Xiaodong He and Margaret "
    "Mitchell and John C. Platt and C. Lawrence Zitnick and Geoffrey Zweig",
    "From Captions to Visual Concepts and Back",
    "IEEE Conference on Computer Vision and Pattern Recognition",
)
OCH_2003 = conference_paper(
    "och2003mert",
    "Franz Josef Och",
    "Minimum Error Rate Training in Statistical Machine Translation",
    "Annual Meeting of the Association for Computational Linguistics",
)

_COLOURS = ("#004488", "#997700", "#994455", "#6699CC", "#225522", "#663333", "#225555")
_MARKERS = "dph8HPX"


class Description(NamedTuple):
    """A system's title, its colour and marker in figures, and its entry in a glossary.

    The built-in systems' colours are from Okabe and Ito's palette, and from Paul Tol's.

    No palette keeps twenty colours apart for every reader, so the markers differ too.
    """

    title: str
    colour: str
    marker: str
    # For a glossary: the rest of a sentence that begins with the title.
    meaning: str = ""
    cites: tuple[Work, ...] = ()

    @classmethod
    def plain(cls, name: str) -> "Description":
        """Describe a user's system: its name is its title, and picks its colour and marker."""
        marker, colour = divmod(int(fingerprint(name), 16), len(_COLOURS))
        return cls(name, _COLOURS[colour], _MARKERS[marker % len(_MARKERS)])
