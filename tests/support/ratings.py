"""Small rated collections, whose ratings are known to follow the images."""

import io
from functools import cache

import numpy as np
import openpyxl

from tests.support.pictures import encoded, write_files


@cache
def boxes(number, count):
    """A PNG of so many coloured boxes: another for each number."""
    random = np.random.default_rng(number)
    picture = np.full((96, 128, 3), random.integers(256, size=3), np.uint8)
    for _ in range(count):
        (top, left), (height, width) = random.integers((80, 110)), random.integers(10, 30, 2)
        picture[top : top + height, left : left + width] = random.integers(256, size=3)
    return encoded(picture)


def workbook(*sheets, merged=()):
    """An xlsx file of these lists of rows, with these ranges of the first sheet merged."""
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet() if number else book.active
        for row in rows:
            sheet.append(list(row))
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def write_rated(folder, count, rating=lambda boxes: boxes, first=0):
    """Images of ever more boxes, and ratings.csv."""
    images = {f"{n}.png": boxes(first + n, 3 + n) for n in range(count)}
    table = "image,rating\n" + "".join(f"{n}.png,{rating(3 + n)}\n" for n in range(count))
    return write_files(folder, images | {"ratings.csv": table.encode()})
