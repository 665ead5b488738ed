"""The example assignments that the package ships."""

from pathlib import Path

from ..._resources import get_resource_path
from .source import read_assignment


def list_bank() -> dict[str, Path]:
    """Return the path of each source notebook by name: the parts in order, then the others."""
    paths = get_resource_path("assignments").glob("*.ipynb")
    return {x.stem: x for x in sorted(paths, key=lambda x: (not x.stem.startswith("part"), x.stem))}


def format_bank() -> str:
    """Return one line for each entry."""
    assignments = [read_assignment(path) for path in list_bank().values()]
    return "\n".join(f"{x.name:<19} {x.total_points:>3g} points  {x.title}" for x in assignments)


def copy_entry(name: str, destination: Path) -> Path:
    """Copy an entry to a notebook path, or into a directory, and return the new file's path."""
    bank = list_bank()
    if (source_path := bank.get(name.removesuffix(".ipynb"))) is None:
        raise ValueError(f"name must be one of {', '.join(bank)}; got {name!r}")
    path = destination if destination.suffix == ".ipynb" else destination / source_path.name
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(source_path.read_bytes())
    except FileExistsError:
        raise ValueError(f"destination {path} exists; give another name") from None
    return path
