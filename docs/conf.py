"""Sphinx settings. The source directory is the checkout's root, so no notebook is copied."""

import sys
from pathlib import Path

from sphinx.errors import ConfigError

from agreelib import __version__

sys.path.insert(0, str(Path(__file__).with_name("_extensions")))

project = "agreelib"
author = "The agreelib developers"
copyright = "The agreelib developers; MIT licence, except for the data"
release = __version__

extensions = [
    *("myst_nb", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"),
    *("sphinx_copybutton", "sphinxcontrib.bibtex"),
    *("book", "downloads", "equations", "exercise_cells", "explorers", "links", "reference"),
]
root_doc = "docs/index"
include_patterns = ["docs/**", "notebooks/**", "data/SOURCES.md", "CHANGELOG.md"]
exclude_patterns = ["docs/_*", "**/.ipynb_checkpoints"]
templates_path = [str(Path(__file__).with_name("_templates"))]

nb_execution_mode = "off"  # nbval checks the stored outputs
nb_code_prompt_show = "Show code"
nb_code_prompt_hide = "Hide code"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
myst_update_mathjax = False
bibtex_bibfiles = ["../notebooks/references.bib"]
bibtex_default_style = "plain"

default_role = "py:obj"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autosummary_ignore_module_all = False
napoleon_custom_sections = [("Attributes", "params_style")]  # fields, not entries of their own
napoleon_use_rtype = False
napoleon_preprocess_types = True
napoleon_type_aliases = {
    "table": ":ref:`table <types-and-shapes>`",
    "array-like": ":ref:`array-like <types-and-shapes>`",
}
toc_object_entries_show_parents = "hide"
copybutton_prompt_text = r">>> |\.\.\. ?"
copybutton_prompt_is_regexp = True
copybutton_selector = "div:not(.output) > div.highlight pre"

html_theme = "sphinx_book_theme"
html_title = "agreelib"
html_theme_options = {
    "article_header_end": ["downloads", "article-header-buttons"],
    "collapse_navbar": True,
    "navbar_persistent": [],  # the sidebar has a search box already
    "use_download_button": False,
    "use_fullscreen_button": False,
}
html_context = {"default_mode": "auto"}
html_math_renderer = "mathml"
html_copy_source = False
html_static_path = ["_static", "../agreelib/course/fonts"]
html_css_files = ["math.css", "course.css"]
html_js_files = [("layout.js", {"defer": "defer"})]
html_extra_path = ["_root"]

command_line_tags = set(tags)  # noqa: F821 (Sphinx defines it, and adds the builder's tags later)
if unknown_tags := command_line_tags - {"draft", "no-solutions"}:
    raise ConfigError(f"unknown tags {sorted(unknown_tags)}; use 'draft' or 'no-solutions'")
