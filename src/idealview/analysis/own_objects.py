"""One design out of the findings of participants who each had objects of their own."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from idealview.analysis.findings import Findings
from idealview.analysis.rows import grouped


def joined_designs(findings: Sequence[Findings]) -> list[Findings]:
    """Findings whose objects everyone shared pass through as they are."""

    def design(each: Findings) -> object:
        return repr(each.labels) if each.study.design.objects_by_participant else each

    return [
        _joined(parts) if parts[0].study.design.objects_by_participant else parts[0]
        for parts in grouped(findings, design).values()
    ]


def _joined(parts: list[Findings]) -> Findings:
    """Each model's threshold is marked with the participant whose objects it was measured on."""
    owned = [(who, part) for part in parts for who in part.trials.participant.unique()]
    displays = {repr(display): display for part in parts for display in part.displays}
    return replace(
        parts[0],
        gallery=[(f"Participant {owned[0][0]} · {title}", row) for title, row in parts[0].gallery],
        models=[replace(model, participant=who) for who, part in owned for model in part.models],
        participant_energies={who: part.energies for who, part in owned},
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
        people=[person for part in parts for person in part.people],
        trials=pd.concat([part.trials for part in parts], ignore_index=True),
        scores=pd.concat([part.scores for part in parts], ignore_index=True),
        displays=list(displays.values()),
        resemblances=[person for part in parts for person in part.resemblances],
        session_studies={key: s for part in parts for key, s in part.session_studies.items()},
        session_facts={key: f for part in parts for key, f in part.session_facts.items()},
    )
