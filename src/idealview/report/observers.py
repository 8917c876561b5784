"""The observers of one study, each of which says for itself what it knows."""

from typing import Any

from idealview.analysis.findings import Findings


class Observers:
    def __init__(self, findings: Findings) -> None:
        self.false_assumptions = {each.observer: each.false_assumptions for each in findings.models}
        self.by_name = {name: findings.study.observer(name) for name in self.false_assumptions}
        self.limited = [name for name, each in self.by_name.items() if not each.knows_every_object]
        self.knowing_every_object = [name for name in self.by_name if name not in self.limited]

    def further_options(self, name: str) -> dict[str, Any]:
        """Those that are set, and that its own words leave out."""
        observer = self.by_name[name]
        told = {*observer.options_in_words, *observer.tuned}
        if observer.sampling:
            told.add(observer.sampling.option)
        return {key: value for key, value in observer.values.items() if value and key not in told}
