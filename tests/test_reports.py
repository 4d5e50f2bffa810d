import datetime as dt
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtels.data_modules.schema import Article, Topic
from dtels.data_modules.text.markup import plain
from dtels.data_modules.text.mentions import mentions
from dtels.data_modules.text.vectors import term_matrix, vocabulary_of
from dtels.data_modules.text.words import clauses, terms
from dtels.model.prior.network import Network
from dtels.model.reports.furniture import strip_furniture
from dtels.model.reports.lines import lines_of
from dtels.model.reports.reports import find_reports

from .tiny import day

NEWS_LIKE = st.text("大桥通车年月日号0123456789，。！？|“”（）:： \nMay-", max_size=80)


@pytest.mark.parametrize(
    ("text", "published", "expected"),
    [
        ("2月6日开工", "2019-03-01", ["2019-02-06"]),
        ("12月31日晚", "2020-01-02", ["2019-12-31"]),
        ("将于1月5日开庭", "2020-12-20", ["2021-01-05"]),
        ("30日下午", "2022-06-01", ["2022-05-30"]),
        ("去年5月4日和2011年3月22日", "2022-06-01", ["2021-05-04", "2011-03-22"]),
        ("On March 5, and on 7 April 2019", "2020-03-09", ["2020-03-05", "2019-04-07"]),
        ("昨晚决口", "2020-03-01", ["2020-02-29"]),
        ("罚款并拘留10日。隔离14日后出院", "2020-03-20", []),
        ("记者15日获悉，截至18日，", "2020-03-20", ["2020-03-15", "2020-03-18"]),
        ("4月18日，新馆将正式开放", "2020-12-20", ["2021-04-18"]),
        ("4月18日，警方将其抓获", "2020-12-20", ["2020-04-18"]),
        (
            "2016年11月2日立案。1月9日，移送起诉。6月1日，记者获悉",
            "2020-06-02",
            ["2016-11-02", "2017-01-09", "2020-06-01"],
        ),
        ("2016年11月2日立案，同年12月1日结案", "2020-06-02", ["2016-11-02", "2016-12-01"]),
        ("上周二开工，前天停工，上个月21日签约", "2020-01-09", ["2019-12-31", "2020-01-07", "2019-12-21"]),
        ("1 月 6 日，民国108年5月4日，十二月二十日", "2020-01-09", ["2020-01-06", "2019-05-04", "2019-12-20"]),
        ("农历2月15日，二〇一八年五月三日，民国一〇八年五月四日", "2020-03-20", ["2018-05-03", "2019-05-04"]),
        ("目前天气晴，1月7日（周二）", "2020-01-09", ["2020-01-07"]),
        ("2月30日，500日元，3号线，15日内", "2020-03-09", []),
    ],
)
def test_dates_in_text_are_resolved_against_the_article_and_not_the_clock(text, published, expected):
    assert [str(mention.date) for mention in mentions(text, dt.date.fromisoformat(published))] == expected


@pytest.mark.parametrize(
    "title",
    [
        "青屿跨海大桥建成通车_青屿新闻网",
        "青屿跨海大桥建成通车--海角发布",
        "【海角大视野】青屿跨海大桥建成通车",
        "【文章】青屿跨海大桥建成通车",
        '“7号视频"青屿跨海大桥建成通车',
        "青屿跨海大桥建成通车-大桥,青屿,5G,",
        "青屿跨海大桥建成通车 - 大桥,青屿,通车 - 海角之家",
        "视频|青屿跨海大桥建成通车",
        "【快讯】青屿跨海大桥建成通车——青屿日报",
        "最新！青屿跨海大桥建成通车（组图）",
        "“7号视频关注”青屿跨海大桥建成通车",
        "青屿跨海大桥建成通车2023年12月28日",
    ],
)
def test_site_names_and_labels_are_removed(title):
    assert strip_furniture(title) == "青屿跨海大桥建成通车"


def test_clauses_follow_the_scorers_rule():
    assert clauses("大桥通车 市民欢呼，好，大桥通车|New bridge opens") == ("大桥通车", "市民欢呼", "New bridge opens")
    assert clauses("通车") == ("通车",)


def lines(title, text=""):
    found = find_reports(Topic("1", "青屿大桥", (Article(day(20), title, text, "a"),)))
    return {(candidate.date.day, found.as_written(candidate)) for candidate in found.candidates}


