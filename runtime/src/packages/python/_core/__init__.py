"""The part of the client that is the same for every app."""

from .async_transport import AsyncDownload, AsyncJobHandle, AsyncTransport
from .errors import ApiError
from .jobs import Progress
from .operation import Operation, Options
from .transport import Download, JobHandle, Transport
from .uploads import Upload, UploadLike
from .values import UNSET, ApiModel, Unknown, Unset

__all__ = [
    "UNSET",
    "ApiError",
    "ApiModel",
    "AsyncDownload",
    "AsyncJobHandle",
    "AsyncTransport",
    "Download",
    "JobHandle",
    "Operation",
    "Options",
    "Progress",
    "Transport",
    "Unknown",
    "Unset",
    "Upload",
    "UploadLike",
]
