"""The expected values are worked out by hand in the comments, from the definitions in docs/metrics.md."""

import datetime as dt
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import Article, Node, Timeline, Topic
from dtels.eval.entailment import DEFAULT_NLI, Lexical
from dtels.eval.judges import load_entailment
from dtels.eval.metric import DtelsMetric
from dtels.eval.overlap import aligned_rouge, date_f1, rouge
from dtels.eval.scorer import Scorer
from dtels.eval.statistics import interval, paired_difference

from .tiny import day

A, B, C, D, UNRELATED = "大桥开工", "台风过境", "主塔封顶", "建成通车", "花市开张"
LINES = st.lists(st.sampled_from([A, B, C, D]), min_size=1, max_size=3).map("，".join)
NODES = st.lists(st.builds(Node, st.integers(1, 9).map(day), LINES), min_size=1, max_size=6)


def nodes(*pairs):
    return tuple(Node(day(number), line) for number, line in pairs)


def score(predicted, references, level="N", articles=(), scorer=None):
    topic = Topic("1", "大桥", tuple(articles), references if isinstance(references, dict) else {"N": references})
    return (scorer or Scorer())([(topic, Timeline("1", "大桥", level, tuple(predicted)))])[0].scores


class CountingLexical(Lexical):
    def __init__(self, is_costly):
        self.is_costly, self.pairs = is_costly, 0

    def __call__(self, pairs):
        self.pairs += len(pairs)
        return super().__call__(pairs)


def test_lexical_entailment_needs_half_of_the_bigrams():
    # 大桥 桥已 已开 开工: the first evidence has two of the four, the second has one.
    assert Lexical()([("大桥，开工", "大桥已开工"), ("大桥封顶", "大桥已开工"), ("大桥", "！")]) == [True, False, False]


def test_informativeness_and_recall():
    # Node 1: precision 1/2, recall 1, F1 2/3. Node 2: F1 1 at two days, so 1/5. Node 3: nothing.
    scores = score(nodes((1, f"{A}，{UNRELATED}"), (12, B), (20, UNRELATED)), nodes((1, A), (10, B), (20, C), (30, D)))
    assert scores["info"] == pytest.approx(100 * (2 / 3 + 1 / 5) / 3)
    assert scores["recall"] == pytest.approx(100 * (2 / 3 + 1 / 5) / 4)
    assert scores["count_error"] == 1


def test_matching_is_one_to_one_and_not_greedy():
    # Greedy would put "A, B" on A (2/3) and leave A with nothing better than 0. The best total is 2/3 * 1/2 + 1/2.
    assert score(nodes((2, f"{A}，{B}"), (3, A)), nodes((2, A), (1, B)))["info"] == pytest.approx(
        100 * (1 / 3 + 1 / 2) / 2
    )


def test_a_references_own_atoms_are_used():
    # Precision 1, recall 1/3, F1 1/2.
    assert score(nodes((1, A)), [Node(day(1), A, atoms=(A, B, C))])["info"] == pytest.approx(50)


def test_granular_consistency():
    levels = {
        "N": nodes((1, A), (10, B), (20, C), (30, D)),
        "3": nodes((1, A), (10, B), (30, D)),
        "2": nodes((1, A), (30, D)),
    }
    # A-B fits N and 3 equally, so it counts for whichever is asked. B-D is an edge of level 3 alone.
    assert score(levels["3"], levels, "3")["granu"] == 100
    assert score(levels["3"], levels, "N")["granu"] == 50
    assert score(levels["3"], levels, "2")["granu"] == 0
    # The second edge scores 0 everywhere, and lands nowhere.
    assert score(nodes((1, A), (5, UNRELATED), (6, UNRELATED)), levels, "N")["granu"] == 50


def test_a_count_without_a_reference_takes_the_nearest_and_has_no_granu():
    levels = {"N": nodes(*((n, B) for n in range(1, 20))), "3": nodes((1, A), (2, C), (3, D))}
    scores = score(nodes((1, A), (2, C)), levels, "4")
    assert (scores["info"], scores["count_error"], "granu" in scores) == (100, 2, False)


