import pytest

from dtels.data_modules.errors import InputError
from dtels.data_modules.text.granularity import PHRASINGS, Granularity


@pytest.mark.parametrize(
    ("given", "count"),
    [
        ("7", 7),
        ("１２", 12),
        ("给我八个节点", 8),
        ("二十条", 20),
        ("top 3", 3),
        ("八大看点", 8),
        ("前十五", 15),
        ("12 major developments", 12),
        ("twenty-five nodes", 25),
        ("a dozen events", 12),
        ("不超过18", 18),
        ("fewer than 10", 9),
        ("两百零五条", 205),
        ("五六条", 6),
        ("5-8", 8),
        ("给我一个简略的时间线", 5),
        ("十分詳盡", 33),
        ("簡略", 5),
        ("一天一天写", 33),
        ("N", 33),
        ("不要太详细", 5),
        ("less detail", 5),
        ("a thorough chronology", 33),
        ("别啰嗦", 5),
        ("细枝末节就不要了", 5),
        ("颗粒度小一些", 33),
        ("low granularity", 5),
        ("broad strokes are fine", 5),
        ("特别详细", 33),
        ("一个都别落下", 33),
        ("don't skip the small stuff", 33),
        ("skip the small stuff", 5),
        ("长话短说", 5),
        ("long story short", 5),
        ("上一版太笼统了", 33),
        ("that was too long", 5),
        ("not too long", 5),
        ("as long as possible", 33),
        ("anything, as long as it's quick", 5),
        ("I want something in between", 10),
        ("the start, the end and everything in between", 33),
        ("anything but brief", 33),
        ("与其求简，不如尽量完整", 33),
        ("不怕长，就怕缺", 33),
        ("more than the headlines", 33),
    ]
    + [(words, count) for grain, count in (("coarse", 5), ("medium", 10), ("fine", 33)) for words in PHRASINGS[grain]],
)
def test_granularities(given, count):
    assert Granularity.parse(given).count_by_rule(fine_count=33) == count


@pytest.mark.parametrize(
    "given", ["0", "-3", "2.5", "", "100000", "banana", "十几个", "第3条", "5条或者20个节点", "200字以内"]
)
def test_bad_granularities_are_refused(given):
    with pytest.raises(InputError, match="granularity"):
        Granularity.parse(given).count_by_rule(33)


@pytest.mark.parametrize("given", ["近两周的大事", "每周2条", "2023年的要点", "last 6 months", "one per day", "按月"])
def test_a_span_of_time_or_a_rate_is_never_taken_for_a_count(given):
    with pytest.raises(InputError, match="--since"):
        Granularity.parse(given)


@pytest.mark.parametrize(
    ("given", "meaning"), [("八大看点", "a count of 8, and gave 8"), ("簡略", "coarse, and gave 5")]
)
def test_the_command_says_how_it_understood_words(cli, sample, given, meaning):
    assert (
        f"'{given}' is understood as {meaning} nodes" in cli("summarize", sample / "test", "--granularity", given).err
    )
