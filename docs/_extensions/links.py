"""Link the calls in code to the reference, and each exercise to its solution."""

import re
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

# ag.name or ag.module.name, as Pygments marks it up.
_CALL = re.compile(
    r'<span class="n">ag</span>(?:<span class="o">\.</span><span class="n">\w+</span>)+'
)
_NAME = re.compile(r"(?:ag\.|agreelib\.)?([\w.]+?)(?:\(.*)?")


def find_url(app: Sphinx, page_name: str, name: str) -> str | None:
    """Return the URL of the entry for agreelib's ``name``, unless that is on this page."""
    entry = app.env.domains["py"].objects.get(f"agreelib.{name}")
    if entry is None or entry.docname == page_name:
        return None
    return f"{app.builder.get_relative_uri(page_name, entry.docname)}#{entry.node_id}"


def link_inline_code(app: Sphinx, page: nodes.document, page_name: str) -> None:
    for literal in list(page.findall(nodes.literal)):
        is_linked = isinstance(
            literal.parent, nodes.reference | nodes.title | addnodes.pending_xref
        )
        match = None if is_linked else _NAME.fullmatch(literal.astext())
        if match and (url := find_url(app, page_name, match[1])):
            literal.replace_self(
                nodes.reference("", "", literal.deepcopy(), refuri=url, internal=True)
            )


def link_code_blocks(
    app: Sphinx, page_name: str, _template: str, context: dict[str, Any], _page: Any
) -> None:
    def format_link(match: re.Match[str]) -> str:
        url = find_url(app, page_name, re.sub("<.*?>", "", match[0]).removeprefix("ag."))
        return f'<a class="call" href="{url}">{match[0]}</a>' if url else match[0]

    if "body" in context:
        context["body"] = _CALL.sub(format_link, context["body"])


def convert_exercise_anchors(_app: Sphinx, _page_name: str, source: list[str]) -> None:
    """Convert JupyterLab's anchors to MyST's."""
    source[0] = re.sub(r"\.ipynb#Exercise-(\d+)\.(\d+)", r".ipynb#exercise-\1\2", source[0])


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", convert_exercise_anchors)
    app.connect("doctree-resolved", link_inline_code)
    app.connect("html-page-context", link_code_blocks)
    return {"parallel_read_safe": True}