def test_factuality_reads_a_week_around_a_node_or_else_the_nearest_day():
    articles = [Article(day(1), A, "", "a"), Article(day(8), "", f"据悉。{B}。", "b"), Article(day(9), C, "", "c")]
    # Day 1 sees A and B but not C: 2/3. Day 99 sees only day 9: C holds, A does not: 1/2.
    scores = score(nodes((1, f"{A}，{B}，{C}"), (99, f"{C}，{A}")), {}, articles=articles)
    assert scores == {"repeats": 0, "fact": pytest.approx(100 * (2 / 3 + 1 / 2) / 2)}


def test_rouge_counts_chinese_characters_and_other_words():
    assert rouge([A], [A], 1) == rouge([A], [A], 2) == 1
    # 大 桥 are shared, of 4 and 5 tokens. The one shared bigram is 大桥, of 3 and 4.
    assert rouge(["大桥开工"], ["大桥已封顶。"], 1) == pytest.approx(4 / 9)
    assert rouge(["大桥开工"], ["大桥已封顶。"], 2) == pytest.approx(2 / 7)
    assert rouge(["The bridge opens"], ["the ridge opens"], 1) == pytest.approx(2 / 3)


def test_aligned_rouge_and_date_f1():
    # 4 tokens on their day and 4 that are a day late: 2 * (4 + 4 / 2) / (8 + 12).
    predicted, reference = nodes((1, A), (11, B)), nodes((1, A), (10, B), (20, C))
    assert aligned_rouge(predicted, reference, 1) == pytest.approx(0.6)
    assert date_f1(predicted, reference) == pytest.approx(2 / 5)


@pytest.mark.parametrize("predicted", [(), nodes((1, ""))])
def test_an_empty_prediction_scores_zero(predicted):
    scores = score(predicted, nodes((1, A), (2, B)), articles=[Article(day(1), A, "", "a")])
    assert [scores[name] for name in ("info", "granu", "fact", "recall", "rouge1", "rouge2_aligned")] == [0] * 6


@pytest.mark.parametrize("first", [dt.date(2023, 12, 31), dt.date(2023, 2, 28), dt.date(2023, 4, 30)])
def test_the_last_of_a_month_is_one_day_from_the_next(first):
    assert score([Node(first + dt.timedelta(1), A)], [Node(first, A)])["info"] == 50


@given(NODES, NODES, NODES)
def test_scores_lie_between_0_and_100(predicted, fine, coarse):
    scores = score(predicted, {"N": fine, "3": coarse}, articles=[Article(day(1), A, B, "a")])
    assert all(0 <= value <= 100 + 1e-9 for value in scores.values())


@given(NODES, NODES, st.randoms())
def test_info_ignores_the_order_of_nodes(predicted, reference, chance):
    assert score(chance.sample(predicted, len(predicted)), reference)["info"] == pytest.approx(
        score(predicted, reference)["info"]
    )


@given(NODES, NODES, st.integers(1, 9))
def test_an_unrelated_node_never_raises_info(predicted, reference, number):
    assert score([*predicted, Node(day(number), UNRELATED)], reference)["info"] <= score(predicted, reference)["info"]


@given(LINES, LINES, st.sampled_from([4, 6]))
def test_a_shift_of_one_day_halves_a_lone_match(line, other, shifted):
    reference = nodes((5, other))
    assert score(nodes((shifted, line)), reference)["info"] == pytest.approx(
        score(nodes((5, line)), reference)["info"] / 2
    )


@given(NODES, NODES)
def test_a_reference_scores_100_against_itself(fine, coarse):
    scores = score(coarse, {"N": fine, "3": coarse}, "3")
    assert (scores["info"], scores["granu"]) == (pytest.approx(100), 100 * (len(coarse) > 1))


@given(NODES, NODES, NODES)
def test_judging_only_the_pairs_that_matter_gives_the_same_matching_totals(predicted, fine, coarse):
    case = Topic("1", "", (), {"N": fine, "3": coarse}), Timeline("1", "", "3", tuple(predicted))
    lazy, plain = (Scorer(CountingLexical(is_costly))([case])[0] for is_costly in (True, False))
    assert lazy.scores["info"] == pytest.approx(plain.scores["info"])
    assert sum(m.score for m in lazy.edge_mounts) == pytest.approx(sum(m.score for m in plain.edge_mounts))


