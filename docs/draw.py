"""Draw the manual's pictures from the manual's own examples.

    python docs/draw.py [page ...]

Each page's examples are run in order. Where the page shows a file in docs/pictures, the figure that
the examples drew last is saved as that file. The grids are drawn by grid.py.
"""

from __future__ import annotations

import doctest
import io
import re
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

DOCS = Path(__file__).resolve().parent
PICTURE = re.compile(r"!\[[^]]*\]\((?:\.\./|docs/)?pictures/(?!grid)([\w-]+\.png)\)")


def save(figure: Figure, path: Path, dpi: int = 110) -> None:
    """With a palette, a picture takes a third of the space."""
    drawn = io.BytesIO()
    figure.savefig(drawn, dpi=dpi)
    image = Image.open(drawn).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
    palette = np.reshape(image.getpalette(), (-1, 3))
    palette[image.getpixel((0, 0))] = 255  # the background, which its pale neighbours have tinted
    image.putpalette(palette.ravel().tolist())
    image.save(path, optimize=True)


def draw(page: Path) -> None:
    parts = PICTURE.split(page.read_text("utf-8").replace("\n```", "\n\n"))
    variables: dict[str, Any] = {}
    for text, name in zip(parts[::2], parts[1::2], strict=False):
        for example in doctest.DocTestParser().get_examples(text):
            if example.exc_msg is None:
                with redirect_stdout(None):
                    exec(example.source, variables)
        if plt.get_fignums():  # otherwise the page shows another page's picture
            save(plt.gcf(), DOCS / "pictures" / name)
            plt.close("all")


def main() -> None:
    plt.switch_backend("agg")
    pages = [Path(name).resolve() for name in sys.argv[1:]]
    with TemporaryDirectory() as scratch, chdir(scratch):  # some examples write files
        for page in pages or [DOCS.parent / "README.md", *sorted(DOCS.rglob("*.md"))]:
            draw(page)


if __name__ == "__main__":
    main()
