"""What a reader of a timeline may expect, with the shipped prior, on small invented stories."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtels.app.api import InputError, Summarizer
from dtels.data_modules.sample import sample_split
from dtels.data_modules.schema import Article, Event, Topic
from dtels.model.events import grouping
from dtels.model.events.pool import Pool

from .test_input import FLOOD, RECORDS
from .tiny import day, write_rows

TOPIC = "苍榆隧道塌方"
STORY = [
    ("2024-04-02", "苍榆隧道施工现场发生塌方", "在建的苍榆隧道出口段拱顶坍塌，多名工人被困。"),
    ("2024-04-06", "苍榆隧道救援通道打通", "救援队从侧面掘进，抵达苍榆隧道塌方段。"),
    ("2024-04-19", "省安委会挂牌督办苍榆隧道塌方", "督办通知要求两个月内查清苍榆隧道塌方原因。"),
    ("2024-05-14", "苍榆隧道项目经理被批准逮捕", "检方认为，其对苍榆隧道塌方负有直接责任。"),
    ("2024-07-23", "苍榆隧道塌方调查结论公布", "结论认定，支护偷工减料导致苍榆隧道塌方。"),
]


def summarize(*more, count=20):
    rows = [dict(zip(("date", "title", "text"), row, strict=True), id=str(n)) for n, row in enumerate([*more, *STORY])]
    return Summarizer().summarize(rows, TOPIC, count)


def citing(timeline, *ids):
    return [(str(node.date), node.summary) for node in timeline.nodes if set(map(str, ids)) & set(node.sources)]


def test_one_event_in_two_wordings_is_one_node_that_cites_both():
    text = "因苍榆隧道塌方，承建方岭东路桥被处以罚款八百万元。"
    timeline = summarize(
        ("2024-06-03", "岭东路桥被罚八百万元", text), ("2024-06-04", "隧道塌方追责：承建方领罚单", text)
    )
    [node] = [node for node in timeline.nodes if {"0", "1"} & set(node.sources)]
    assert {"0", "1"} <= set(node.sources)
    assert len(timeline.nodes) == 6


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            ("苍榆隧道塌方路段实行交通管制", "交警决定实行管制。"),
            ("苍榆隧道塌方路段解除交通管制", "交警决定解除管制。"),
        ),
        (
            ("承建方承认隐瞒苍榆隧道险情", "负责人承认知情不报。"),
            ("承建方否认隐瞒苍榆隧道险情", "公司改口，否认知情。"),
        ),
        (("苍榆隧道塌方后白鹿村停水", "白鹿村水管被压断。"), ("苍榆隧道塌方后青杠坪停水", "青杠坪的水源变浑。")),
        (("苍榆隧道塌方已致3人遇难", "已确认3人遇难。"), ("苍榆隧道塌方已致11人遇难", "遇难人数升至11人。")),
    ],
)
def test_a_reversal_another_place_and_a_new_toll_are_events_of_their_own(first, second):
    timeline = summarize(("2024-04-09", *first), ("2024-04-10", *second))
    assert citing(timeline, 0, 1) == [("2024-04-09", first[0]), ("2024-04-10", second[0])]


@pytest.mark.parametrize(
    ("headline", "text", "date"),
    [
        ("苍榆隧道恢复施工", "8月12日，苍榆隧道恢复施工。", "2024-08-12"),
        ("苍榆隧道恢复施工", "上周一，停工数月的苍榆隧道恢复施工。", "2024-08-26"),
        ("苍榆隧道塌方案开庭", "4月2日发生的苍榆隧道塌方案开庭，五人受审。", "2024-09-05"),
    ],
)
def test_an_event_lies_on_the_day_that_its_text_states_and_not_on_one_that_it_recalls(headline, text, date):
    assert [found for found, _ in citing(summarize(("2024-09-05", headline, text)), 0)] == [date]


def test_an_opening_event_that_is_only_recalled_begins_the_timeline():
    recalled = "4月2日，苍榆隧道发生塌方，多名工人被困。"
    rows = [{"date": date, "title": title, "text": text + recalled} for date, title, text in STORY[1:]]
    first = Summarizer().summarize(rows, TOPIC, 3).nodes[0]
    assert (str(first.date), first.summary[:8], len(first.sources)) == ("2024-04-02", "苍榆隧道发生塌方", 4)


@pytest.mark.parametrize("wrong", ["2023-06-11", "2004-07-13"])
def test_one_misdated_repost_does_not_open_the_story(wrong):
    repost = next(record for record in RECORDS if record["title"] == "澜溪河决口成功封堵") | {"date": wrong}
    timeline = Summarizer().summarize([*RECORDS, repost | {"url": "x"}], FLOOD.title, 10)
    assert timeline.nodes[0].date.year == 2024


def test_a_cut_keeps_the_news():
    timeline = summarize(
        ("2024-04-08", "苍榆隧道塌方抢险第六天，最后2名被困工人获救", "两人靠管道送水维持了六天，获救时清醒。")
    )
    assert "获救" in citing(timeline, 0)[0][1]


@pytest.mark.parametrize(
    "title", ["苍榆隧道监理涉内幕交易被查", "工人周竟生起诉苍榆隧道业主", "纪录片《你的苍榆隧道》获奖"]
)
def test_no_word_removes_an_article(title):
    assert citing(summarize(("2024-09-05", title, "此事与苍榆隧道塌方有关。")), 0) == [("2024-09-05", title)]


def test_a_coarse_timeline_covers_what_a_fine_one_tells_and_keeps_both_ends():
    coarse, fine = (summarize(count=count).nodes for count in (3, 5))
    told = [event for node in coarse for event in (node, *node.covers)]
    assert {replace(node, covers=()) for node in told} == set(fine)
    assert (len(coarse), coarse[0].summary, coarse[-1].summary) == (3, STORY[0][1], STORY[-1][1])


def test_covers_are_written_with_their_sources(cli, sample):
    [row] = json.loads(cli("summarize", sample / "test", "--granularity=3", "--format=json").out)
    covered = [event for node in row["timeline"] for event in node.get("covers", [])]
    assert len(covered) >= 7
    assert all(event["summary"] and set(event["sources"]) <= row["articles"].keys() for event in covered)


@pytest.mark.parametrize("method", ["evidence", "datewise"])
def test_a_topic_keeps_other_stories_out_and_they_can_be_listed(cli, tmp_path, method):
    others = [
        {"date": str(a.date), "title": a.title, "text": a.text} for t in sample_split("train") for a in t.articles
    ]
    rows = [{"date": date, "title": title, "text": text} for date, title, text in STORY] + others
    options = ("--topic", TOPIC, "--method", method, "--set-aside", tmp_path / "aside.csv")
    result = cli("summarize", write_rows(tmp_path / "news.jsonl", rows), *options)
    assert [line[:10] for line in result.out.splitlines()[1:]] == [date for date, *_ in STORY]
    assert f"articles set aside: {len(others)} of another story" in result.err
    with (tmp_path / "aside.csv").open(encoding="utf-8-sig", newline="") as file:
        assert sorted(row["title"] for row in csv.DictReader(file)) == sorted(row["title"] for row in others)


@pytest.mark.parametrize("topic", ["鹿鸣山滑雪场缆车故障", "Orwen ferry", "青川县洪灾与重建"])
def test_a_topic_that_is_absent_is_refused(topic):
    with pytest.raises(InputError, match="no article is about"):
        Summarizer().summarize(RECORDS, topic)


def test_a_few_articles_among_odd_pieces_of_other_news():
    others = {
        "县图书馆延长开放时间": "暑期每天开放到晚九点。",
        "央行下调存款准备金率": "此举释放长期资金。",
        "主队二比零取胜": "两球都在下半场打进。",
        "春茶价格略有回落": "鲜叶产量明显增加。",
    }
    rows = [{"date": date, "title": title, "text": text} for date, title, text in STORY[:3]]
    rows += [{"date": f"2024-04-1{n}", "title": title, "text": text} for n, (title, text) in enumerate(others.items())]
    assert [node.summary for node in Summarizer().summarize(rows, TOPIC).nodes] == [row[1] for row in STORY[:3]]


def test_a_files_name_that_says_nothing_removes_nothing():
    assert "of another story" not in Summarizer().summarize(RECORDS).set_aside


def test_one_wrong_same_does_not_chain_two_events():
    same = np.kron(np.eye(2), np.full((3, 3), 0.9))
    same[2, 3] = same[3, 2] = 0.99
    groups = grouping.group(np.arange(6), lambda rows: same[np.ix_(rows, rows)])
    assert not any({0, 5} <= set(group) for group in groups)


def test_events_that_blocks_part_are_joined_again(monkeypatch):
    monkeypatch.setattr(grouping, "BLOCK", 8)
    groups = grouping.group(np.arange(30), lambda rows: (rows[:, None] // 10 == rows // 10) * 0.9)
    assert list(map(sorted, groups)) == [list(range(start, start + 10)) for start in (0, 10, 20)]


def pool_of(days, scores, same=None):
    events = [Event(day(number), str(place), (), "") for place, number in enumerate(days)]
    same = np.zeros((len(days), len(days))) if same is None else np.array(same)
    return Pool(events, np.array(scores, float), same, np.ones(len(days), bool), 2)


def test_a_likely_repeat_gives_way_and_folds_into_what_it_repeats():
    pool = pool_of([1, 29, 30], [3, 2, 1], [[0, 0.55, 0], [0.55, 0, 0], [0, 0, 0]])
    assert pool.best(pool.prior, 2) == [0, 2]
    assert pool.fold([0, 2]) == [(pool.events[1],), ()]


@given(st.lists(st.tuples(st.integers(1, 60), st.floats(-5, 5)), min_size=1, max_size=12), st.integers(1, 5))
def test_folding_keeps_the_count_and_every_sound_event_once(rows, count):
    pool = pool_of(*zip(*rows, strict=True))
    kept = pool.best(pool.prior, count)
    assert len(kept) == min(count, len(rows))
    assert sorted(kept + [int(event.text) for covers in pool.fold(kept) for event in covers]) == list(range(len(rows)))


@given(st.lists(st.tuples(st.dates(), *[st.text("大桥通车3月5日，。？ a", max_size=20)] * 2), max_size=5))
def test_any_articles_give_a_timeline_of_distinct_sourced_lines(rows):
    topic = Topic("1", "大桥", tuple(Article(*row, id=str(id)) for id, row in enumerate(rows)))
    nodes = Summarizer().timelines(topic, [3])[0].nodes
    assert len({node.summary for node in nodes if node.sources}) == len(nodes) <= 3