def test_lazy_judging_saves_most_pairs_and_a_horizon_zeroes_far_ones(flood):
    lazy, plain = CountingLexical(True), CountingLexical(False)
    assert score(flood.references["10"], flood.references, "10", scorer=Scorer(lazy)) == score(
        flood.references["10"], flood.references, "10", scorer=Scorer(plain)
    )
    assert lazy.pairs < plain.pairs / 3
    assert [score(nodes((1, A)), nodes((4, A)), scorer=Scorer(horizon=days))["info"] for days in (2, 3)] == [0, 10]


def test_bootstrap_and_paired_test():
    # The mean of 100 fair coins has a standard error of 0.05.
    assert interval([0, 1] * 50) == pytest.approx([0.4, 0.6], abs=0.011)
    # Five equal differences: 2 of the 32 sign patterns are as extreme.
    result = paired_difference([12, 22, 32, 42, 52], [10, 20, 30, 40, 50])
    assert result == {"difference": 2, "interval": [2, 2], "p": pytest.approx(2 / 32, abs=0.01), "topics": 5}


def test_the_evaluate_metric():
    reference = {
        "levels": [{"granularity": "N", "timeline": [{"time": "2024-03-01", "summary": A, "atoms": [A]}]}],
        "articles": [{"time": "2024-03-01", "title": A, "content": ""}],
    }
    predictions = [[{"time": "2024-03-02", "summary": A}], []]
    scores = DtelsMetric().compute(predictions=predictions, references=[reference] * 2, entailment="lexical")
    assert (scores["info"], scores["fact"]) == (25, 50)


def test_nli_sees_what_lexical_entailment_cannot_and_is_cached():
    line = "禾穗乳业宣布召回42万盒酸奶"
    pairs = [
        (line, "禾穗乳业召回酸奶"),
        (line, "禾穗乳业没有召回酸奶"),
        (line, "禾穗乳业宣布召回7万盒酸奶"),
        (line, "花市今天开张"),
    ]
    assert Lexical()(pairs) == [True, True, True, False]
    assert load_entailment("nli")(pairs) == [True, False, False, False]
    again = load_entailment("nli", DEFAULT_NLI)
    again._judge = None
    assert again(pairs[::-1]) == [False, False, False, True]


def test_nli_labels_come_from_the_models_config(tiny_model, tmp_path):
    import torch
    import transformers

    def classifier(name, labels):
        config = transformers.BertConfig(
            vocab_size=1600, hidden_size=8, num_hidden_layers=1, num_attention_heads=1, id2label=dict(enumerate(labels))
        )
        model = transformers.BertForSequenceClassification(config)
        model.classifier.bias.data = torch.tensor([0.0, 0.0, 9.0])
        model.save_pretrained(tmp_path / name)
        transformers.AutoTokenizer.from_pretrained(tiny_model).save_pretrained(tmp_path / name)
        return load_entailment("nli", str(tmp_path / name))

    assert classifier("last", ["CONTRADICTION", "NEUTRAL", "ENTAILMENT"])([(A, B)]) == [True]
    assert classifier("first", ["entailment", "neutral", "not_entailment"])([(A, B)]) == [False]
    with pytest.raises(InputError, match="not an NLI model"):
        classifier("none", ["good", "fair", "bad"])


def test_atoms_that_a_prediction_brings_cannot_raise_its_score():
    stuffed = Node(day(1), f"{A}，{UNRELATED}")
    assert score([replace(stuffed, atoms=(A,))], nodes((1, A))) == score([stuffed], nodes((1, A)))


def test_repeats_and_the_two_ends():
    # Day 2 retells day 1. Day 3 adds a stage, and day 9 is too far to be compared. The last node is four days off.
    scores = score(nodes((1, A), (2, A), (3, f"{A}，{B}"), (9, A), (26, D)), nodes((2, A), (20, C), (30, D)))
    assert [scores[name] for name in ("repeats", "first", "last")] == [20, 100, 0]
