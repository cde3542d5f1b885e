"""The types and the base class by which pydantic checks hints, whether they come from a file or from a script."""

from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, ConfigDict, PlainValidator, TypeAdapter, ValidationError, model_validator

from ..errors import InputError
from ..geometry.arrays import Array
from ..storage.archives import finite
from .notation import parse_number, parse_teeth, tooth_number

STRICT = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


def array(*shape: int) -> PlainValidator:
    """Annotate an array of finite numbers. One side may be -1, for any length."""

    def validate(values: Any) -> Array:
        try:
            return finite(values, *shape)
        except TypeError:
            raise ValueError("expected numbers") from None

    return PlainValidator(validate)


def teeth_in(value: Any) -> frozenset[int]:
    """Return the FDI numbers in a list of teeth and ranges, or in a text that lists them."""
    if isinstance(value, Mapping) or not isinstance(value, Iterable):
        raise ValueError("expected a list of teeth")
    entries = [value] if isinstance(value, str) else value
    return frozenset(fdi for entry in entries for fdi in parse_teeth(str(entry), wisdom=True))


Number = Annotated[float, BeforeValidator(parse_number)]
Tooth = Annotated[int, PlainValidator(tooth_number)]
AnyTooth = Annotated[int, PlainValidator(lambda tooth: tooth_number(tooth, wisdom=True))]
Pixel = tuple[Number, Number]


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


class Hint:
    """The base of a pydantic dataclass that raises InputError for a wrong value, and shows `EXAMPLE` as the remedy."""

    EXAMPLE: ClassVar[str]
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @classmethod
    def from_json(cls, data: Any) -> Self:
        """A key whose value is null counts as left out."""
        if isinstance(data, dict):
            data = {key: value for key, value in data.items() if value is not None}
        kind: type = cls
        return _adapter(kind).validate_python(data)

    def to_json(self) -> dict[str, Any]:
        return {key: _plain(value) for key, value in vars(self).items() if value}

    @model_validator(mode="wrap")
    @classmethod
    def _explain(cls, data: Any, validate: Callable[[Any], Self]) -> Self:
        try:
            return validate(data)
        except ValidationError as error:
            fault = min(error.errors(), key=lambda each: each["type"] != "unexpected_keyword_argument")
        keys = [key for key in cls.__dataclass_fields__ if key != "EXAMPLE" and not key.startswith("_")]
        key = next((keys[key] if isinstance(key, int) else key for key in fault["loc"]), "")
        if fault["type"] == "unexpected_keyword_argument":
            raise InputError(f'no hint is called "{key}"', f"use {', '.join(get_close_matches(key, keys, 1) or keys)}")
        cause = fault["msg"].removeprefix("Value error, ") if key else "expected keys and values"
        raise InputError(f'cannot read "{key or "hints"}": {cause[0].lower()}{cause[1:]}', f"write {cls.EXAMPLE}")


def _plain(value: Any) -> Any:
    """Return a field's value in JSON's own types."""
    if isinstance(value, Hint):
        return {key: _plain(each) for key, each in vars(value).items()}
    return list(map(_plain, value)) if isinstance(value, tuple) else value
