"""Blender's properties, declared by assignment so that mypy knows the type of each.

`size = props.integer(min=0)` in a class is what Blender's manual writes as `size: IntProperty(min=0)`.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, cast

import bpy
from mathutils import Matrix

T = TypeVar("T")
P = ParamSpec("P")
ONCE = {"SKIP_SAVE"}
"""The options of an operator's property that is not remembered for its next use."""

if TYPE_CHECKING:

    class Rows(bpy.types.bpy_prop_collection[T]):
        """A collection property."""

        def add(self) -> T: ...
        def get(self, key: str) -> T | None: ...
        def clear(self) -> None: ...
        def remove(self, index: int) -> None: ...


class Hook(Generic[P, T]):
    """A function that a property calls and a feature supplies, so that `state` need not import the feature."""

    _handler: Callable[P, T]

    def connect(self, handler: Callable[P, T]) -> Callable[P, T]:
        self._handler = handler
        return handler

    @contextmanager
    def muted(self) -> Iterator[None]:
        """Let properties be set without calling the function."""
        handler, self._handler = self._handler, cast(Any, lambda *_: None)
        try:
            yield
        finally:
            self._handler = handler

    def __call__(self, *arguments: P.args, **options: P.kwargs) -> T:
        return self._handler(*arguments, **options)


class _Declaration:
    """It moves itself from its class's attributes to the annotations, where Blender looks for properties."""

    def __init__(self, definition: object) -> None:
        self.definition = definition

    def __set_name__(self, owner: type, name: str) -> None:
        owner.__annotations__ = {**inspect.get_annotations(owner), name: self.definition}
        delattr(owner, name)


def _declare(define: Callable[..., object], **options: object) -> Any:
    return _Declaration(define(**options))


def _declarer(define: Callable[..., object], **fixed: object) -> Callable[..., Any]:
    return lambda **options: _declare(define, **fixed | options)


def _path_declarer(subtype: str) -> Callable[..., Any]:
    def declare(options: Iterable[str] = (), **others: object) -> Any:
        options = {"PATH_SUPPORTS_BLEND_RELATIVE", *options}
        return _declare(bpy.props.StringProperty, subtype=subtype, options=options, **others)

    return declare


boolean: Callable[..., bool] = _declarer(bpy.props.BoolProperty)
integer: Callable[..., int] = _declarer(bpy.props.IntProperty)
real: Callable[..., float] = _declarer(bpy.props.FloatProperty)
string: Callable[..., str] = _declarer(bpy.props.StringProperty)
enum: Callable[..., str] = _declarer(bpy.props.EnumProperty)
integers: Callable[..., Sequence[int]] = _declarer(bpy.props.IntVectorProperty)
reals: Callable[..., Sequence[float]] = _declarer(bpy.props.FloatVectorProperty)
points: Callable[..., Sequence[Sequence[float]]] = _declarer(bpy.props.FloatVectorProperty)
matrix: Callable[..., Matrix] = _declarer(bpy.props.FloatVectorProperty, size=(4, 4), subtype="MATRIX")
file: Callable[..., str] = _path_declarer("FILE_PATH")
folder: Callable[..., str] = _path_declarer("DIR_PATH")


def pointer(kind: type[T], **options: object) -> T:
    return _declare(bpy.props.PointerProperty, type=kind, **options)


def collection(kind: type[T], **options: object) -> "Rows[T]":
    return _declare(bpy.props.CollectionProperty, type=kind, **options)


def plain_items(*labels: str) -> list[tuple[str, str, str]]:
    """Return an enum's items that have no description. Each is identified by its label in capitals."""
    return [(label.upper(), label, "") for label in labels]
