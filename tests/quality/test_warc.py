"""WARC files that other tools wrote."""

import hashlib
import json
import time

import pytest

from tidecrawl.console.importing.warc_import import Counts, responses_in
from tidecrawl.schemas.bodies import unpack

LIMIT = 100_000


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "in").write_bytes(data)
        counts = Counts(print)
        return list(responses_in(str(tmp_path / "in"), LIMIT, time.time(), counts)), counts

    return read


def test_real_files_give_their_listed_counts(shared_data, read):
    folder = shared_data / "web" / "warc"
    for entry in json.loads((folder / "index.json").read_text()):
        found, counts = read((folder / entry["file"]).read_bytes())
        listed = [each for each in entry["records"] if each["type"] == "response"]
        assert (counts.records, counts.damaged) == (len(entry["records"]), 0)
        assert [(f.request.url, f.status, hashlib.sha256(unpack(f.body)).hexdigest()) for f in found] == [
            (each["url"], each["status"], each["decoded_body_sha256"]) for each in listed
        ]
