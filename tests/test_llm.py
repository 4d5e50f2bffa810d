"""Reaching an LLM. A real server and a real local model show that it works; a scripted server supplies the faults."""

import json
import re
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtels.app.api import Summarizer
from dtels.data_modules.errors import InputError
from dtels.data_modules.sample import example_timeline, sample_split
from dtels.data_modules.schema import Article, Timeline
from dtels.eval.atoms import LlmAtoms, parse_atoms
from dtels.eval.coherence import parse_review
from dtels.eval.report import build_report, score_system
from dtels.eval.scorer import Scorer
from dtels.model.baselines.prompted import HierarchicalMerging, LongPrompt, TopicOnly, fitted
from dtels.model.baselines.replies import parse_timeline
from dtels.model.chat.chat import Chat
from dtels.model.chat.replies import Reply
from dtels.model.chat.served import PROBE
from dtels.model.chat.untrained import picks_in
from dtels.model.engines.settings import ChatSettings
from dtels.model.method import run_method

from .tiny import SMALL_MODEL, day, history

FORM = {
    "restatement": "大桥建成。",
    "structure": {"reason": "先后清楚", "score": 3},
    "language": {"reason": "通顺", "score": "2分"},
    "style": {"reason": "不一", "score": 1},
    "overall": 4,
}


@pytest.fixture
def scripted(tmp_path, monkeypatch):
    """Start a server whose `script(prompt, nth call)` returns a status, a text, a text and why it ended,
    or a function from the token limit to one of those.
    """
    monkeypatch.setenv("DTELS_CACHE", str(tmp_path / "cache"))
    servers = []

    def start(script, **settings):
        prompts, requests = [], []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                requests.append(asked)
                if (prompt := asked["messages"][0]["content"]) != PROBE:
                    prompts.append(prompt)
                answer = script(prompt, len(prompts))
                answer = answer(asked["max_tokens"]) if callable(answer) else answer
                text, reason = answer if isinstance(answer, tuple) else (answer, "stop")
                choice = {"message": {"role": "assistant", "content": text}, "finish_reason": reason}
                failed = isinstance(answer, int)
                self.send_response(answer if failed else 200)
                self.send_header("Content-Type", "application/json")
                self.send_header("retry-after-ms", "1")
                body = {"error": f"rejected {self.headers['Authorization']}"} if failed else {"choices": [choice]}
                self.send_header("Content-Length", str(len(data := json.dumps(body).encode())))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        chat = Chat(ChatSettings("scripted", f"http://127.0.0.1:{server.server_port}/v1", **settings))
        chat.prompts, chat.requests, chat.url = prompts, requests, f"http://127.0.0.1:{server.server_port}/v1"
        return chat

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def test_a_real_server_and_a_local_model_answer_alike(server):
    prompts = ["What is the capital of France?", "Count from one to fifty in words."]
    for url in (server, None):
        capital, counting = Chat(ChatSettings(SMALL_MODEL, url)).ask(prompts, 12)
        assert "Paris" in capital.text
        assert not counting.is_whole


def test_a_real_servers_answers_are_used_or_counted(server, flood):
    chat = Chat(ChatSettings(SMALL_MODEL, server, context=400))
    [timeline] = run_method(TopicOnly(chat), "topic-only", flood, [1])
    assert timeline.tally["replies"] == 1
    assert len(timeline.nodes) + timeline.tally.get("unusable_replies", 0) == 1


@pytest.mark.parametrize("status", [429, 500])
def test_a_busy_server_is_tried_again_and_its_answer_is_cached(scripted, status):
    chat = scripted(lambda prompt, call: status if call < 3 else "好")
    assert chat.ask(["a", "a"], 9) == chat.ask(["a"], 9) * 2 == [Reply("好")] * 2
    assert len(chat.prompts) == 3


