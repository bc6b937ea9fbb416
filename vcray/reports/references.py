"""The works that the metrics come from, as APA and as BibTeX write them."""

import unicodedata
from typing import Literal, NamedTuple

_MOST_AUTHORS = 20  # In APA's reference list.
_ACCENTS = {"ä": r"{\"a}", "é": r"{\'e}", "ñ": r"{\~n}", "ü": r"{\"u}", "&": r"\&"}
_VENUE = {"article": "journal", "inproceedings": "booktitle", "misc": "howpublished"}
_DASH = "\N{EN DASH}"


class Citation(NamedTuple):
    """`authors` are `Surname, Given names`, with semicolons between them."""

    authors: str
    year: int | None
    title: str
    """With braces round what keeps its capitals."""
    venue: str
    volume: str = ""
    number: str = ""
    pages: str = ""
    doi: str = ""
    url: str = ""
    kind: Literal["article", "inproceedings", "misc"] = "article"

    @property
    def _people(self) -> list[list[str]]:
        return [author.split(", ") for author in self.authors.split("; ")]

    @property
    def citation(self) -> str:
        """For brackets in the text."""
        surnames = [surname for surname, _ in self._people]
        names = " & ".join(surnames) if len(surnames) < 3 else f"{surnames[0]} et al."
        return f"{names}, {self.year or 'n.d.'}"

    @property
    def in_full(self) -> str:
        """For the reference list."""
        *names, last = (f"{surname}, {_initials(given)}" for surname, given in self._people)
        link = "… " if len(names) >= _MOST_AUTHORS else "& "
        authors = ", ".join([*names[: _MOST_AUTHORS - 1], link + last]) if names else last
        title = self.title.replace("{", "").replace("}", "")
        issue = self.volume + (f"({self.number})" if self.number else "")
        place = ", ".join(filter(None, [self.venue, issue, self.pages.replace("-", _DASH)]))
        address = f"https://doi.org/{self.doi}" if self.doi else self.url
        return f"{authors} ({self.year or 'n.d.'}). {title}. {place}. {address}".strip()

    @property
    def bibtex(self) -> str:
        """In ASCII, which every version of BibTeX sorts and prints."""
        fields = {
            "author": self.authors.replace("; ", " and "),
            "title": self.title,
            _VENUE[self.kind]: self.venue,
            "volume": self.volume,
            "number": self.number,
            "pages": self.pages.replace("-", "--"),
            "year": str(self.year or "n.d."),
            "doi": self.doi,
            "url": self.url,
        }
        surname = (
            unicodedata.normalize("NFD", self._people[0][0]).encode("ascii", "ignore").decode()
        )
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
        entry = f"@{self.kind}{{{surname.lower()}{self.year or ''},\n{lines}}}\n"
        return entry.translate(str.maketrans(_ACCENTS))


def _initials(given: str) -> str:
    return " ".join("-".join(f"{part[0]}." for part in name.split("-")) for name in given.split())


_PAMI = "IEEE Transactions on Pattern Analysis and Machine Intelligence"

