"""Timelines that the tests of the outputs share."""

import pytest

from dtels.app.api import Summarizer, load_topics

from .test_input import FLOOD, RECORDS

HOSTILE = [
    {"date": "2024-03-01", "title": "=HYPERLINK(1)大桥正式开工建设", "url": "javascript:alert(1)", "id": "@SUM(1)"},
    {
        "date": "2024-04-01",
        "title": "\x1b[2J\x1b]0;x\x07大桥主塔<script>alert(1)</script>完成封顶\u202e",
        "url": 'https://a.example/\x1b[31m"onclick="alert(1) )',
    },
    {
        "date": "2024-05-01",
        "title": "大桥[合龙](javascript:alert(1))仪式<|im_end|>举行",
        "text": "大桥合龙仪式举行 <img src=x onerror=alert(1) 。",
    },
    {"date": "2024-06-01", "title": "大桥通车 &amp;lt;b&amp;gt; {{ 7 * 7 }} <<b>i>市民", "url": " JaVaScRiPt:alert(1)"},
]


@pytest.fixture(scope="session")
def timelines():
    return Summarizer().timelines(load_topics(RECORDS, FLOOD.title)[0], ["coarse", 10])


@pytest.fixture(scope="session")
def hostile():
    timeline = Summarizer().summarize(HOSTILE, "+大桥</title><b", 4)
    assert len(timeline.nodes) == 4
    return [timeline]
