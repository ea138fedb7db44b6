"""Brings a SQLite full-text index up to date with a crawl, and searches it. Run it as often as you like.

    python examples/search_index.py index.db "harbour" --data crawl-data

Options after the query go to `tidecrawl export`.
"""

import json
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

index, query, *options = sys.argv[1:]
database = sqlite3.connect(index)
database.executescript("""
    CREATE TABLE IF NOT EXISTS urls (id INTEGER PRIMARY KEY, url TEXT UNIQUE);
    CREATE VIRTUAL TABLE IF NOT EXISTS pages USING fts5(title, text);
    CREATE TABLE IF NOT EXISTS cursor (id INTEGER PRIMARY KEY, content BLOB);
""")

# The cursor is stored in the transaction that applies the changes, so a crash can lose none of them.
with tempfile.TemporaryDirectory() as folder, database:
    cursor, changes = Path(folder, "cursor"), Path(folder, "changes.jsonl")
    for (content,) in database.execute("SELECT content FROM cursor"):
        cursor.write_bytes(content)
    export = [
        sys.executable,
        "-m",
        "tidecrawl.console",
        "export",
        "pages",
    ]  # the same as `tidecrawl export pages`
    subprocess.run([*export, "--cursor", cursor, "--out", changes, *options], check=True)
    with changes.open("rb") as lines:
        for row in map(json.loads, lines):
            for (id,) in database.execute(
                "DELETE FROM urls WHERE url = ? RETURNING id", [row["url"]]
            ).fetchall():
                database.execute("DELETE FROM pages WHERE rowid = ?", [id])
            if row["change"] == "upsert":
                id = database.execute("INSERT INTO urls (url) VALUES (?)", [row["url"]]).lastrowid
                database.execute(
                    "INSERT INTO pages (rowid, title, text) VALUES (?, ?, ?)", [id, row["title"], row["text"]]
                )
    database.execute("REPLACE INTO cursor VALUES (1, ?)", [cursor.read_bytes()])

hits = "SELECT url, title FROM pages JOIN urls ON id = pages.rowid WHERE pages MATCH ? ORDER BY rank LIMIT 10"
for url, title in database.execute(hits, [query]):
    print(url, title)
database.close()