CANNY = Citation(
    "Canny, John",
    1986,
    "A computational approach to edge detection",
    _PAMI,
    volume="8",
    number="6",
    pages="679-698",
    doi="10.1109/TPAMI.1986.4767851",
)
CIEDE2000 = Citation(
    "Luo, M. R.; Cui, G.; Rigg, B.",
    2001,
    "The development of the {CIE} 2000 colour-difference formula: {CIEDE2000}",
    "Color Research & Application",
    volume="26",
    number="5",
    pages="340-350",
    doi="10.1002/col.1049",
)
DINOV2 = Citation(
    "Oquab, Maxime; Darcet, Timothée; Moutakanni, Théo; Vo, Huy; Szafraniec, Marc; "
    "Khalidov, Vasil; Fernandez, Pierre; Haziza, Daniel; Massa, Francisco; El-Nouby, Alaaeldin; "
    "Assran, Mahmoud; Ballas, Nicolas; Galuba, Wojciech; Howes, Russell; Huang, Po-Yao; "
    "Li, Shang-Wen; Misra, Ishan; Rabbat, Michael; Sharma, Vasu; Synnaeve, Gabriel; Xu, Hu; "
    "Jegou, Hervé; Mairal, Julien; Labatut, Patrick; Joulin, Armand; Bojanowski, Piotr",
    2023,
    "{DINOv2}: {L}earning robust visual features without supervision",
    "arXiv:2304.07193",
    url="https://arxiv.org/abs/2304.07193",
    kind="misc",
)
HASLER = Citation(
    "Hasler, David; Süsstrunk, Sabine E.",
    2003,
    "Measuring colorfulness in natural images",
    "Human Vision and Electronic Imaging VIII, Proceedings of SPIE",
    volume="5007",
    pages="87-95",
    doi="10.1117/12.477378",
    kind="inproceedings",
)
LEWIS = Citation(
    "Lewis, Molly L.; Frank, Michael C.",
    2016,
    "The length of words reflects their conceptual complexity",
    "Cognition",
    volume="153",
    pages="182-195",
)
LIN = Citation(
    "Lin, Eleanor",
    None,
    "Text-based prediction of visual complexity",
    "Manuscript, Columbia University",
    url="https://github.com/emlinking/visual-complexity",
    kind="misc",
)
MEAN_SHIFT = Citation(
    "Comaniciu, Dorin; Meer, Peter",
    2002,
    "Mean shift: {A} robust approach toward feature space analysis",
    _PAMI,
    volume="24",
    number="5",
    pages="603-619",
    doi="10.1109/34.1000236",
)
MOBILENET = Citation(
    "Howard, Andrew; Sandler, Mark; Chu, Grace; Chen, Liang-Chieh; Chen, Bo; Tan, Mingxing; "
    "Wang, Weijun; Zhu, Yukun; Pang, Ruoming; Vasudevan, Vijay; Le, Quoc V.; Adam, Hartwig",
    2019,
    "Searching for {MobileNetV3}",
    "Proceedings of the IEEE/CVF International Conference on Computer Vision",
    pages="1314-1324",
    kind="inproceedings",
)
MULTIPIC = Citation(
    "Duñabeitia, J. A.; Crepaldi, D.; Meyer, A. S.; New, B.; Pliatsikas, C.; Smolka, E.; "
    "Brysbaert, M.",
    2018,
    "{MultiPic}: {A} standardized set of 750 drawings with norms for six {E}uropean languages",
    "Quarterly Journal of Experimental Psychology",
    volume="71",
    number="4",
    pages="808-816",
    doi="10.1080/17470218.2017.1310261",
)
NATH = Citation(
    "Nath, Surabhi S.; Brändle, Franziska; Schulz, Eric; Dayan, Peter; Brielmann, Aenne",
    2024,
    "Relating objective complexity, subjective complexity, and beauty in binary pixel patterns",
    "Psychology of Aesthetics, Creativity, and the Arts",
    doi="10.1037/aca0000657",
)
PELI = Citation(
    "Peli, Eli",
    1990,
    "Contrast in complex images",
    "Journal of the Optical Society of America A",
    volume="7",
    number="10",
    pages="2032-2040",
    doi="10.1364/JOSAA.7.002032",
)
ROSENHOLTZ = Citation(
    "Rosenholtz, Ruth; Li, Yuanzhen; Nakano, Lisa",
    2007,
    "Measuring visual clutter",
    "Journal of Vision",
    volume="7",
    number="2",
    pages="17",
    doi="10.1167/7.2.17",
)
SARAEE = Citation(
    "Saraee, Elham; Jalal, Mona; Betke, Margrit",
    2020,
    "Visual complexity analysis using deep intermediate-layer features",
    "Computer Vision and Image Understanding",
    volume="195",
    pages="102949",
    url="https://www.sciencedirect.com/science/article/pii/S1077314220300333",
)
VGG16 = Citation(
    "Simonyan, Karen; Zisserman, Andrew",
    2014,
    "Very deep convolutional networks for large-scale image recognition",
    "arXiv:1409.1556",
    url="https://arxiv.org/abs/1409.1556",
    kind="misc",
)
