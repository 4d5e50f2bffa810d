"""An editor's round: finding the stories of a file, an angle, and correcting and updating a timeline."""

import csv
import datetime as dt
import json
from dataclasses import replace

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtels.app.api import InputError, Summarizer, list_topics, load_topics, save
from dtels.data_modules.sample import sample_split
from dtels.data_modules.schema import Node
from dtels.data_modules.storage.predictions import read_predictions

from .test_input import FLOOD, RECORDS
from .tiny import write_rows

EARLY = [row for row in RECORDS if row["date"] < "2024-07-20"]


def summarize(records=RECORDS, granularity=None, checkpoint=None, **options):
    return Summarizer(checkpoint).summarize(records, FLOOD.title, granularity, **options)


def lines(timeline):
    return [(node.date, node.summary) for node in timeline.nodes]


@pytest.fixture
def mixed(tmp_path):
    articles = [article for topic in sample_split("train") for article in topic.articles]
    return write_rows(
        tmp_path / "dump.jsonl", [{"date": str(a.date), "title": a.title, "text": a.text} for a in articles]
    )


def test_the_stories_of_a_mixed_file_are_listed_under_titles_that_pick_them(cli, refused, mixed):
    assert "dtels data topics" in refused("summarize", mixed)
    listed, picked = cli("data", "topics", mixed).out, set()
    for title, articles in list_topics(mixed)[:4]:
        assert [title, str(len(articles)), str(articles[0].date)] in [
            [cell.strip() for cell in row.split("|")[1:4]] for row in listed.splitlines()
        ]
        timeline = Summarizer().summarize(mixed, title, 5)
        cited = {timeline.article(node.sources[0]).title for node in timeline.nodes}
        picked |= {topic.id for topic in sample_split("train") if cited <= {a.title for a in topic.articles}}
    assert len(picked) == 4


def test_a_focus_favours_its_events_and_one_that_matches_nothing_says_so():
    plain, focused, idle = (summarize(granularity=3, focus=focus) for focus in ("", "恢复供电供水", "股价"))
    assert not any("恢复" in line for _, line in lines(plain))
    assert any("恢复" in line for _, line in lines(focused))
    assert (idle.nodes, idle.notes[0]) == (plain.nodes, "no event has a word of the focus '股价'")


@pytest.mark.parametrize("name", ["a.xlsx", "a.csv", "a.jsonl", "a.json"])
def test_without_new_articles_or_edits_nothing_changes(cli, tmp_path, name):
    command = ("summarize", write_rows(tmp_path / "in.jsonl", RECORDS), "--topic", FLOOD.title, "--format=jsonl")
    levels = ("--granularity=coarse", "--granularity=8")
    assert cli(*command[:-1], *levels, "--output", tmp_path / name).code == 0
    first = cli(*command, *levels).out
    assert (
        cli(*command, "--keep", tmp_path / name).out == cli(*command, *levels, "--keep", tmp_path / name).out == first
    )


def test_a_checkpoint_keeps_and_focuses_too(run_folder):
    first = summarize(EARLY, 4, run_folder / "last", focus="调查")
    assert summarize(EARLY, None, run_folder / "last", focus="调查", keep=first).nodes == first.nodes
    later = summarize(RECORDS, 6, run_folder / "last", keep=first)
    assert [(node.date, node.summary) for node in later.nodes if not node.new] == lines(first)
    assert len(later.nodes) == 6


def test_edits_in_a_workbook_stay_and_a_drop_survives_later_rounds(tmp_path):
    save([first := summarize(EARLY, 5)], tmp_path / "1.xlsx")
    sheet = (book := openpyxl.load_workbook(tmp_path / "1.xlsx")).active
    sheet["C2"], sheet["D2"], sheet["F4"] = dt.datetime(2024, 7, 1), "气象台 <b>拉响</b> 警报", "x"
    sheet.append([None, None, "2024年7月30日", "县长辞职"])
    book.save(tmp_path / "1.xlsx")
    dropped = first.nodes[2]
    kept = {(dt.date(2024, 7, 1), "气象台 <b>拉响</b> 警报"), (dt.date(2024, 7, 30), "县长辞职")}
    kept |= {lines(first)[number] for number in (1, 3, 4)}

    second = summarize(RECORDS, 7, keep=tmp_path / "1.xlsx")
    assert ({(n.date, n.summary) for n in second.nodes if not n.new}, len(second.nodes)) == (kept, 7)
    save([second], tmp_path / "2.csv")
    save([summarize(RECORDS, 99, keep=tmp_path / "2.csv")], tmp_path / "3.jsonl")
    [third] = read_predictions(tmp_path / "3.jsonl", ["the articles"])
    assert [node.summary for node in third.dropped] == [dropped.summary]
    told = {event.summary for node in third.nodes for event in (node, *node.covers)}
    assert not told & {dropped.summary, first.nodes[0].summary}
    assert dropped.summary not in str(second)
    assert str(second).count("[新增]") == 2


@pytest.mark.parametrize("wording", ["澜溪河堤防发生决口，洪水涌入县城", "澜溪河决口致县城大面积进水"])
def test_a_dropped_event_stays_out_in_any_wording_even_without_its_sources(wording):
    first = summarize(granularity=5)
    [breach] = [node for node in first.nodes if "进水" in node.summary]
    edited = replace(first, nodes=(), dropped=(Node(breach.date, wording, drop=True),))
    assert set(lines(summarize(granularity=99))) - set(lines(summarize(granularity=99, keep=edited))) == {
        (breach.date, breach.summary)
    }


