"""The values of inputs and outputs, and their JSON."""

import enum
import json
from collections.abc import Mapping, Sequence
from typing import Final

import pydantic

from .uploads import as_upload


class Unset(enum.Enum):
    """The default of an argument for which `None` means something else than leaving it out."""

    UNSET = enum.auto()

    def __repr__(self) -> str:
        return "UNSET"


UNSET: Final = Unset.UNSET


class ApiModel(pydantic.BaseModel):
    """An output. The fields that a newer server adds are kept in `model_extra`."""

    model_config = pydantic.ConfigDict(extra="allow", defer_build=True, protected_namespaces=())


class Unknown(ApiModel):
    """A variant of an enum that is newer than this client. Its content is in `model_extra`."""


def to_json(value: object) -> str:
    """Writes JSON in ASCII, so that a header can hold it too."""
    return json.dumps(value, default=_plain, allow_nan=False, separators=(",", ":"))


def _plain(value: object) -> object:
    if isinstance(value, pydantic.BaseModel):
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence | set | frozenset) and not isinstance(value, bytes):
        return list(value)
    return as_upload(value).inline()
