"""Reads the generated bindings' errors."""


def case_name(case: object) -> str:
    """The WIT name of a variant's case: `not-found` for a `ReadError_NotFound`."""
    name = type(case).__name__.partition("_")[2]
    return "".join(f"-{letter.lower()}" if letter.isupper() else letter for letter in name).lstrip("-")
