"""From filtered pixels to the first regions: labelling, and the first round of fusing.

Regions are still only a few pixels each at this point, so these steps work on the pixels, where
the tests vectorise, rather than on a graph.
"""

import numpy as np

from vcray.complexity.arrays import Floats, Indices, Uint8s
from vcray.complexity.jit.compiler import inner, kernel
from vcray.complexity.jit.lanes import true_indices
from vcray.complexity.jit.scratch import scratch
from vcray.complexity.meanshift.canvas import Canvas, behind
from vcray.complexity.meanshift.forest import flatten, join, number
from vcray.complexity.meanshift.luv import are_alike

# A pixel's links to the neighbours that come before it.
_UP, _LEFT, _UP_LEFT, _UP_RIGHT = 1, 2, 4, 8
_STRIP = 8192  # Few enough pixels to stay in the cache from one direction to the next.


def label_regions(filtered: Floats, canvas: Canvas, reach: float) -> Indices:
    """Number each pixel's region from 1, with 0 for the blanks.

    8-connected pixels within 1 in every channel form a region, which takes the colour of its first
    pixel; `filtered` is painted with them. 4-adjacent regions within `reach` are then fused.
    """
    labels = scratch("labels", (canvas.size,), np.uint32)
    _label(filtered, canvas, reach, np.zeros(canvas.size, np.uint8), labels)
    return labels


@kernel
def _label(filtered: Floats, canvas: Canvas, reach: float, links: Uint8s, labels: Indices) -> None:
    sides = (_UP, canvas.stride), (_LEFT, 1)
    corners = (_UP_LEFT, canvas.stride + 1), (_UP_RIGHT, canvas.stride - 1)
    for start in range(canvas.start, canvas.stop, _STRIP):
        for link, back in sides + corners:
            _link_equal(filtered, _strip(canvas, start), back, link, links)
    _connect(links, canvas, labels)
    _paint(filtered, labels)
    for start in range(canvas.start, canvas.stop, _STRIP):
        for link, back in sides:
            _link_alike(filtered, _strip(canvas, start), back, link, reach, links)
    _connect(links, canvas, labels)
    for p in range(canvas.size):
        labels[p] = 0 if np.isnan(filtered[0, p]) else labels[p]
    number(labels)


@inner
def _strip(canvas: Canvas, start: int) -> Canvas:
    stop = min(start + _STRIP, canvas.stop)
    return Canvas(canvas.height, canvas.width, canvas.stride, start, stop, canvas.size)


@inner
def _channels(planes: Floats, canvas: Canvas, back: int) -> tuple[Floats, Floats, Floats]:
    return (
        behind(planes[0], canvas, back),
        behind(planes[1], canvas, back),
        behind(planes[2], canvas, back),
    )


@inner
def _link_equal(planes: Floats, canvas: Canvas, back: int, link: int, links: Uint8s) -> None:
    (l0, u0, v0), (l1, u1, v1) = _channels(planes, canvas, 0), _channels(planes, canvas, back)
    own, one = behind(links, canvas, 0), np.float32(1)
    for i in range(len(own)):
        equal = (abs(l0[i] - l1[i]) < one) & (abs(u0[i] - u1[i]) < one) & (abs(v0[i] - v1[i]) < one)
        own[i] |= link if equal else 0


@inner
def _link_alike(
    planes: Floats, canvas: Canvas, back: int, link: int, reach: float, links: Uint8s
) -> None:
    (l0, u0, v0), (l1, u1, v1) = _channels(planes, canvas, 0), _channels(planes, canvas, back)
    own = behind(links, canvas, 0)
    for i in range(len(own)):
        own[i] |= link if are_alike((l0[i], u0[i], v0[i]), (l1[i], u1[i], v1[i]), reach) else 0


@inner
def _paint(planes: Floats, parents: Indices) -> None:
    """Give each pixel the colour of its parent, which comes before it and so has its root's."""
    light, u, v = planes[0], planes[1], planes[2]
    for p in range(len(parents)):
        parent = parents[p]
        light[p], u[p], v[p] = light[parent], u[parent], v[parent]


@inner
def _connect(links: Uint8s, canvas: Canvas, parents: Indices) -> None:
    """Make a set of each group of linked pixels."""
    stride = canvas.stride
    for p in range(canvas.size):
        own = links[p]
        back = stride - 1 if own & _UP_RIGHT else 0
        back = stride + 1 if own & _UP_LEFT else back
        back = 1 if own & _LEFT else back
        back = stride if own & _UP else back
        parents[p] = p - back
    flatten(parents)
    spare = np.empty(canvas.stop - canvas.start, np.uint8)
    _find_spare_links(links, canvas, spare)
    for i in true_indices(spare):
        p, own = canvas.start + i, spare[i]
        while own:
            back = 1 if own & _LEFT else (stride + 1 if own & _UP_LEFT else stride - 1)
            join(parents, np.uint32(p), np.uint32(p - back))
            own &= own - 1


@inner
def _find_spare_links(links: Uint8s, canvas: Canvas, spare: Uint8s) -> None:
    """Each pixel's links after its first, less those that links of earlier pixels imply."""
    own, left = behind(links, canvas, 0), behind(links, canvas, 1)
    up, up_right = behind(links, canvas, canvas.stride), behind(links, canvas, canvas.stride - 1)
    for i in range(len(own)):
        has_up, has_left = own[i] & _UP != 0, own[i] & _LEFT != 0
        top_side, left_side = up[i] & _LEFT != 0, left[i] & _UP != 0
        implied = _LEFT * (has_up & ((top_side & left_side) | (left[i] & _UP_RIGHT != 0)))
        implied |= _UP_LEFT * ((has_up & top_side) | (has_left & left_side))
        implied |= _UP_RIGHT * (has_up & (up_right[i] & _LEFT != 0))
        spare[i] = own[i] & (own[i] - 1) & ~implied
