"""Files as people really have them give the clean file's timeline, or a message that names the cause."""

import csv
import datetime as dt
import io
import json
import subprocess
import sys
import time
import zipfile
from zoneinfo import ZoneInfo

import datasets
import openpyxl
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.worksheet.hyperlink import Hyperlink

from dtels.app.api import InputError, Summarizer, load_topics
from dtels.data_modules.sample import sample_split
from dtels.data_modules.storage import files
from dtels.data_modules.tables import sheets
from dtels.data_modules.tables.date_columns import parse_column

from .tiny import day

FLOOD = sample_split("test")[0]
HEADER = ["date", "title", "text", "url"]
ROWS = [[str(a.date), a.title, a.text, f"https://news.example/{a.id}"] for a in FLOOD.articles]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def delimited(rows, encoding="utf-8", **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def dated(write):
    return [HEADER, *([write(dt.datetime.fromisoformat(row[0] + "T23:30Z")), *row[1:]] for row in ROWS)]


FORMS = {
    "lines.jsonl": lines(RECORDS),
    "bom and blank lines.jsonl": b"\xef\xbb\xbf\r\n" + lines(RECORDS).replace(b"\n", b"\r\n\r\n"),
    "reversed.jsonl": lines(RECORDS[::-1]),
    "mixed names.jsonl": lines(
        {"published_at" if i % 2 and k == "date" else k: v for k, v in r.items()} for i, r in enumerate(RECORDS)
    ),
    "list.json": json.dumps(RECORDS, indent=1).encode(),
    "wrapped.json": json.dumps({"total": 40, "results": RECORDS}).encode(),
    "bom.csv": delimited([HEADER, *ROWS], "utf-8-sig"),
    "gbk.csv": delimited([["发布时间", "标题", "正文", "链接"], *ROWS], "gbk"),
    "unicode text.txt": delimited([HEADER, *ROWS], "utf-16", delimiter="\t"),
    "tabs.tsv": delimited([["Published At", " TITLE ", "Content", "URL"], *ROWS], delimiter="\t"),
    "semicolons.csv": delimited([["sep=;"], HEADER, *ROWS], delimiter=";"),
    "titled.csv": delimited([["导出结果, 共40条"], [], HEADER, *ROWS[:9], [], ["", "", "", ""], HEADER, *ROWS[9:]]),
    "really csv.xls": delimited([HEADER, *ROWS]),
    "html.csv": delimited(
        [HEADER, *([d, t, f"<style>p{{}}</style><p class='a'>{b}</p>&nbsp;", u] for d, t, b, u in ROWS)]
    ),
    "cells.xlsx": workbook([["说明"]], [["新闻导出"], [], *dated(lambda time: time.replace(tzinfo=None))]),
    "two sheets.xlsx": workbook([HEADER, *ROWS[:9]], [["日期", "标题", "正文", "链接"], *ROWS[9:]]),
    "serial days.xlsx": workbook(dated(lambda time: (time.date() - dt.date(1899, 12, 30)).days + 0.9)),
    "numbers.xlsx": workbook(dated(lambda time: int(f"{time:%Y%m%d}"))),
    "table.parquet": pandas.DataFrame(RECORDS).astype({"date": "datetime64[ns]"}).to_parquet(),
    "seconds.csv": delimited(dated(lambda time: int(time.timestamp()) - 23 * 3600 - 6 * 3600)),
    "traditional headers.csv": delimited([["發佈日期", "標題", "內文", "網址"], *ROWS]),
    "news-please.jsonl": lines(
        {"date_download": "2025-09-01", "date_publish": d, "title": t, "description": "", "maintext": b, "url": u}
        for d, t, b, u in ROWS
    ),
    "minguo.csv": delimited(dated(lambda time: f"{time.year - 1911}.{time:%m.%d}")),
    "minguo in words.csv": delimited(dated(lambda time: f"中華民國{time.year - 1911}年{time.month}月{time.day}日")),
    "milliseconds.jsonl": lines(
        dict(zip(HEADER, row, strict=True)) for row in dated(lambda time: (int(time.timestamp()) - 8 * 3600) * 1000)[1:]
    ),
} | {
    f"{name}.csv": delimited(dated(lambda time, form=form: form.format(time)))
    for name, form in {
        "iso with a zone": "{0:%Y-%m-%dT%H:%M:%S}-08:00",
        "slashes": "{0.year}/{0.month}/{0.day}",
        "chinese": "{0.year}年{0.month}月{0.day}日 14:30",
        "compact": "{0:%Y%m%d}",
        "gdelt": "{0:%Y%m%dT%H%M%SZ}",
        "day and month name": "{0.day} {0:%B %Y}",
        "month name and day": "{0:%b}. {0.day}, {0.year}",
        "rfc 2822": "{0:%a, %d %b %Y %H:%M:%S} -0800",
        "ctime": "{0:%a %b %d %H:%M:%S %Y}",
        "day first": "{0:%d/%m/%Y}",
        "month first": "{0.month}/{0.day}/{0.year} 2:30 PM",
    }.items()
}


@pytest.fixture
def summarize(cli, tmp_path):
    def run(name, data, *options):
        (tmp_path / name).write_bytes(data)
        result = cli("summarize", tmp_path / name, "--topic", FLOOD.title, *options)
        assert result.code == 0, result.err
        return result

    return run


@pytest.fixture(scope="module")
def clean():
    timeline = Summarizer().summarize(RECORDS, FLOOD.title)
    assert len(timeline.nodes) == 10
    return timeline


@pytest.fixture
def far_east(monkeypatch):
    monkeypatch.setenv("TZ", "Pacific/Kiritimati")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_clean_timeline(summarize, clean, far_east, name):
    result = summarize(name, FORMS[name])
    assert result.out == str(clean)
    assert "skipped" not in result.err


def test_standard_input_works_and_evidence_does_not_import_torch(clean):
    program = "import sys; from dtels.app.cli import main; main(sys.argv[1:]); assert 'torch' not in sys.modules"
    command = [sys.executable, "-c", program, "summarize", "-", "--topic", FLOOD.title]
    assert subprocess.run(command, input=FORMS["gbk.csv"], capture_output=True, check=True).stdout.decode() == str(
        clean
    )


@pytest.mark.parametrize(
    "make",
    [
        iter,
        pandas.DataFrame,
        datasets.Dataset.from_list,
        lambda r: pandas.DataFrame(r).astype({"date": "datetime64[ns]"}).set_index("date"),
    ],
)
def test_python_objects(clean, make):
    assert Summarizer().summarize(make(RECORDS), FLOOD.title).nodes == clean.nodes


def test_other_column_names_can_be_mapped(summarize, refused, clean, tmp_path):
    data = delimited([["When", "Hed", "Copy", "url"], *ROWS])
    assert summarize("a.csv", data, "--column=date=When", "--column=title=hed", "--column=text=Copy").out == str(clean)
    assert (
        "the date or for the title or text among 'When', 'Hed', 'Copy', 'url'; name it with --column date="
        in refused("summarize", tmp_path / "a.csv")
    )


def test_several_topics_in_one_file(cli, refused, clean, tmp_path):
    bridge = sample_split("train")[0]
    rows = [[bridge.title, a.date, a.title, a.text, ""] for a in bridge.articles] + [
        [FLOOD.title, *row] for row in ROWS
    ]
    (path := tmp_path / "a.csv").write_bytes(delimited([["主题", *HEADER], *rows]))
    assert cli("summarize", path).out.startswith(f"{clean}\n{bridge.title} (10)\n2019-03-12")
    assert cli("summarize", path, "--topic", FLOOD.title).out == str(clean)
    assert "none of the 2 topics is called '别的'" in refused("summarize", path, "--topic=别的")
    assert len(cli("summarize", path, "--column=topic=", "--topic", FLOOD.title).out.splitlines()) == 11
    assert "several stories" in refused("summarize", path, "--column=topic=")


def test_a_body_over_128_kb_is_read_whole(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(delimited([HEADER, [*ROWS[0][:2], "水" * 200_000, ""]]))
    assert len(load_topics(path)[0].articles[0].text) == 200_000


def test_no_row_is_dropped_in_silence(summarize, clean):
    bad = [
        ["", "无日期", "", ""],
        ["昨天", "相对日期", "", ""],
        ["1970-01-01", "空值", "", ""],
        ["2024-07-09", "", "", "x"],
        [*ROWS[0], "多"],
    ]
    result = summarize("a.csv", delimited([HEADER, *ROWS, *bad]))
    assert result.out == str(clean)
    last = len(ROWS) + 1
    assert [line.split(f" of {len(ROWS) + 5} rows: ")[1] for line in result.err.splitlines() if "skipped" in line] == [
        f"more cells than the header has, as when a comma is not quoted (line {last + 5})",
        f"no date (line {last + 1})",
        f"the date is unreadable (line {last + 2}, '昨天'; line {last + 3}, '1970-01-01')",
        f"no title and no text (line {last + 4})",
    ]


def test_missing_and_repeated_ids_lose_nothing(clean):
    timeline = Summarizer().summarize([r | {"id": [7, None][i % 2]} for i, r in enumerate(RECORDS)], FLOOD.title)
    assert len({article.id for article in timeline.topic.articles}) == len(RECORDS)
    assert [[c.article.url for c in timeline.citations(n)] for n in timeline.nodes] == [
        [c.article.url for c in clean.citations(n)] for n in clean.nodes
    ]


def test_an_ambiguous_date_is_refused_until_it_is_settled(summarize, refused, tmp_path):
    data = delimited([HEADER, ["03/04/2024", *ROWS[0][1:2], "", ""]])
    assert "2024-04-03" in summarize("a.csv", data, "--date-order=dmy").out
    assert "'03/04/2024' can be 2024-03-04 or 2024-04-03; give --date-order" in refused("summarize", tmp_path / "a.csv")
    with pytest.raises(ValueError, match="another order"):
        parse_column(["13/04/2024", "04/13/2024"])


def test_epoch_times_take_a_zone(summarize):
    assert (
        "2024-07-09"
        in summarize("a.csv", delimited([HEADER, ["1720470600", ROWS[0][1], "", ""]]), "--timezone=Asia/Shanghai").out
    )


def test_since_and_until(summarize, refused, tmp_path):
    result = summarize("a.csv", FORMS["bom.csv"], "--since=2024/7/10", "--until=2024年7月17日")
    assert {line[:10] for line in result.out.splitlines()[1:]} == {"2024-07-10", "2024-07-13", "2024-07-17"}
    assert "is after --until" in refused("summarize", tmp_path / "a.csv", "--since=2025-01-01", "--until=2024-01-01")
    assert "--since soon" in refused("summarize", tmp_path / "a.csv", "--since=soon")


def test_english_articles():
    events = {
        "2024-03-01": [
            "Orwen ferry runs aground off Cape Tull, 212 rescued",
            "212 rescued after Orwen ferry runs aground - Tull Herald",
        ],
        "2024-03-02": ["Why do ferries keep running aground?", "Bakery wins regional prize"],
        "2024-03-05": ["Captain of Orwen ferry, 54, arrested for negligence", "BREAKING: Orwen ferry captain arrested"],
        "2024-06-11": ["Inquiry blames outdated charts for Orwen ferry grounding"],
    }
    rows = [{"date": date, "title": title} for date, titles in events.items() for title in titles]
    timeline = Summarizer().summarize(rows, "Orwen ferry grounding", 10)
    assert [str(node.date) for node in timeline.nodes] == ["2024-03-01", "2024-03-05", "2024-06-11"]
    assert {node.summary for node in timeline.nodes} <= {
        row["title"].removeprefix("BREAKING: ").removesuffix(" - Tull Herald") for row in rows
    }


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("empty.csv", b"", "no rows"),
        ("header.csv", delimited([HEADER]), "no rows"),
        (
            "undated.csv",
            delimited([HEADER, ["soon", "标题", "", ""]]),
            "the date is unreadable (line 2, 'soon')",
        ),
        ("quote.csv", b'date,title\n2024-03-01,"a\n2024-03-02,b\n', "line 2: a quotation mark"),
        ("cut.jsonl", lines(RECORDS[:2]) + b'{"date": "2', "line 3: not valid JSON"),
        ("scalars.json", b"[1, 2]", "item 1: expected named fields"),
        ("cut.xlsx", FORMS["cells.xlsx"][:900], "not a readable Excel workbook"),
        ("cut.parquet", FORMS["table.parquet"][:900], "not a readable Parquet file"),
        ("damaged.jsonl", lines(RECORDS)[:-400] + b"\xff\xff", "not text in UTF-8, GBK, Big5 or UTF-16"),
        ("picture.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_named_with_its_cause(refused, tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    message = refused("summarize", tmp_path / name)
    assert str(tmp_path / name) in message
    assert cause in message


def test_limits(refused, tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2 << 30)
    assert "limit of 1 GB" in refused("summarize", tmp_path / "huge.csv")
    with pytest.raises(InputError, match="the limit for a topic is 50,000"):
        load_topics([RECORDS[0]] * 50_001)
    monkeypatch.setattr(sheets, "MAX_ROWS", 10)
    with pytest.raises(InputError, match="more rows than the limit"):
        load_topics(iter(lambda: RECORDS[0], None))
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 100_000)
    assert "larger than the limit" in refused("summarize", tmp_path / "bomb.xlsx")


@given(
    st.lists(
        st.one_of(st.text("0123456789/-.:年月日 Mar", max_size=22), st.floats(), st.integers(), st.none()), max_size=4
    )
)
def test_no_cell_breaks_the_date_parser(values):
    assert all(date is None or isinstance(date, dt.date) for date in parse_column(values, "dmy"))


@given(
    st.dates(dt.date(1975, 1, 1), dt.date(2060, 1, 1)),
    st.sampled_from(["%Y/%m/%d %H:%M", "%d %b %Y", "%d-%b-%y", "%Y%m%d%H%M", "%B %d, %Y"]),
)
def test_any_day_survives_being_written(date, form):
    assert parse_column([date.strftime(form)]) == [date]


def test_a_workbook_with_merged_dates_links_and_local_headers(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["采集日期", "PubTime-发表时间", "信息标题", "链接"])
    for date, link in (
        ("2024-07-09", "查看原文"),
        (None, '=HYPERLINK("https://news.example/2", "原文")'),
        ("2024-07-10", None),
    ):
        book.active.append(["2025-01-01", date, f"标题{book.active.max_row}", link])
    book.active.merge_cells("B2:B3")
    book.active["D2"].hyperlink, book.active["C4"].hyperlink = "https://news.example/1", "https://news.example/3"
    book.save(tmp_path / "a.xlsx")
    assert [(a.date.day, a.title, a.url) for a in load_topics(tmp_path / "a.xlsx")[0].articles] == [
        (day, f"标题{n}", f"https://news.example/{n}") for n, day in enumerate((9, 9, 10), 1)
    ]


def test_a_column_that_may_be_the_title_is_not_ignored_in_silence(summarize):
    result = summarize("a.csv", delimited([["date", "Hed", "text", "url"], *ROWS]))
    assert "no column for the title; if it is one of 'Hed', give --column title=NAME" in result.err
    assert "2024-07-13  澜溪河决口成功封堵" in result.out


def test_a_range_does_not_pull_an_event_to_a_date_that_its_article_only_mentions():
    later = {
        "date": "2024-11-12",
        "title": "澜溪县洪灾问责名单公布",
        "text": "11月12日，问责名单公布。今年7月9日，该县堤防决口。",
    }
    timeline = Summarizer().summarize([*RECORDS, later], FLOOD.title, 30, since="2024-07-09", until="2024-07-12")
    assert timeline.nodes
    assert not any("问责" in node.summary for node in timeline.nodes)


def test_one_article_does_not_give_two_nodes_on_one_day():
    timeline = Summarizer().summarize(RECORDS, FLOOD.title, 40)
    cited = [(node.date, source) for node in timeline.nodes for source in node.sources]
    assert len(cited) == len(set(cited))


def test_other_news_of_the_same_place_stays_out():
    local = ["岚江市中考成绩7月2日公布", "岚江市地铁2号线通车"]
    rows = [record | {"text": f"岚江市消息，{record['text']}"} for record in RECORDS]
    timeline = Summarizer().summarize([*rows, *({"date": "2024-08-15", "title": t} for t in local)], FLOOD.title, 40)
    assert len(timeline.nodes) >= 12
    assert not {node.summary for node in timeline.nodes} & set(local)


def test_big5_gives_its_own_text(tmp_path):
    rows = [["2024-03-05", "鶴鳴水庫開閘洩洪", "水位超過警戒線，下游三個村莊撤離。", ""]]
    (tmp_path / "a.csv").write_bytes(delimited([HEADER, *rows], "big5"))
    assert [(a.title, a.text) for a in load_topics(tmp_path / "a.csv")[0].articles] == [tuple(rows[0][1:3])]


@pytest.mark.parametrize(
    "written",
    [
        "2024-07-08T17:00:00Z",
        "20240708T170000Z",
        "Mon, 08 Jul 2024 10:00:00 -0700",
        "2024-07-09 23:00 GMT+8",
        "2024-07-08 8:00 PM PDT",
    ],
)
def test_a_timezone_applies_to_every_time_that_has_a_zone(written):
    assert parse_column([written, "2024-07-08 23:00"], zone=ZoneInfo("Asia/Shanghai")) == [day(131), day(130)]


def test_epoch_times_of_other_news_than_chinese_need_a_zone(refused, tmp_path):
    (tmp_path / "a.csv").write_bytes(delimited([HEADER, ["1720470600", "Ferry runs aground", "", ""]]))
    assert "give --timezone" in refused("summarize", tmp_path / "a.csv")


@pytest.mark.parametrize("written", ["07月09日 10:15", "07-09 10:15", "Jul 9"])
def test_dates_without_years_take_one_from_an_option_that_the_message_names(summarize, refused, tmp_path, written):
    assert "2024-07-09" in summarize("a.csv", delimited([HEADER, [written, ROWS[0][1], "", ""]]), "--year=2024").out
    assert "--year" in refused("summarize", tmp_path / "a.csv")


def test_hashtags_are_not_topics(tmp_path):
    rows = [
        [date, f"{title}。{text}", ["暴雨,救援", "", "澜溪"][n % 3]] for n, (date, title, text, _) in enumerate(ROWS)
    ]
    (tmp_path / "a.csv").write_bytes(delimited([["发布时间", "微博正文", "话题"], *rows]))
    assert [len(topic.articles) for topic in load_topics(tmp_path / "a.csv")] == [len(ROWS)]


def test_a_folder_of_text_files(cli, clean, tmp_path):
    for number, (date, title, text, url) in enumerate(ROWS):
        name = f"{date}＠{number} - example.COM" if number % 2 else f"{number}.txt"
        (tmp_path / name).write_bytes(
            f"标题:{title}\r\n发布时间：{date} 10:15\r\n链接: {url}\r\n正文:{text}".encode("gbk")
        )
    assert cli("summarize", tmp_path, "--topic", FLOOD.title).out == str(clean)


def test_hidden_sheets_link_fragments_and_odd_styles(cli, tmp_path):
    book = openpyxl.Workbook()
    for sheet, links in (
        (book.active, ["原文", '=HYPERLINK("https://news.example/#b")']),
        (book.create_sheet("草稿"), [""]),
    ):
        sheet.append(HEADER)
        for link in links:
            sheet.append([*ROWS[0][:3], link])
    book.active["D2"].hyperlink = Hyperlink("D2", target="https://news.example/", location="a")
    book["草稿"].sheet_state = "hidden"
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(b"</fills>", b"<fill/></fills>"))
    assert {a.url for a in load_topics(tmp_path / "a.xlsx")[0].articles} == {f"https://news.example/#{x}" for x in "ab"}
    assert "'草稿' was not read: it is hidden" in cli("summarize", tmp_path / "a.xlsx").err


def test_a_value_that_is_nested_too_deeply(refused, tmp_path):
    (tmp_path / "a.json").write_text('[{"date": "2024-03-05", "text": ' + "[" * 3000 + '"x"' + "]" * 3000 + "}]")
    assert "nested too deeply" in refused("summarize", tmp_path / "a.json")


def test_words_that_the_locale_could_not_read_are_refused(refused, sample):
    assert "LC_ALL" in refused(
        "summarize", sample / "test", "--topic", "澜溪".encode().decode("ascii", "surrogateescape")
    )
