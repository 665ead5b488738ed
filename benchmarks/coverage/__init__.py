"""How often the default intervals cover a known truth, and the default tests reject it."""

from importlib import import_module

from .case import Case

_TOPICS = (
    *("agreement", "items", "continuous", "components", "method_comparison"),
    *("concordance", "accuracy", "horizon", "centres", "prediction"),
)


def list_cases() -> list[Case]:
    """Every measure under every condition."""
    return [case for name in _TOPICS for case in import_module(f".{name}", __name__).list_cases()]
