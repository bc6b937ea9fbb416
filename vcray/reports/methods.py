"""How a run's images were scored, as a paragraph for a paper's Methods, with its references."""

from collections.abc import Collection
from dataclasses import dataclass, field

from vcray.complexity.learned.head import Head, shipped_head
from vcray.complexity.metrics import ALWAYS, PAPERS
from vcray.complexity.settings import ScoreSettings
from vcray.reports import references as works
from vcray.reports.references import Citation
from vcray.reports.score_record import head_of, settings_of
from vcray.storage.record import RunRecord
from vcray.storage.run_folder import RunFolder
from vcray.wording import listed

_SAVOIAS = {"Scenes": 200, "Objects": 200, "Interior Design": 100, "Art": 420, "Suprematism": 100}
_VGG16 = "the fourth pooling layer of VGG16, trained on ImageNet {}"
_OWN_SIZE = {"clutter", "perceived", "sae", "uae"}  # These scale each image themselves.

# Each sentence has a {} for each of its works.
_SENTENCES: dict[str, tuple[str, list[Citation]]] = {
    "clutter": (
        "Clutter was a weighted sum of 23 features of edges, corners, regions and colours, "
        "taken at four scales.",
        [],
    ),
    "colorfulness": (
        "Colourfulness was computed from opponent colours in sRGB {}.",
        [works.HASLER],
    ),
    "compression_ratio": (
        "The compression ratio was the size of the image as a JPEG of quality 75, over its size "
        "at three bytes a pixel.",
        [],
    ),
    "contrast": (
        "RMS contrast {} was the standard deviation of the grey levels, which ran from 0 to 1.",
        [works.PELI],
    ),
    "edge_density": (
        "Edge density was the share of pixels on an edge of the grey image, by the Canny detector "
        "{} with thresholds of 100 and 200.",
        [works.CANNY],
    ),
    "feature_congestion": (
        "Feature congestion {} was computed at three scales, with a contrast filter of sigma 1 and "
        "pooling sigmas of 3, and averaged over the image.",
        [works.ROSENHOLTZ],
    ),
    "luminance": ("Luminance was the mean grey level (ITU-R BT.601), from 0 to 1.", []),
    "sae": (
        "Supervised activation energy {} was a weighted sum of the channels' mean activations in "
        f"{_VGG16}, for the image at 224 by 224 pixels.",
        [works.SARAEE, works.VGG16],
    ),
    "subband_entropy": (
        "Subband entropy {} was computed from a steerable pyramid of three scales and four "
        "orientations, with a weight of 0.0625 for each colour channel.",
        [works.ROSENHOLTZ],
    ),
    "uae": (
        f"Unsupervised activation energy {{}} was the mean activation in {_VGG16}, for the image "
        "at no more than 640 pixels a side.",
        [works.SARAEE, works.VGG16],
    ),
    "small": (
        "Perceived complexity, from 0 to 1, was predicted by vcray's own network, a MobileNetV3 {} "
        "that learnt from human ratings and from a larger model based on DINOv2 {}.",
        [works.MOBILENET, works.DINOV2],
    ),
    "dinov2": (
        "Perceived complexity, from 0 to 1, was predicted from the layers of DINOv2-small {}.",
        [works.DINOV2],
    ),
}


@dataclass
class Methods:
    """A paragraph, and the works that it cites."""

    sentences: list[str] = field(default_factory=list)
    cited: set[Citation] = field(default_factory=set)

    def cite(self, *references: Citation) -> str:
        """The brackets for the text."""
        self.cited.update(references)
        return f"({'; '.join(sorted(reference.citation for reference in references))})"

    @property
    def paragraph(self) -> str:
        """On one line, to be pasted."""
        return " ".join(self.sentences)

    @property
    def references(self) -> list[str]:
        """In alphabetical order."""
        return sorted(reference.in_full for reference in self.cited)

    @property
    def bibtex(self) -> str:
        """The content of a .bib file."""
        in_order = sorted(self.cited, key=lambda reference: reference.in_full)
        return "\n".join(reference.bibtex for reference in in_order)


def methods_of(folder: RunFolder, record: RunRecord, columns: Collection[str]) -> Methods:
    """For those of a score run's columns that are metrics."""
    settings, methods = settings_of(record), Methods()
    names = dict.fromkeys(PAPERS if name in ALWAYS else name for name in columns)
    methods.sentences.append(f"Images were scored with vcray {record.vcray_version}.")
    methods.sentences += _preparation(settings, record, names)
    for name in names:
        head = head_of(folder, record, name) if name in record.digests else None
        if name == PAPERS:
            methods.sentences.append(_regions(settings, methods))
        elif described := _SENTENCES.get(head.network or name if head else name):
            sentence, cited = described
            methods.sentences.append(sentence.format(*map(methods.cite, cited)))
        elif name == "perceived":
            methods.sentences.append("Perceived complexity was predicted by a neural network.")
        if head:
            methods.sentences.append(_fitted_to(head, methods))
    return methods


def _preparation(settings: ScoreSettings, record: RunRecord, names: Collection[str]) -> list[str]:
    profiles = {
        "convert": "Images with a colour profile were converted to sRGB.",
        "ignore": "Colour profiles were ignored.",
    }
    sentences, side = [profiles[settings.profiles]], settings.max_side
    if side and record.format_version > 1:
        sentences.append(
            f"Images over {side} pixels long and at least 2.5 times as long as wide were scored in "
            "pieces, whose scores were averaged."
        )
    if side and {*names} - _OWN_SIZE:
        exempt = ", except where a metric has a size of its own" if {*names} & _OWN_SIZE else ""
        sentences.insert(1, f"Larger images were scaled down to {side} pixels{exempt}.")
    return sentences


def _regions(settings: ScoreSettings, methods: Methods) -> str:
    program = " by pymeanshift" if settings.segmenter == "pymeanshift" else ""
    return (
        f"Distinct regions {methods.cite(works.LIN)} were counted in a mean-shift segmentation "
        f"{methods.cite(works.MEAN_SHIFT)}{program}, with a spatial radius of "
        f"{settings.spatial_radius}, a range radius of {settings.range_radius:g} and regions of at "
        f"least {settings.min_density} pixels. A region counted unless an earlier one was within "
        f"{100 * settings.size_threshold:g}% of the image in size and within "
        f"{settings.color_threshold:g} in colour by CIEDE2000 {methods.cite(works.CIEDE2000)}."
    )


def _fitted_to(head: Head, methods: Methods) -> str:
    shipped = shipped_head(head.metric, head.network)
    if head.categories == _SAVOIAS:
        ratings = f"the ratings of SAVOIAS {methods.cite(works.SARAEE)}"
    elif shipped and shipped.digest == head.digest:
        sets = {
            "SAVOIAS": works.SARAEE,
            "MultiPic": works.MULTIPIC,
            "binary patterns": works.NATH,
            "novel objects": works.LEWIS,
        }
        ratings = "ratings of " + listed(f"{name} {methods.cite(by)}" for name, by in sets.items())
    else:
        ratings = f"our own ratings of {sum(head.categories.values()):,} images"
    return f"Its weights were fitted to {ratings}."
