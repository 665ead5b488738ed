"""A Jupyter Server extension that renders the open lecture notebook for the JupyterLab plugin."""

import os
from typing import Any

import nbformat
from jupyter_server.base.handlers import APIHandler
from jupyter_server.utils import url_path_join
from tornado.web import authenticated

from .commands import NOTEBOOK_VARIABLE
from .slides import render_slides


class SlidesHandler(APIHandler):
    """Answer a notebook's JSON with the HTML of its slides."""

    @authenticated
    def post(self) -> None:
        self.finish({"html": render_slides(nbformat.v4.to_notebook(self.get_json_body()))})


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    page_config = server.web_app.settings.setdefault("page_config_data", {})
    page_config["agreelibLecture"] = os.environ.get(NOTEBOOK_VARIABLE, "")
    route = url_path_join(server.base_url, "agreelib/slides")
    server.web_app.add_handlers(".*$", [(route, SlidesHandler)])