def test_a_failure_names_the_server_keeps_finished_answers_and_hides_the_key(scripted, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    chat = scripted(lambda prompt, call: 500 if prompt == "b" and call < 4 else prompt, retries=1, concurrency=1)
    with pytest.raises(InputError, match=r"127\.0\.0\.1.*500.*Bearer \*\*\*") as failure:
        chat.ask(["a", "b"], 9)
    assert "secret" not in str(failure.value)
    assert chat.ask(["a", "b"], 9) == [Reply("a"), Reply("b")]
    assert chat.prompts == ["a", "b", "b", "b"]
    assert b"secret" not in (tmp_path / "cache/answers.sqlite").read_bytes()


def test_a_silent_server_times_out(scripted):
    with pytest.raises(InputError, match="timed out"):
        scripted(lambda *_: time.sleep(1) or "late", timeout=0.05, retries=0).ask(["a"], 9)


def test_calls_are_concurrent(scripted):
    meeting = threading.Barrier(3, timeout=30)
    chat = scripted(lambda prompt, _: [meeting.wait(), prompt][1], concurrency=3)
    assert [reply.text for reply in chat.ask(list("abc"), 9)] == list("abc")


def test_an_empty_reply_is_not_cached(scripted):
    chat = scripted(lambda _, call: None if call == 1 else "<think>想</think>好")
    assert chat.ask(["a"], 9) + chat.ask(["a"], 9) == [Reply(""), Reply("好")]


def test_coherence_is_the_overall_mark_over_five_and_unusable_reviews_are_counted(scripted):
    topics, form = sample_split("train"), json.dumps(FORM, ensure_ascii=False)
    answers = {
        topics[0].title: f"好的：```json\n{form}\n```",
        topics[1].title: (form[:60], "length"),
        topics[2].title: "",
    }
    scorer = Scorer(judge=scripted(lambda prompt, _: next((a for title, a in answers.items() if title in prompt), "2")))
    timelines = [Timeline(topic.id, topic.title, "5", topic.references["5"]) for topic in topics[:3]]
    section = build_report(score_system(timelines, topics, scorer), scorer)["5"]
    # One review of 4/5 and one missing timeline at 0. The two unusable answers give no mark.
    assert (section["coherence"], section["unusable_reviews"]) == (40, 2)
    assert section["coherence_aspects"] == {"structure": 3, "language": 2, "style": 1}
    assert section["topics"]["bridge"]["review"]["reasons"]["structure"] == "先后清楚"


@pytest.mark.parametrize(
    "change", [{"overall": 6}, {"overall": True}, {"overall": "好"}, {"style": 2}, {"style": {"score": 4}}]
)
def test_a_review_off_the_form_gives_no_mark(change):
    assert parse_review(Reply(json.dumps(FORM | change))) is None


def test_coherence_is_logged_each_epoch_when_there_is_a_judge(cli, scripted, train_arguments, tmp_path):
    judge = scripted(lambda prompt, _: json.dumps(FORM) if prompt.count('"20') > 5 else "")
    assert (
        cli(*train_arguments, f"--output={tmp_path / 'run'}", "--judge.model=x", f"--judge.url={judge.url}").code == 0
    )
    assert [(row["val/coherence_10"], row["val/unusable_reviews"]) for row in history(tmp_path / "run")] == [
        (80, 1)
    ] * 3


def test_atoms_from_an_llm_fall_back_to_clauses_and_say_so(scripted):
    answers = {
        "甲方道歉并赔偿": '原子：["甲方道歉", "甲方赔偿"]',
        "大桥开工，市民围观": '["台风损毁栈桥"]',
        "主塔封顶": ('["主塔', "length"),
    }
    atoms = LlmAtoms(scripted(lambda prompt, _: next((a for line, a in answers.items() if line in prompt), "2")))
    assert atoms(list(answers)) == [("甲方道歉", "甲方赔偿"), ("大桥开工", "市民围观"), ("主塔封顶",)]
    assert atoms.unusable == 2


def test_a_timeline_is_read_tolerantly():
    text = "时间线如下\n1. 2024-03-01: 开工\n2、**2024年3月2日**：封顶\n"
    text += "| 2024/3/3 | 合龙 |\n4. 2024-02-30: 无此日\n5. 2024-03-05: 通"
    nodes = parse_timeline(Reply(text, is_whole=False), tally := Counter())
    assert [(node.date, node.summary) for node in nodes] == [(day(1), "开工"), (day(2), "封顶"), (day(3), "合龙")]
    assert tally == {"replies": 1, "cut_off_replies": 1, "unparsable_lines": 2}


@given(st.text('0123456789-年月:.\n[]{}",桥 ', max_size=60))
def test_no_reply_breaks_a_parser(text):
    assert all(node.summary for node in parse_timeline(Reply(text), Counter()))
    assert all(parse_atoms(Reply(text), "大桥"))
    assert parse_review(Reply(text)) is None


def test_articles_lose_their_last_paragraph_in_turn():
    articles = [Article(day(1), "A", "a1\na2\na3", "1"), Article(day(2), "B", "b1\nb2", "2")]
    shown = [fitted(articles, lambda text, most=most: len(text.split()) <= most).split() for most in (9, 7, 4, 2)]
    assert [[word for word in words if "[" not in word] for words in shown] == [
        ["A", "a1", "a2", "a3", "B", "b1", "b2"], ["A", "a1", "a2", "B", "b1"], ["A", "B"], ["A"],
    ]  # fmt: skip


@pytest.mark.parametrize("method", [LongPrompt, HierarchicalMerging, TopicOnly])
@pytest.mark.parametrize(
    ("instruction", "stated"), [("node", "5个节点"), ("prompt", "粗粒度"), ("one-shot", "与此例相当\n2019")]
)
def test_prompted_methods_state_the_granularity_fit_the_context_and_count_failures(
    scripted, flood, method, instruction, stated
):
    chat = scripted(lambda *_: ("1. 2024-07-13: 澜溪河决口成功封堵\n2. 2024-07-1", "length"), context=1500)
    [timeline] = run_method(method(chat, instruction), "x", flood, [5])
    assert f"粒度：{stated}" in chat.prompts[-1]
    assert ("澜溪河" in chat.prompts[0] or "暴雨" in chat.prompts[0] or "[20" in chat.prompts[0]) is (
        method is not TopicOnly
    )
    assert all(chat.fits(prompt, 100) for prompt in chat.prompts)
    assert [(node.summary, len(node.sources)) for node in timeline.nodes] == [
        ("澜溪河决口成功封堵", 4 * (method is not TopicOnly))
    ]
    assert timeline.tally["cut_off_replies"] == len(chat.prompts)


def test_hm_merges_level_by_level_and_survives_empty_merges(scripted):
    topic = sample_split("train")[0]
    topic = type(topic)("1", "大桥", tuple(Article(day(n), f"第{n}天的新闻", "", str(n)) for n in range(1, 71)))
    chat = scripted(lambda prompt, _: "" if "合并" in prompt else prompt.split()[1])
    [timeline] = run_method(HierarchicalMerging(chat), "hm", topic, [5])
    # 70 days, then parts of 30, 30 and 10 lines, then their 15 survivors.
    assert (timeline.tally["replies"], timeline.tally["unusable_replies"], len(timeline.nodes)) == (74, 4, 5)


@pytest.mark.parametrize("topic", sample_split("train")[:2], ids=lambda topic: topic.id)
def test_a_one_shot_example_is_never_of_the_topic_itself(topic):
    assert not set(example_timeline("coarse", topic.title)) & set(topic.references["N"])


@pytest.mark.parametrize("opening", ["<think>", ""])
def test_a_model_that_thinks_gets_room_and_its_thought_is_never_the_answer(scripted, opening):
    chat = scripted(lambda *_: lambda room: f"{opening}想</think>好" if room > 100 else (f"{opening}让我想", "length"))
    assert chat.ask(["a", "b"], 9) == [Reply("好")] * 2


def test_a_model_that_never_stops_thinking_is_an_error(scripted):
    with pytest.raises(InputError, match="still thinking"):
        scripted(lambda *_: ("<think>让我想", "length")).ask(["a"], 9)


@pytest.mark.parametrize("refusal", [400, ("", "content_filter")])
def test_a_content_filter_costs_one_call_and_is_reported(cli, scripted, sample, refusal):
    chat = scripted(lambda prompt, _: refusal if "以上是2024-07-09" in prompt else "1. 2024-07-13: 决口封堵")
    result = cli("summarize", sample / "test", "--method=hm", "--model=x", "--url", chat.url, "--format=jsonl")
    assert json.loads(result.out)["tally"]["refused_replies"] == 1
    assert "refused a prompt" in result.err


def test_a_server_that_refuses_every_prompt_is_an_error(scripted):
    with pytest.raises(InputError, match="status 400"):
        scripted(lambda *_: 400).ask(["a"], 9)


@pytest.mark.parametrize(
    ("text", "picks"),
    [
        ("C A", [2, 0]),
        ("CA", [2, 0]),
        ("答：**C**、A。", [2, 0]),
        ("Answer: [C], [A], [C]", [2, 0]),
        ("第1组：A\n第2组：no\n第3组：C", [0, 2]),
        ("2024-03-01 大桥在A地开工 [B]\n2024-03-02 GDP增长 [C]", [1, 2]),
        ("No.", []),
        ("无", []),
        ("NONE", []),
        ("N/A", []),
        ("答：no", []),
        ("第1组：no\n第2组：no", []),
        ("A: no\nB: yes\nC：否", [1]),
        ("[A] yes\n[B] no", [0]),
        ("A、C（B不算）", [0, 2]),
        ("A\nno\nC", [0, 2]),
        ("D", None),
        ("I cannot help with that", None),
        ("", None),
    ],
)
def test_picks_are_read_as_chat_models_write_them(text, picks):
    assert picks_in(Reply(text), 3, "no") == picks


def test_a_chat_model_without_a_checkpoint_runs_the_decoder_in_few_calls(cli, scripted, sample, flood):
    unwanted = Summarizer().timelines(flood, [5])[0].nodes[3].summary

    def script(prompt, _):
        if "每个编号" in prompt:
            return "\n".join(
                f"{n}. {line.replace('成功', '')}。" for n, line in re.findall(r"(\d+)\. 事件：(.*)", prompt)
            )
        letters = [letter for line, letter in re.findall(r"(.*) \[([A-Z])]", prompt) if unwanted not in line]
        return " ".join(letters) if "第1组" not in prompt or "忠于" in prompt else "no"

    chat, levels = scripted(script), [f"--granularity={level}" for level in ("N", 10, 5)]
    result = cli("summarize", sample / "test", *levels, "--model=scripted", "--url", chat.url, "--format=jsonl")
    rows = list(map(json.loads, result.out.splitlines()))
    assert [(row["method"], len(row["timeline"])) for row in rows] == [("chat", 12), ("chat", 10), ("chat", 5)]
    assert unwanted not in [node["summary"] for node in rows[2]["timeline"]]
    assert rows[0]["tally"] == {"written": 12, "reworded": 1, "unsupported": 0, "replies": rows[0]["tally"]["replies"]}
    assert len(chat.prompts) <= rows[0]["tally"]["replies"] <= 25


def test_a_chat_models_picks_in_a_merge_outweigh_the_priors_favourites(scripted, flood):
    favourites, all_lines = ({n.summary for n in t.nodes} for t in Summarizer().timelines(flood, [3, 8]))

    def script(prompt, _):
        options = re.findall(r"(?m)^\S+ (.*) \d+篇报道 \[([A-Z])]", prompt) if "留在时间线" in prompt else []
        return " ".join(letter for line, letter in options if line in all_lines - favourites) or "Sorry."

    [ours] = Summarizer(llm=ChatSettings("scripted", scripted(script).url)).timelines(flood, [3])
    assert {node.summary for node in ours.nodes} <= all_lines - favourites


def test_the_prior_stands_in_for_a_chat_models_unusable_replies_and_they_are_counted(scripted, flood):
    chat = scripted(lambda *_: "I would rather talk about the weather.")
    [ours] = Summarizer(llm=ChatSettings("scripted", chat.url)).timelines(flood, ["coarse"])
    assert ours.nodes == Summarizer().timelines(flood, [5])[0].nodes
    assert ours.notes[0] == f"{len(chat.prompts)} of the model's {len(chat.prompts)} replies could not be used"


def test_request_options_are_added_and_can_remove_ours(scripted):
    request = '{"enable_thinking": false, "max_tokens": null, "temperature": null, "max_completion_tokens": 99}'
    (chat := scripted(lambda *_: "好", request=request)).ask(["你好"], 8)
    [asked] = chat.requests
    assert {name: asked[name] for name in asked.keys() - {"model", "messages"}} == {
        "enable_thinking": False,
        "max_completion_tokens": 99,
    }
    with pytest.raises(InputError, match="--request: not valid JSON"):
        ChatSettings(request="{oops")