def test_without_a_count_only_weighty_events_join():
    first = summarize(EARLY, 5)
    later = summarize(keep=first)
    assert set(lines(first)) < set(lines(later))
    assert all(node.date > first.nodes[-1].date for node in later.nodes if node.new)
    assert len(later.nodes) < len(summarize(granularity=99).nodes) - 2


@given(st.integers(1, 12), st.integers(1, 12))
def test_kept_rows_are_never_dropped_to_meet_a_count(before, after):
    later = summarize(granularity=after, keep=(first := summarize(granularity=before)))
    assert set(lines(first)) <= set(lines(later))
    assert len(set(lines(later))) == len(later.nodes) == max(before, after)


def test_a_csv_as_excel_saves_it_is_kept_and_a_row_that_cannot_be_read_is_refused(tmp_path):
    save([first := summarize(granularity=5)], path := tmp_path / "a.csv")
    rows = list(csv.reader(path.read_text("utf-8-sig").splitlines(True)))

    def resave():
        with path.open("w", encoding="gbk", newline="") as file:
            csv.writer(file).writerows(rows)

    for row in rows[1:]:
        row[2] = row[2].replace("-0", "/").replace("-", "/")
    resave()
    assert summarize(keep=path).nodes == first.nodes
    rows[3][2] = "soon"
    resave()
    with pytest.raises(InputError, match="a row needs a whole date"):
        summarize(keep=path)


def test_rows_whose_articles_are_gone_stay_in_every_format_with_a_note(tmp_path):
    later = summarize([row for row in RECORDS if row not in EARLY], keep=(first := summarize(EARLY, 5)))
    assert set(lines(first)) <= set(lines(later))
    assert "give the older articles too" in later.notes[0]
    for name in ("html", "xlsx", "docx", "md", "txt", "json"):
        save([later], tmp_path / f"a.{name}")
    assert json.loads((tmp_path / "a.json").read_text("utf-8"))[0]["timeline"][0]["sources"] == list(
        first.nodes[0].sources
    )


def test_the_earlier_file_is_never_overwritten_and_baselines_say_that_they_cannot_keep(refused, tmp_path):
    save([summarize()], path := tmp_path / "a.xlsx")
    command = ("summarize", write_rows(tmp_path / "in.jsonl", RECORDS), "--keep", path)
    assert "would replace an input" in refused(*command, "--output", path)
    assert "are for the methods" in refused(*command, "--method=datewise")


def test_a_corrected_workbook_is_the_references_of_ones_own_corpus(tmp_path):
    coarse, fine = Summarizer().timelines(load_topics(RECORDS, FLOOD.title)[0], ["coarse", "详细一点"])
    fine = replace(fine, nodes=fine.nodes[1:], dropped=(replace(fine.nodes[0], drop=True),))
    save([coarse, fine], tmp_path / "timelines.xlsx")
    write_rows(tmp_path / "articles.jsonl", RECORDS)
    [topic] = load_topics(tmp_path)
    assert {level: [(n.date, n.summary) for n in nodes] for level, nodes in topic.references.items()} == {
        "5": lines(coarse),
        "N": lines(fine),
    }


def test_row_numbers_that_have_shifted_never_become_citations():
    def numbered(records):
        return [{"序号": n, "date": r["date"], "title": r["title"], "text": r["text"]} for n, r in enumerate(records)]

    def cited(timeline):
        return [{timeline.article(id).title for id in node.sources} for node in timeline.nodes]

    first = summarize(numbered(RECORDS), 5)
    assert cited(summarize(numbered(RECORDS[::-1]), keep=first)) == cited(first)


def test_an_added_row_is_never_lost_to_a_slip_in_its_topic_or_a_deleted_column(tmp_path):
    save([first := summarize(granularity=5)], path := tmp_path / "a.xlsx")
    sheet = (book := openpyxl.load_workbook(path)).active
    sheet.append(["澜溪洪灾", None, "2024-07-30", "县长辞职"])
    book.save(path)
    with pytest.raises(InputError, match="row 7: no timeline has this row's topic"):
        summarize(keep=path)
    sheet["A7"] = None
    sheet.delete_cols(5, 7)
    book.save(path)
    assert set(lines(summarize(keep=path))) >= {*lines(first), (dt.date(2024, 7, 30), "县长辞职")}


def test_a_drop_at_one_granularity_holds_for_the_others(tmp_path):
    coarse, fine = Summarizer().timelines(load_topics(RECORDS, FLOOD.title)[0], [3, 8])
    dropped = replace(coarse.nodes[0], drop=True)
    assert dropped.summary in str(fine)
    save([replace(coarse, nodes=coarse.nodes[1:], dropped=(dropped,)), fine], path := tmp_path / "a.csv")
    later = Summarizer().timelines(load_topics(RECORDS, FLOOD.title, keep=path)[0])
    assert [dropped.summary in str(timeline) for timeline in later] == [False, False]


@pytest.mark.parametrize("name", ["a.xlsx", "a.csv", "a.jsonl"])
def test_a_kept_timeline_keeps_its_focus_and_a_day_that_excel_lacks(tmp_path, name):
    first = summarize(granularity=3, focus="恢复供电供水")
    first = replace(first, nodes=(Node(dt.date(1887, 9, 30), "澜溪河曾经改道"), *first.nodes))
    save([first], tmp_path / name)
    later = summarize(keep=tmp_path / name)
    assert (later.focus, lines(later)) == ("恢复供电供水", lines(first))
