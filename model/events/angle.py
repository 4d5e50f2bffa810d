"""How far each event is of a reader's angle, by the angle's words in its line and its reports."""

from collections.abc import Sequence

import numpy as np

from dtels.data_modules.schema import Event, Topic
from dtels.data_modules.text.chinese import simplified, tagged
from dtels.data_modules.text.vectors import Floats, inverse_frequency, term_matrix, vocabulary_of

PART_WEIGHTS = {"line": 1.0, "statements": 0.3, "passages": 0.2}
CHARACTER_WEIGHT = 0.6
"""A character of the angle's counts for this much of a word: 索赔 and 获赔 are of 赔偿 too."""


def angle_shares(topic: Topic, events: Sequence[Event]) -> Floats:
    """From 0 to 1. All are 0 if no event has a word of the angle."""
    if not topic.focus or not events:
        return np.zeros(len(events))
    focus = " ".join(word for word, tag in tagged(simplified(topic.focus)) if tag[0] not in "upcr")
    parts = {
        "line": [simplified(event.text) for event in events],
        "statements": [" ".join(text for text, _ in event.reports) for event in events],
        "passages": [" ".join(passage for _, passage in event.reports) for event in events],
    }
    ids = vocabulary_of([focus], characters=True)
    is_word = np.isin(ids, vocabulary_of([focus])) | (len(focus) == 1)
    held = {name: term_matrix(texts, ids, characters=True) for name, texts in parts.items()}
    if not any((matrix @ is_word.astype(float)).any() for matrix in held.values()):
        return np.zeros(len(events))
    direct = np.zeros(len(events))
    for name, matrix in held.items():
        # A term that most events have, as the topic's name, tells none of them apart.
        rarity = (inverse_frequency(matrix) - 1) * np.where(is_word, 1, CHARACTER_WEIGHT)
        direct += PART_WEIGHTS[name] * (matrix @ rarity)
    return direct / (direct.max() + 1e-9)
