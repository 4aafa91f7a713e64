"""What all parts of a study file share: strict keys, common field types, and errors in plain words."""

from collections.abc import Callable, Iterator
from functools import cache
from types import UnionType
from typing import Annotated, Any, Self, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from floorsweep.core.errors import InputError, Place, shown, unknown
from floorsweep.core.times import minutes

S = TypeVar("S", bound=BaseModel)


# The base of every part of a study file. The docstrings of its subclasses and their fields go into the JSON Schema.
class Spec(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if data is None:
            return {}
        if not isinstance(data, dict):
            return data
        keys = cls.keys()
        for key, value in data.items():
            if key not in keys:
                problem = unknown("key", key, keys)
                if value is None and str(key)[:1].isdigit():  # as in {time: 1,5}
                    problem += " If it follows a decimal comma, write a point instead."
                raise InputError(problem, key)
        return data

    def __deepcopy__(self, memo: object = None) -> Self:
        return self  # it is frozen

    @classmethod
    def keys(cls) -> list[str]:
        """As a study file spells them."""
        return [field.alias or name for name, field in cls.model_fields.items()]


def written_as(forms: Any, read: Callable[..., Any]) -> BeforeValidator:
    """A field that `read` brings into its type from any of `forms`, which the JSON Schema then lists."""
    return BeforeValidator(read, json_schema_input_type=forms)


def takes_name(model: type[Spec], place: Place) -> bool:
    """Whether the value at this place is a name, so that 1.10 there is not the number 1.1."""
    forms: list[Any] = [model]
    for step in place:
        forms = [inner for form in forms for inner in _forms_within(form, step)]
    return str in forms and int not in forms and float not in forms


def _forms_within(form: Any, step: str | int) -> list[Any]:
    if isinstance(form, type) and issubclass(form, Spec):
        return _forms_by_key(form).get(str(step), [])
    container = dict if isinstance(step, str) else list
    if get_origin(form) is container:
        return list(_forms(get_args(form)[-1]))
    return []


@cache
def _forms_by_key(model: type[Spec]) -> dict[str, list[Any]]:
    fields = model.model_fields.items()
    return {field.alias or name: list(_forms(field.rebuild_annotation())) for name, field in fields}


def _forms(annotation: Any) -> Iterator[Any]:
    """The types in which a value may be written. A list of one may be written as its item."""
    origin = get_origin(annotation)
    inner = get_args(annotation)
    if origin is Annotated:
        inner = (inner[0], *(mark.json_schema_input_type for mark in inner if isinstance(mark, BeforeValidator)))
    elif origin not in (Union, UnionType):
        yield annotation
    if origin in (Annotated, Union, UnionType, list):
        for form in inner:
            yield from _forms(form)


def listed(value: Any) -> Any:
    """A list of one may be written as its item, and an empty one as nothing."""
    if value is None:
        return []
    if isinstance(value, list | tuple):
        return value
    return [value]


def _no_truth_value(value: Any) -> Any:
    if isinstance(value, bool):
        raise InputError(f"{str(value).lower()} is not a number. Write one.")
    return value


def _fraction(value: Any) -> Any:
    if isinstance(value, str) and value.strip().endswith("%"):
        return float(value.strip()[:-1]) / 100
    return _no_truth_value(value)


Minutes = Annotated[float, written_as(float | str, minutes)]
Whole = Annotated[int, BeforeValidator(_no_truth_value)]
Number = Annotated[float, written_as(float | str, _fraction)]
Count = Annotated[Whole, Field(ge=0, le=1_000_000_000)]
Positive = Annotated[Whole, Field(ge=1, le=1_000_000_000)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Names = Annotated[list[Name], written_as(Name | list[Name], listed)]

_REMEDIES = {
    "greater_than_equal": "is too small. Give {ge} or more.",
    "greater_than": "is too small. Give more than {gt}.",
    "less_than_equal": "is too large. Give at most {le:,}.",
    "less_than": "is too large. Give less than {lt:,}.",
    "literal_error": "is not a choice here. Use {expected}.",
    "too_short": "has too few entries. Give at least {min_length}.",
    "too_long": "has too many entries. Give at most {max_length:,}.",
    **dict.fromkeys(["int_parsing", "int_from_float", "int_type"], "is not a whole number. Write one, such as 3."),
    **dict.fromkeys(["float_parsing", "float_type", "finite_number"], "is not a number. Write one, such as 0.5."),
    **dict.fromkeys(["model_type", "dict_type"], "is not a mapping. Write keys and values, as in {{key: value}}."),
    "list_type": "is not a list. Write it as [a, b].",
    "string_type": "is not a name. Write it as text, in quotes if need be.",
}


def validated(model: type[S], data: Any, context: Any = None) -> S:
    """Validate, and raise the first problem as an `InputError`."""
    try:
        return model.model_validate(data, context=context)
    except ValidationError as failure:
        error = failure.errors(include_url=False)[0]
    facts = error.get("ctx", {})
    place = [step for step in error["loc"] if step != "[key]"]
    cause = facts.get("error")
    if isinstance(cause, InputError):
        raise InputError(cause.problem, *place, *cause.place)
    if error["type"] == "missing":
        raise InputError(f"the key '{place[-1]}' is missing. Add it.", *place[:-1])
    value = "an empty value" if error["input"] is None else shown(error["input"])
    if remedy := _REMEDIES.get(error["type"]):
        raise InputError(f"{value} {remedy.format(**facts)}", *place)
    reason = error["msg"].removeprefix("Value error, ")
    raise InputError(f"{value} is not allowed. {reason}.", *place)
