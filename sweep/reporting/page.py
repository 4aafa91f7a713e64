"""Rendering the templates in pages/. A page is one file that needs no network."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

_TEMPLATES = Path(__file__).with_name("pages")


@cache
def _plotly() -> str:
    """Plotly's JavaScript, found without the slow import of its package."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    return Path(spec.origin).with_name("package_data").joinpath("plotly.min.js").read_text("utf-8")


def page(template: str, **content: object) -> bytes:
    engine = Environment(loader=FileSystemLoader(_TEMPLATES), autoescape=True, trim_blocks=True)
    return engine.get_template(template).render(plotly=_plotly(), **content).encode()