@pytest.mark.parametrize(
    ("title", "qualifier"),
    [
        ("【不实】青屿大桥主塔出现倾斜", "不实"),
        ("【推演】青屿大桥主塔出现倾斜", "推演"),
        ("【愚人节】青屿大桥主塔出现倾斜", "愚人节"),
        ("青屿大桥主塔出现倾斜_辟谣平台", "辟谣"),
        ("存疑｜青屿大桥主塔出现倾斜", "存疑"),
        ("青屿大桥主塔出现倾斜（消防演习）", "演习"),
        ("假的！青屿大桥主塔出现倾斜", "假的"),
        ("青屿大桥主塔出现倾斜，全线封闭，交通局：纯属捏造", "捏造"),
        ("青屿大桥主塔出现倾斜？没有的事", "没有"),
        ("青屿大桥主塔出现倾斜，其实是镜头畸变", "畸变"),
        ("青屿大桥主塔出现倾斜 - 系谣言", "谣言"),
        ("青屿大桥主塔出现倾斜，全线封闭，这是真的吗？", "真的吗"),
        ("青屿大桥主塔出现倾斜，你信么", "信么"),
        ("青屿大桥主塔出现倾斜！是否属实？", "属实"),
        ("青屿大桥主塔出现倾斜，视频的真实性如何？", "真实性"),
    ],
)
def test_no_line_makes_a_claim_without_what_qualifies_it(title, qualifier):
    assert lines(title)
    assert all(qualifier in line for _, line in lines(title) if "倾斜" in line)


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("终于！青屿大桥建成通车，过海只需十分钟", ["青屿大桥建成通车，过海只需十分钟", "青屿大桥建成通车"]),
        ("青屿大桥建成通车，轮渡会涨价吗？", ["青屿大桥建成通车，轮渡会涨价吗？", "青屿大桥建成通车"]),
        ("青屿大桥建成通车，意味着什么？", ["青屿大桥建成通车，意味着什么？", "青屿大桥建成通车"]),
        ("青屿大桥将于 12 月 28 日通车", ["青屿大桥将于 12 月 28 日通车"]),
        ("青屿大桥建成通车，首日遭遇...", ["青屿大桥建成通车"]),
        ("青屿大桥全线封闭 ，车辆绕行", ["青屿大桥全线封闭，车辆绕行", "青屿大桥全线封闭"]),
        ("《你好，青屿大桥》正式上映", ["《你好，青屿大桥》正式上映"]),
    ],
)
def test_lines_are_runs_of_clauses_that_keep_their_subject(title, expected):
    assert [line for line in lines_of(title, terms("青屿大桥")) if not line.startswith("终于")] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3月18日下午三点半，青屿大桥恢复通行。", {(18, "青屿大桥恢复通行")}),
        ("据青屿日报报道，交通局于3月18日封闭青屿大桥。", {(18, "交通局封闭青屿大桥")}),
        ("3月18日发生的青屿大桥事故已经查明。", set()),
        ("3月18日，青屿大桥发生塌陷。这是演练的场景。", {(18, "青屿大桥发生塌陷，这是演练的场景")}),
        ("截至3月18日，青屿大桥已通行十万辆车。", set()),
    ],
)
def test_a_dated_sentence_tells_what_happened_on_its_day(text, expected):
    assert lines("青屿大桥的新消息", text) - {(day, "青屿大桥的新消息") for day in (18, 20)} == expected


def test_traditional_script_is_read_as_simplified_and_kept_as_written():
    assert lines("3月18日，青嶼大橋發佈養護計畫_青嶼新聞網") == {(18, "青嶼大橋發佈養護計畫")}


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("发布<PM2.5治理方案>", "发布<PM2.5治理方案>"),
        ("<p>水位<-2米停航，浪高>3米封桥</p><p>即日起</p>", "水位<-2米停航，浪高>3米封桥\n即日起"),
        ("<em>青屿</em>大桥<script>x()</script><br/>通车&nbsp;", "青屿大桥\n通车"),
        ("a<b 且 c>d", "a<b 且 c>d"),
    ],
)
def test_only_htmls_own_tags_are_markup(written, text):
    assert plain(written) == text


def test_absurd_dates_are_no_candidates(flood):
    absurd = [Article(dt.date(year, 1, 1), "澜溪县洪灾纪念碑落成", "", str(year)) for year in (1138, 2923)]
    candidates = find_reports(replace(flood, articles=(*flood.articles, *absurd))).candidates
    assert {candidate.date.year for candidate in candidates} == {2024, 2025}


@given(st.lists(st.tuples(st.dates(), NEWS_LIKE, NEWS_LIKE), max_size=4))
def test_any_articles_give_single_lines_with_sources(rows):
    found = find_reports(Topic("1", "大桥", tuple(Article(*row, id=str(i)) for i, row in enumerate(rows))))
    assert all(line.articles and line.text.strip() and "\n" not in line.text for line in found.candidates)


@given(st.lists(st.text("大桥通车。 aThe1_é-", max_size=12), max_size=5))
def test_the_vectors_of_many_texts_have_the_terms_of_each(texts):
    matrix = term_matrix(texts, vocabulary_of(texts))
    assert (matrix @ matrix.T).toarray().tolist() == [[len(terms(a) & terms(b)) for b in texts] for a in texts]


def test_a_network_finds_its_characters_pairs_and_words():
    network = Network((), ("ok", "。", "大", "大桥", "车"), {})
    assert network.terms_of(["大桥 OK", "通车。", "okay"]).toarray().tolist() == [
        [1, 0, 1, 1, 0],
        [0, 1, 0, 0, 1],
        [0] * 5,
    ]


@pytest.mark.parametrize("title", ["航天局称“萤火 -7”已抵达发射中心", "萤火-7号", "青屿大桥（一期 - 北段）开工"])
def test_a_dash_within_a_name_is_no_sites_tail(title):
    assert strip_furniture(title) == title
