"""A topic's texts as sparse vectors over one vocabulary."""

from dtels.data_modules.text.vectors import inverse_frequency, term_matrix, vocabulary_of
from dtels.model.reports.reports import Reports

BODY_READ = 800
"""How much of a body is compared with other texts."""


class Terms:
    """`lines` has a row for each candidate; `headlines`, `leads` and `bodies` have one for each article."""

    def __init__(self, found: Reports) -> None:
        lines, headlines = [candidate.text for candidate in found.candidates], [a.headline for a in found.articles]
        self.vocabulary = vocabulary_of([*dict.fromkeys(lines), *headlines, found.title])
        self.lines, self.headlines = term_matrix(lines, self.vocabulary), term_matrix(headlines, self.vocabulary)
        self.leads = term_matrix([f"{a.headline} {a.lead}" for a in found.articles], self.vocabulary)
        self.bodies = term_matrix([a.body[:BODY_READ] for a in found.articles], self.vocabulary)
        self.title = term_matrix([found.title], self.vocabulary).toarray()[0]
        self.weights = inverse_frequency(self.leads)
