"""The steps of docs/metric.md, written plainly in float64, to check the kernels against."""

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components


def luv(rgb):
    rows = [[0.4125, 0.3576, 0.1804], [0.2125, 0.7154, 0.0721], [0.0193, 0.1192, 0.9502]]
    x, y, z = np.moveaxis(rgb / 255 @ np.transpose(rows), -1, 0)
    light = np.where(y < 0.008856, 903.3 * y, 116 * np.cbrt(y) - 16)
    total = np.maximum(x + 15 * y + 3 * z, 1e-12)
    u, v = 4 * x / total - 0.19784977571475, 9 * y / total - 0.46834507665248
    return np.stack([light, 13 * light * u, 13 * light * v], axis=-1)


def filtered(colors, radius, reach):
    places = np.argwhere(np.ones(colors.shape[:2]))
    slips = (places / radius).astype(np.float32).astype(float) * radius - places
    pixels = np.hstack([places, colors.reshape(-1, 3)])
    modes = []
    for start, slip in zip(pixels, slips, strict=True):
        point = start
        for move in range(100):
            squares = (pixels - point) ** 2
            squares[:, 2] *= 4 if point[2] > 80 else 1
            beyond = (squares[:, :2].sum(1) - radius**2).round(9)
            if move < 2 and (point[:2] == start[:2]).all():
                beyond += ((places - point[:2]) * (slips - slip)).sum(1)
            near = (beyond < 0) & (squares[:, 2:].sum(1) < reach**2)
            if not near.any():
                break
            before, point, slip = point, pixels[near].mean(0), slips[near].mean(0)
            if ((point - before) ** 2).sum() < 0.01:
                break
        modes.append(point[2:])
    return np.reshape(modes, colors.shape)


def regions(modes, reach, min_density):
    """Each pixel's region, and each region's colour."""
    index = np.arange(modes[..., 0].size).reshape(modes.shape[:2])
    colors = modes.reshape(-1, 3)
    sides = np.hstack([_pairs(index[1:], index[:-1]), _pairs(index[:, 1:], index[:, :-1])])
    corners = [_pairs(index[1:, 1:], index[:-1, :-1]), _pairs(index[1:, :-1], index[:-1, 1:])]
    touching = np.hstack([sides, *corners])
    equal = (abs(colors[touching[0]] - colors[touching[1]]) < 1).all(1)
    labels = _join(index.ravel(), touching[:, equal])
    colors = colors[np.unique(labels, return_index=True)[1]][labels]
    sides = np.hstack([sides, sides[::-1]])

    def means():
        return np.stack([np.bincount(labels, c) / np.bincount(labels) for c in colors.T], axis=1)

    for _ in range(2):
        own, other = means()[labels[sides]]
        squares = (own - other) ** 2
        squares[:, 0] *= np.where(own[:, 0] > 80, 4, 1)
        labels = _join(labels, labels[sides][:, squares.sum(1) < (reach / 2) ** 2])
    while labels.max() > 0 and np.bincount(labels).min() < min_density:
        mean, (a, b), choices = means(), labels[sides], []
        for region in np.flatnonzero(np.bincount(labels) < min_density):
            around = np.unique(b[(a == region) & (b != region)])
            choices.append((region, around[((mean[around] - mean[region]) ** 2).sum(1).argmin()]))
        labels = _join(labels, np.transpose(choices))
    return labels.reshape(index.shape), means()


def _pairs(a, b):
    return np.stack([a.ravel(), b.ravel()])


def _join(labels, pairs):
    graph = coo_matrix((np.ones(pairs.shape[1]), tuple(pairs)), (labels.max() + 1,) * 2)
    return connected_components(graph, directed=False)[1][labels]
