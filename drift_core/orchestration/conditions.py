"""Automation conditions for what Dagster's own can't see, such as a file that was deleted."""

from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from typing import Any

import dagster as dg
from dagster._daemon.asset_daemon import set_auto_materialize_paused

# The partitions of which each named fact is true.
Facts = Mapping[str, Collection[str]]
# Stands for an asset that has no partitions.
WHOLE = ""


class Survey:
    """Gathers facts once a tick, and offers each as a condition that the UI shows by its name."""

    def __init__(self, gather: Callable[[dg.DagsterInstance], Facts]) -> None:
        self._gather = gather
        self._time: datetime | None = None
        self._facts: Facts = {}

    def finds(self, fact: str) -> dg.AutomationCondition[Any]:
        return _Fact(fact, self)

    def facts(self, context: dg.AutomationContext[Any]) -> Facts:
        if self._time != context.evaluation_time:
            self._facts, self._time = self._gather(context.asset_graph_view.instance), context.evaluation_time
        return self._facts


class _Fact(dg.AutomationCondition[Any]):
    def __init__(self, name: str, survey: Survey) -> None:
        self._name, self._survey = name, survey

    @property
    def name(self) -> str:
        return self._name

    def evaluate(self, context: dg.AutomationContext[Any]) -> dg.AutomationResult[Any]:
        partitions = set(self._survey.facts(context).get(self._name, ()))
        if not context.partitions_def:
            return dg.AutomationResult(context, context.candidate_subset if partitions else context.get_empty_subset())
        return dg.AutomationResult(
            context, context.candidate_subset.compute_intersection_with_partition_keys(partitions)
        )


def show_automation_as_it_is(instance: dg.DagsterInstance, sensor: str) -> None:
    """A job's page says "Auto-materialize off" by an old switch, which has no other effect where sensors are used."""
    if instance.auto_materialize_use_sensors and instance.schedule_storage:
        is_running = any(state.is_running for state in instance.all_instigator_state() if state.name == sensor)
        set_auto_materialize_paused(instance, not is_running)
