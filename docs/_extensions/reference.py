"""Give each function's page the names under which the literature knows it."""

import shutil
import tomllib
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config

SEARCH_TERMS = tomllib.loads(
    (Path(__file__).parents[1] / "api/search_terms.toml").read_text(encoding="utf-8")
)


def prepare_pages(app: Sphinx, config: Config) -> None:
    """Remove the pages of an earlier build, which may describe names that no longer exist."""
    shutil.rmtree(app.srcdir / "docs/api/generated", ignore_errors=True)
    config.autosummary_context["search_terms"] = SEARCH_TERMS


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("config-inited", prepare_pages)
    return {"parallel_read_safe": True}
