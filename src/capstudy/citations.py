"""Published works, which a system or a metric cites where it is declared."""

import re
from typing import Literal, NamedTuple


class Work(NamedTuple):
    """The key is BibTeX's, and holds the year. The other fields are written in LaTeX."""

    kind: Literal["article", "inproceedings"]
    key: str
    authors: str
    title: str
    venue: str

    @property
    def bibtex(self) -> str:
        (year,) = re.findall(r"\d{4}", self.key)
        venue = "journal" if self.kind == "article" else "booktitle"
        return (
            f"@{self.kind}{{{self.key}, year = {year},\n"
            f"  author = {{{self.authors}}},\n"
            f"  title = {{{self.title}}},\n"
            f"  {venue} = {{{self.venue}}}}}"
        )


def article(key: str, authors: str, title: str, journal: str) -> Work:
    return Work("article", key, authors, title, journal)


def conference_paper(key: str, authors: str, title: str, conference: str) -> Work:
    return Work("inproceedings", key, authors, title, conference)
