"""The one exception that agreelib defines."""


class UndefinedError(ValueError):
    """The data are valid, but the measure has no value on them.

    Raised when there are no comparable pairs, no cases or no variance. Simulations and
    bootstraps catch this error alone, and count how often it happens.

    Examples
    --------
    >>> import agreelib as ag
    >>> try:
    ...     ag.cronbach_alpha([[1, 2], [2, 1]])
    ... except ag.UndefinedError as error:
    ...     print(str(error).split(",")[0])
    items: every subject has the same total score
    """

    __module__ = "agreelib"
