"""The Python client of the archive, as a user would write it. Usage: tour.py URL"""

import sys
from pathlib import Path

from archive_client import ApiError, Client

client = Client(sys.argv[1])

stored = client.documents.attach(id=1, file=Path(__file__))
assert stored.name == "tour.py"
assert client.documents.download(id=1).read() == Path(__file__).read_bytes()

titles = [document.title for document in client.documents.list_all(limit=1)]
assert titles == ["Lease of the flat", "Lease, page two"]

assert [document.id for document in client.documents.export()] == [1, 2]

assert client.documents.reindex().wait().documents == 3

try:
    client.documents.get(id=9)
    raise AssertionError("there is no such document")
except ApiError as error:
    assert error.code == "not_found"
