"""What the decoder asks of an LM, be it a checkpoint or an untrained chat model."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol

from dtels.data_modules.schema import Event, Topic
from dtels.data_modules.text.granularity import Granularity
from dtels.data_modules.text.vectors import Floats
from dtels.model.events.story import Story
from dtels.model.prompts.ballots import Ballot


class Voter(Protocol):
    def opinions(self, ballots: Sequence[Ballot]) -> list[Floats]:
        """For each ballot, what to add to the prior's log-odds of each option."""


class LanguageModel(Voter, Protocol):
    tally: Counter[str]
    """What has happened so far, such as answers that could not be used."""

    def count(self, story: Story, granularity: Granularity) -> str:
        """Its answer to how many nodes this granularity means."""

    def write(self, topic: Topic, nodes: Sequence[tuple[Granularity, Event]]) -> list[str]:
        """A line for each node, not yet checked. It is empty where the model gave none."""
