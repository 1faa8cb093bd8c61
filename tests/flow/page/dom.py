"""The page as a tree. Tags that do not nest are an error."""

from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

import numpy as np

from fpnet.flow.page.html import write_page
from fpnet.flow.run.folder import Run

_VOID = ("meta", "link")


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.path = write_page(Run.open(folder))
        self._tree, self._open = TreeBuilder(), []
        self.feed(self.path.read_text(encoding="utf-8"))
        assert not self._open
        self.root = self._tree.close()

    def handle_starttag(self, tag, attributes):
        self._tree.start(tag, dict(attributes))
        self._open.append(tag)
        if tag in _VOID:
            self.handle_endtag(tag)

    def handle_endtag(self, tag):
        assert self._open.pop() == tag, self.getpos()
        self._tree.end(tag)

    def handle_data(self, data):
        if self._open:
            self._tree.data(data)

    def __getitem__(self, name):
        (element,) = self.root.findall(f".//*[@id='{name}']")
        return element

    def says(self, name):
        return text(self[name])

    @property
    def headline(self):
        """Its tone and its words."""
        element = self["verdict"].find("h2")
        return element.get("class").split()[1], text(element)


def text(element):
    return " ".join("".join(element.itertext()).split())


def rows(element):
    return [[text(cell) for cell in row] for row in element.iter("tr")]


def styled(element, *classes):
    return [inner for inner in element.iter() if {*classes} <= {*inner.get("class", "").split()}]


def lengths(element):
    """The percentages of its style attribute, by property."""
    pairs = (part.split(":") for part in element.get("style").split(";"))
    return {name: float(value.removesuffix("%")) for name, value in pairs}


def read_off(plot, line):
    """A line's x and y as a reader gets them from the ticks of linear axes."""
    x, y = np.array([point.split(",") for point in line.get("points").split()], float).T

    def values(axis, side, places):
        ticks = styled(plot, axis)[0]
        labels = [float(text(tick).replace(",", "").replace("%", "e-2")) for tick in ticks]
        return np.polyval(np.polyfit([lengths(tick)[side] for tick in ticks], labels, 1), places)

    return values("x", "left", x), values("y", "bottom", 100 - y)
