"""The course's 16 real data sets. Each keeps its own licence and credit: see `describe`."""

import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Any

import pandas as pd

from . import _validation
from ._inference import Display, Displayable
from ._resources import get_resource_path

__all__ = ["describe", "load", "names"]


@dataclass(frozen=True, repr=False)
class Description(Displayable):
    """A data set's title, column definitions, provenance and licence."""

    title: str
    columns: dict[str, str]
    study: str
    source: str
    licence: str
    note: str = ""

    def __str__(self) -> str:
        return repr(self)

    def _create_display(self) -> Display:
        notes = [self.note, f"Study: {self.study}", f"From {self.source}; licence {self.licence}."]
        if "†" in str(self.columns):
            notes.append("† Not stated in the R package's help page, nor checked in the paper.")
        return Display(self.title, self.columns, [note for note in notes if note])


def names() -> list[str]:
    """Return the names that `load` and `describe` accept.

    Returns
    -------
    list of str

    Examples
    --------
    >>> import agreelib as ag
    >>> len(ag.datasets.names())
    16
    """
    return list(_read_catalogue())


def load(name: str) -> pd.DataFrame:
    """Read a data set. The subject's id is its index, so it is never analysed as an item.

    Returns
    -------
    DataFrame
        A new copy, with a row for each subject.

    Examples
    --------
    >>> import agreelib as ag
    >>> ag.datasets.load("pefr").shape
    (17, 2)
    """
    _validation.validate_choice("name", name, names())
    return pd.read_csv(get_resource_path("data") / f"{name}.csv", index_col=0)


def describe(name: str) -> Description:
    """Describe a data set: its ``title``, ``columns``, ``study``, ``source`` and ``licence``.

    Returns
    -------
    Description
        With those fields, and a ``note`` on the data's pitfalls.

    Examples
    --------
    >>> import agreelib as ag
    >>> ag.datasets.describe("lung").columns["time"]
    'days to death or last follow-up'
    """
    _validation.validate_choice("name", name, names())
    entry = _read_catalogue()[name]
    return Description(**entry | {"columns": dict(entry["columns"])})


@cache
def _read_catalogue() -> dict[str, Any]:
    return tomllib.loads((get_resource_path("data") / "catalogue.toml").read_text(encoding="utf-8"))
