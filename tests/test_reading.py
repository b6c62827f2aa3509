"""A file as people really save it gives the same items as a clean one, or a message that names the cause."""

import csv
import datetime
import decimal
import gzip
import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import frame, make_project, write_csv, write_jsonl

import affectory
from affectory.storage.files import table as limits
from affectory.storage.files.reading import open_table
from affectory.values import AffectoryError

ROWS = [
    ["id", "text", "mood"],
    ["007", 'She said "no", twice; then left.', "NA"],
    ["NA", "Paid £5 at the café – never again…", "2"],
    ["3.50", "First line\nsecond line", "None"],
    ["x", "None", "low"],
]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def delimited(rows=ROWS, encoding="utf-8", **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue().encode(encoding)


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def imported(name, data, **options):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    summary = affectory.open_project("study").add(Path(name), prelabel=False, **options)
    return frame(), summary.notes


QUALTRICS = [["ID", "How do you feel?", "Mood"], [f'{{"ImportId":"{name}"}}' for name in ROWS[0]]]
SAVED = {
    "clean.csv": delimited(),
    "semicolons.csv": delimited(delimiter=";"),
    "tabs.csv": delimited(delimiter="\t"),
    "tabs.tsv": delimited(delimiter="\t"),
    "all-quoted.csv": delimited(quoting=csv.QUOTE_ALL),
    "mark.csv": delimited(encoding="utf-8-sig"),
    "unicode.txt": delimited(encoding="utf-16", delimiter="\t"),
    "windows.CSV": delimited(encoding="cp1252", delimiter=";"),
    "unix.csv": delimited(lineterminator="\n"),
    "mac.csv": delimited().replace(b"\r\n", b"\r"),
    "hint.csv": b"sep=;\r\n" + delimited(delimiter=";"),
    "title.csv": b"Mood study, wave 2\r\n\r\n" + delimited(),
    "padded-title.csv": delimited([["Mood study", "", ""], ["", "", ""], *ROWS]),
    "qualtrics.csv": delimited([ROWS[0], *QUALTRICS, *ROWS[1:]]),
    "gaps.csv": delimited([["", *row[:1], "", *row[1:], ""] for row in [*ROWS[:2], [""] * 3, *ROWS[2:], [""] * 3]]),
    "names.csv": delimited([[" ID ", "Text ", "mood"], *ROWS[1:]]),
    "packed.csv.gz": gzip.compress(delimited()),
    "plain.xlsx": workbook(data=ROWS),
    "sheets.xlsx": workbook(about=[["Collected in May."]], data=[["Mood study"], [], *([None, *row] for row in ROWS)]),
    "list.json": json.dumps(RECORDS, indent=2),
    "nested.json": json.dumps({"meta": {"n": 4}, "result": {"posts": RECORDS}}),
    "pandas.json": pd.DataFrame(RECORDS).to_json(),
    "split.json": pd.DataFrame(RECORDS).to_json(orient="split"),
    "columns.json": json.dumps(pd.DataFrame(RECORDS).to_dict("list")),
    "by-id.json": json.dumps({row[0]: {"text": row[1], "mood": row[2]} for row in ROWS[1:]}),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "lines.jsonl": "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "plain.parquet": pd.DataFrame(RECORDS).to_parquet(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_it_is_really_saved_gives_the_same_items(name):
    items, _ = imported(name, SAVED[name])
    assert list(items.columns[:4]) == ["id", "text", "mood", "valence"]
    assert items[ROWS[0]].to_numpy().tolist() == ROWS[1:]


@pytest.mark.parametrize(
    ("name", "told"), [("title.csv", "above it"), ("qualtrics.csv", "Qualtrics"), ("sheets.xlsx", "'data'")]
)
def test_what_is_left_out_is_told(name, told):
    assert told in " ".join(imported(name, SAVED[name])[1])


@pytest.mark.parametrize(
    ("data", "texts"),
    [
        ("1,I had a lovely day.\n2,It was awful.\n", ["I had a lovely day.", "It was awful."]),
        (
            "I had a lovely day.\nWell, it was awful.\nNo, no, no.\n",
            ["I had a lovely day.", "Well, it was awful.", "No, no, no."],
        ),
        ("text\nWell, fine\nOh, no\n", ["Well, fine", "Oh, no"]),
        ("text\n1\n007\n3.50\n", ["1", "007", "3.50"]),
        ('"","Q1"\n"1","I had a lovely day."\n"2","It was awful."\n', ["I had a lovely day.", "It was awful."]),
        ('"text"\t"n"\n"1"\t"Good one"\t4\n"2"\t"Bad one"\t5\n', ["Good one", "Bad one"]),
        ('text\tn\n"Hi" he said\t1\nfine\t2\n', ['"Hi" he said', "fine"]),
        ('text\tn\n"Open\t1\nand shut"\t2\n', ['"Open', 'and shut"']),
        ('id, text\n1, so good\n2, "oh, so bad"\n', ["so good", "oh, so bad"]),
        ("age,How was your day?\n31,Long and dull\n45,Rather good\n", ["Long and dull", "Rather good"]),
    ],
)
def test_the_header_the_delimiter_and_the_text_column_are_worked_out(data, texts):
    assert imported("in.csv", data)[0]["text"].tolist() == texts


@pytest.mark.parametrize(
    ("name", "data", "option", "value"),
    [
        ("in.csv", "happy\nsad\n", "header", "none"),
        ("in.csv", "morning,evening\nI felt fine,I was so tired\nIt was dull,We had fun\n", "text_column", "evening"),
        ("in.xlsx", workbook(may=ROWS, june=ROWS), "sheet", "june"),
        ("in.json", json.dumps({"train": RECORDS, "test": RECORDS}), "sheet", "test"),
        ("in.csv", "text\n오늘은 정말 행복한 하루였어요\n너무 슬퍼요\n".encode("cp949"), "encoding", "cp949"),
        ("in.csv", "text\nso good\n".encode("utf-16-le"), "encoding", "utf-16-le"),
        ("in.csv", 'id,text\n1,"Hi" he said\n2,ok\n', "quotes", "none"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_an_ambiguous_file_names_the_option_that_settles_it(name, data, option, value):
    with pytest.raises(AffectoryError, match="--" + option.replace("_", "-")):
        imported(name, data)
    assert len(imported(name, data, **{option: value})[0]) >= 1


def test_korean_arrives_intact_under_a_locale_that_is_not_utf_8():
    import os
    import subprocess
    import sys

    Path("in.csv").write_bytes("text\n오늘은 행복해요\n".encode())
    environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "affectory", "label", "in.csv", "--any-language"]
    assert (
        "오늘은 행복해요," in subprocess.run(command, env=environment, capture_output=True, check=True).stdout.decode()
    )


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_the_encoding_is_found_far_into_a_large_file(encoding):
    rows = [["text"], *([f"plain text number {n}"] for n in range(30_000)), ["It cost £5 at the café"]]
    assert imported("in.csv", delimited(rows, encoding))[0]["text"].iloc[-1] == "It cost £5 at the café"


def test_a_column_that_starts_late_is_kept():
    records = [{"text": f"text {n}", "user": {"name": "ann"}} for n in range(1500)] + [{"text": "last", "late": 2**70}]
    items = imported("in.jsonl", "\n".join(map(json.dumps, records)))[0]
    assert items[["user.name", "late"]].iloc[[0, -1]].to_numpy().tolist() == [["ann", None], [None, 2**70]]
    rows = [["text", ""], *([f"text {n}", ""] for n in range(1500)), ["very last", "remark"]]
    assert imported("in.csv", delimited(rows))[0]["column_2"].iloc[-1] == "remark"


def test_a_folder_and_its_zip_give_an_item_a_file():
    Path("essays/more").mkdir(parents=True)
    Path("essays/a.txt").write_bytes("Line one.\r\nCafé two.\r\n".encode("cp1252"))
    Path("essays/more/b.txt").write_bytes("Third.".encode("utf-16"))
    Path("essays/photo.jpg").write_bytes(b"\xff\xd8")
    with zipfile.ZipFile("essays.zip", "w") as archive:
        for path in Path("essays").rglob("*"):
            archive.write(path)
        archive.writestr("__MACOSX/essays/._a.txt", b"\0\5")
    project = affectory.open_project("study")
    assert "1 file without the ending .txt" in project.add(Path("essays"), prelabel=False).notes[0]
    assert project.add(Path("essays.zip"), prelabel=False).already_there == 2
    assert frame()[["id", "text"]].to_numpy().tolist() == [["a.txt", "Line one.\nCafé two."], ["more/b.txt", "Third."]]


def test_parquet_columns_keep_their_types_through_a_project():
    columns = {
        "when": pa.array([datetime.datetime(2026, 3, 1, 12, 0, 0, 5), None], pa.timestamp("us", "Europe/Oslo")),
        "day": pa.array([datetime.date(2026, 3, 1), None]),
        "hour": pa.array([datetime.time(9, 30), None]),
        "took": pa.array([datetime.timedelta(seconds=3), None]),
        "price": pa.array([decimal.Decimal("1.10"), None]),
        "big": pa.array([2**63 + 1, None], pa.uint64()),
        "tags": pa.array([[1, 2], []]),
    }
    pq.write_table(pa.table({"text": ["a good day", "a bad day"], **columns}), "in.parquet")
    make_project(Path("in.parquet"), prelabel=False)
    affectory.open_project("study").export("out.parquet")
    assert pq.read_table("out.parquet", columns=list(columns)).equals(pa.table(columns))


def test_a_malformed_line_is_named_and_nothing_is_stored(cli, database):
    lines = [json.dumps({"text": f"text {n}"}) for n in range(5000)]
    lines[3216] = '{"text": "no end'
    Path("in.jsonl").write_text("\n".join(lines))
    assert "line 3217 is not valid JSON: Unterminated string" in cli.refusal("import", "in.jsonl", "--project", "study")
    assert "line 3217" in cli.refusal("label", "in.jsonl")
    assert cli("projects").stdout == ""


def test_half_an_emoji_is_flagged_and_every_export_works(cli):
    write_jsonl("in.jsonl", [{"text": "whole 😊"}, {"text": "half \ud83d"}])
    assert "line 2 has half of an emoji" in cli("import", "in.jsonl", "--project", "study").stderr
    for ending in ("csv", "tsv", "xlsx", "jsonl", "json", "parquet"):
        cli("export", "--project", "study", "-o", f"out.{ending}")
        assert [row["text"] for row in cli.rows("label", f"out.{ending}")] == ["whole 😊", "half \ufffd"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("in.csv", b"", "no rows"),
        ("in.csv", b"id,text\n", "no rows"),
        ("in.csv", b"id,text\n1,\n2, \n", "has no texts"),
        ("in.csv", b"id,text\n1,fine\n2,too,many\n3,ok\n", "line 3 has 3 cells"),
        ("in.csv", b'id,text\n1,fine\n2,"open\n3,ok\n', "line 3 has a quotation mark"),
        ("in.csv", b"text\n" + b"x" * 100_001, "limit is 100,000"),
        ("in.csv", bytes(range(256)) * 9, "--encoding"),
        ("in.txt", b"x" * 2**25, "has a line of over"),
        ("in.json", b"[" * 100_000, "nested too deeply"),
        ("in.json", b"[]", "no rows"),
        ("in.xlsx", b"not a workbook", "not a workbook"),
        ("in.parquet", b"PAR1", "not a whole Parquet"),
        ("in.zip", b"PK", "not a whole zip"),
        ("in.csv.gz", gzip.compress(b"text\nhello\n")[:-6], "not a whole gzip"),
        ("in.docx", b"PK", "Cannot tell the format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_a_clear_error_and_stores_nothing(cli, name, data, message):
    Path(name).write_bytes(data)
    assert message in cli.refusal("import", name, "--project", "study")
    assert cli("projects").stdout == ""


def test_the_limits_are_refused_before_anything_is_read_in(cli, monkeypatch):
    Path("rows.txt").write_bytes(b"a\n" * 5_000_001)
    pq.write_table(pa.table({"text": pa.repeat("a", 5_000_001)}), "rows.parquet")
    with Path("big.csv").open("wb") as sparse:
        sparse.truncate(2_000_000_001)
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "text", "far"
    book.save("wide.xlsx")
    for name, limit in [
        ("rows.txt", "5,000,000"),
        ("rows.parquet", "5,000,000"),
        ("big.csv", "2 GB"),
        ("wide.xlsx", "2 GB"),
    ]:
        assert limit in cli.refusal("import", name, "--project", "study")

    monkeypatch.setattr(limits, "MAX_BYTES", 10**6)
    Path("packed.csv.gz").write_bytes(gzip.compress(b"a" * 10**7))
    with zipfile.ZipFile("packed.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", b"a" * 10**7)
    for name in ("packed.csv.gz", "packed.zip"):
        assert "which is the limit" in cli.refusal("import", name, "--project", "study")


def test_a_text_at_the_limit_is_taken(cli):
    write_csv("in.csv", [["text"], ["good day. " * 10_000]])
    assert len(cli.rows("label", "in.csv")[0]["text"]) == 100_000


def test_a_large_json_file_on_one_line_is_read():
    Path("big.json").write_text(json.dumps([{"text": "x" * 90_000}] * 200))
    with open_table(Path("big.json")) as table:
        assert sum(len(batch.places) for batch in table.batches()) == 200
