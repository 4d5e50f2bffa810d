"""Whether a written line says only what its sources say. The prior judges each seam, and an LM adds its opinion."""

import numpy as np
from scipy.special import log_expit

from dtels.data_modules.schema import Event
from dtels.data_modules.text.chinese import figures, simplified
from dtels.data_modules.text.words import bigrams, tokens, width
from dtels.model.prior.network import Network
from dtels.model.reports.lines import MAX_WIDTH, is_whole, lines_of
from dtels.model.support.seams import seam_inputs

SUPPORTED = 1.5
"""The log-odds from which a line stands. It was set so that the prior alone stops 97% of subtly false lines."""
MOST_NEW_TOKENS = 4
"""A line with more characters or words that no source has is not the sources'."""
ANCHOR = 0.25
"""A line tells its event if it shares this much with one of its statements."""
UNFINISHED_CHARACTER = "\ufffd"


def support(line: str, event: Event, judge: Network) -> float:
    """The log-odds that the line is true to the event's reports, which it is if each of its seams is."""
    if not is_admissible(line, event):
        return -np.inf
    if any(line in lines_of(statement, frozenset()) for statement, _ in [(event.text, ""), *event.reports]):
        return SUPPORTED + 1  # It is cut as the sources' own lines are.
    log_chance = min(float(log_expit(judge(seam_inputs(line, source_texts(event)))).sum()), -1e-6)
    return log_chance - float(np.log1p(-np.exp(log_chance)))


def is_admissible(line: str, event: Event) -> bool:
    """What no opinion can overrule: it is one whole line, in the sources' words and with their figures."""
    has_their_figures = figures(simplified(line)) <= figures(simplified(" ".join(source_texts(event))))
    return is_whole(line) and not is_hopeless(line, event) and has_their_figures


def tells(line: str, event: Event) -> bool:
    """Whether a line tells this event, and not only some other thing in a lead."""
    written = bigrams(simplified(line).lower())
    statements = (bigrams(simplified(text).lower()) for text in [event.text, *(text for text, _ in event.reports)])
    return any(len(written & told) >= ANCHOR * min(len(written), len(told)) for told in statements)


def is_hopeless(beginning: str, event: Event) -> bool:
    """Whether no line that begins so is admissible."""
    beginning = beginning.rstrip(UNFINISHED_CHARACTER)
    is_long = width(beginning) > max(MAX_WIDTH, width(event.text))
    return is_long or "\n" in beginning or len(_new_tokens(beginning, event)) > MOST_NEW_TOKENS


def source_texts(event: Event) -> list[str]:
    return [event.text, event.passage, *(text for report in event.reports for text in report)]


def _new_tokens(line: str, event: Event) -> set[str]:
    return set(tokens(simplified(line))).difference(tokens(simplified(" ".join(source_texts(event)))))
