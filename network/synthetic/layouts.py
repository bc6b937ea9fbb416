"""Text and pictures together: advertisements, figures, infographics and web pages."""

from network.sources import Array, Sources
from network.synthetic.canvas import Box, Canvas, Chance
from network.synthetic.charts import chart
from network.synthetic.pictures import cropped, cut_out, texture


class Layouts:
    """A chart is slow to draw, so each one is kept and shown again in later layouts."""

    def __init__(self) -> None:
        self._charts: list[Array] = []

    def advertisement(self, chance: Chance, sources: Sources) -> Canvas:
        """A backdrop, perhaps some products, a headline and small print."""
        canvas = Canvas.blank(chance.between(420, 760), chance.between(420, 700), chance.paper())
        if chance.chance(0.15):
            canvas.paste(texture(chance, sources).rgb, canvas.box)
        if chance.chance(0.5):
            parts = canvas.box.split(chance.uniform(0.3, 0.75), across=chance.chance(0.3))
            photograph = cropped(chance, chance.pick(sources.photographs))
            canvas.paste(photograph, chance.pick([canvas.box, canvas.box, *parts]))
        for _ in range(chance.between(1, 9) - 1):
            product = cut_out(chance, chance.pick(sources.photographs))
            side = chance.between(10, 60) / 100
            piece = chance.pick([product, product, chance.pick(sources.clip_art)])
            canvas.fit(piece, canvas.box.part(chance, side, side))
        for _ in range(chance.between(1, 6)):
            size = chance.between(9, 64)
            height = min(0.4, 1.5 * size * chance.between(1, 6) / canvas.box.height)
            box = canvas.box.inset(12, 12).part(chance, chance.uniform(0.2, 1), height)
            if chance.chance(0.3):
                canvas.fill(box, chance.pick([chance.color(), chance.paper()]))
            canvas.write(chance, box.inset(4, 1), size, ragged=0.4)
        return canvas

    def figure(self, chance: Chance, _: Sources) -> Canvas:
        """A new chart, alone or in a panel of several, perhaps with a caption."""
        self._charts.append(chart(chance))
        if chance.chance(0.4):
            return Canvas(self._charts[-1])
        canvas = Canvas.blank(chance.between(560, 880), chance.between(480, 800), (255, 255, 255))
        panels, caption = canvas.box.split(chance.uniform(0.75, 0.98), across=False)
        for at, cell in enumerate(panels.grid(chance.between(1, 3), chance.between(1, 3))):
            canvas.paste(chance.pick(self._charts) if at else self._charts[-1], cell)
        canvas.write(chance, caption.inset(20, 2), chance.between(10, 16))
        return canvas

    def infographic(self, chance: Chance, sources: Sources) -> Canvas:
        """Blocks of charts, icons and text, under a title."""
        canvas = Canvas.blank(chance.between(520, 880), chance.between(520, 880), chance.paper())
        title, body = canvas.box.split(0.12, across=False)
        canvas.write(chance, title.inset(20, 8), chance.between(18, 46), ragged=0.5)
        kinds = ["chart", "chart", "icons", "text", "text", "heading", "photograph", "nothing"]
        self._divide(chance, sources, canvas, body, kinds, chance.between(1, 5))
        return canvas

    def page(self, chance: Chance, sources: Sources) -> Canvas:
        """A screen of a web page, or a printed page: from nearly empty to a wall of links."""
        size = chance.pick([(1440, 900), (1280, 800), (1280, 800), (800, 1100), (420, 860)])
        canvas = Canvas.blank(*size, chance.paper())
        bar, body = canvas.box.split(chance.uniform(0.04, 0.1), across=False)
        if chance.chance(0.7):
            canvas.fill(bar, chance.paper())
            for cell in bar.grid(1, chance.between(4, 14)):
                if chance.chance(0.7):
                    canvas.write(chance, cell.inset(14, (bar.height - 20) // 2), 16, ragged=0.4)
        kinds = chance.pick(
            [
                ["text"],
                ["links"],
                ["links", "links", "text", "photograph"],
                ["heading", "nothing", "nothing", "button", "photograph"],
                ["heading", "nothing", "nothing", "button"],
                ["cards", "cards", "links", "heading"],
                ["text", "links", "cards", "icons", "chart", "photograph", "button", "nothing"],
            ]
        )
        body = body.inset(chance.between(8, size[0] / 4), chance.between(5, 100))
        self._divide(chance, sources, canvas, body, kinds, int(chance.integers(5)))
        return canvas

    def _divide(
        self,
        chance: Chance,
        sources: Sources,
        canvas: Canvas,
        box: Box,
        kinds: list[str],
        depth: int,
    ) -> None:
        if depth and min(box.width, box.height) > 90:
            across = box.width * chance.uniform(0.5, 1.5) > box.height
            for part in box.split(chance.uniform(0.3, 0.7), across=across):
                self._divide(chance, sources, canvas, part, kinds, depth - 1)
            return
        if chance.chance(0.2):
            canvas.fill(box.inset(3, 3), chance.paper(), chance.pick([-1, -1, 2]))
        self._block(chance, sources, canvas, box.inset(8, 8), chance.pick(kinds))

    def _block(self, chance: Chance, sources: Sources, canvas: Canvas, box: Box, kind: str) -> None:
        cells = box.grid(
            *(1 + side // chance.between(110, 400) for side in (box.height, box.width))
        )
        if kind == "text":
            canvas.write(chance, box, chance.between(12, 24))
        elif kind == "links":
            size = chance.between(12, 20)
            for column in box.grid(1, 1 + box.width // chance.between(130, 500)):
                canvas.write(chance, column.inset(6, 0), size, ragged=0.6)
        elif kind == "heading":
            canvas.write(chance, box.inset(0, box.height // 3), chance.between(22, 64), ragged=0.6)
        elif kind == "button":
            button = box.inset(max(0, box.width // 2 - 90), max(0, box.height // 2 - 22))
            canvas.fill(button, chance.color())
            canvas.write(chance, button.inset(24, 10), 18)
        elif kind == "photograph":
            canvas.paste(cropped(chance, chance.pick(sources.photographs)), box)
        elif kind == "chart":
            canvas.paste(chance.pick(self._charts or [chart(chance)]), box)
        elif kind == "icons":
            icons = [chance.pick(sources.clip_art) for _ in range(chance.between(1, 8))]
            for cell in box.grid(chance.between(1, 5), chance.between(1, 7)):
                canvas.fit(chance.pick(icons), cell.inset(3, 3))
        elif kind == "cards":
            for cell in cells:
                picture, text = cell.inset(8, 8).split(0.65, across=False)
                canvas.paste(cropped(chance, chance.pick(sources.photographs)), picture)
                canvas.write(chance, text.inset(0, 4), 15, ragged=0.6)
