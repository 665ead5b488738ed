"""Start JupyterLab."""

import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

# nbconvert settings for JupyterLab's HTML export; see export.py.
EXPORT_ARGUMENTS = [
    f"--HTMLExporter.extra_template_basedirs={Path(__file__).with_name('templates')}",
    f"--HTMLExporter.filters=clean_html={__package__}.export.sanitize_html",
    f"--HTMLExporter.filters=render_math={__package__}.export.render_math",
]


def launch_jupyterlab(directory: Path, notebook_name: str, jupyter_arguments: list[str]) -> int:
    """Run a server that opens ``notebook_name``. Return 0 when it stops; a failure exits."""
    sys.stdout.flush()
    # jsonschema's optional checker of the "iri" format compiles its grammars on import, which is
    # half of the server's startup time. No Jupyter schema uses that format.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    from jupyterlab.labapp import LabApp

    _enable_tcp_nodelay()
    arguments = [f"--ServerApp.root_dir={directory}", *EXPORT_ARGUMENTS]
    arguments += [f"--LabApp.default_url=/lab/tree/{quote(notebook_name)}"]
    LabApp.launch_instance([*arguments, *jupyter_arguments])
    return 0


def _enable_tcp_nodelay() -> None:
    """Set TCP_NODELAY on each kernel's WebSocket. Jupyter Server has no option for it.

    A kernel answers a slider event with a small "busy" message first. Under Nagle's algorithm the
    next messages wait for its acknowledgement, which the receiver can delay by 40 ms.
    """
    from jupyter_server.services.kernels.websocket import KernelWebsocketHandler

    open_websocket = KernelWebsocketHandler.open

    async def open_with_nodelay(handler: Any, kernel_id: str) -> None:
        handler.set_nodelay(True)
        await open_websocket(handler, kernel_id)

    KernelWebsocketHandler.open = open_with_nodelay  # type: ignore[method-assign]
