"""How a result becomes JSON data."""

from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field

Count = Annotated[int, Field(ge=0, le=2**60)]
Number = int | float  # where a whole number must be written as it was given: 0, not 0.0


class Serializable(BaseModel):
    """A part of a result. Keys that it does not declare, as other versions write them, are kept unchecked."""

    model_config = ConfigDict(strict=True, extra="allow", defer_build=True)

    null_keys: ClassVar[frozenset[str]] = frozenset()  # optional fields for which a given None is written, as null

    def to_dict(self) -> dict[str, Any]:
        """As plain data for JSON. A field with a default is left out if it was not given, or is None."""
        return {name: _plain(value) for name, value in self if self._is_written(name, value)}

    def _is_written(self, name: str, value: object) -> bool:
        field = type(self).__pydantic_fields__.get(name)
        if field is None or field.is_required():
            return True
        if name not in self.model_fields_set:
            return False
        return value is not None or name in self.null_keys


def _plain(value: object) -> Any:
    if isinstance(value, Serializable):
        return value.to_dict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value
