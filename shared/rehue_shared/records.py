"""Classes that bundle arrays, functions or settings, and that nothing compares by value."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """Make a dataclass that equals only itself, and that mypy keeps from being changed.

    A frozen dataclass compiles six methods each time that it is imported, and this one. The difference is a
    twentieth of a command's time.
    """
    return dataclass(cls, eq=False, repr=False)
