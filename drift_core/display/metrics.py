"""Gauges in Prometheus's text format. Each package names its own in the entry points `driftgate.metrics`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import metadata

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from drift_core.errors import DriftgateError
from drift_core.storage.lineage import DISTRIBUTION


@dataclass(frozen=True)
class Gauge:
    name: str
    meaning: str

    def at(self, value: float, **labels: str) -> "Sample":
        return Sample(self, float(value), labels)


@dataclass(frozen=True)
class Sample:
    gauge: Gauge
    value: float
    labels: dict[str, str]


_READABLE = Gauge(
    "inputs_readable", "0 if this part's settings or inputs can't be read, so that its gauges are missing."
)


def exposition() -> bytes:
    registry = CollectorRegistry()
    registry.register(_Published())
    return generate_latest(registry)


class _Published(Collector):
    def collect(self) -> Iterable[GaugeMetricFamily]:
        families: dict[Gauge, GaugeMetricFamily] = {}
        for sample in _samples():
            new = GaugeMetricFamily(f"driftgate_{sample.gauge.name}", sample.gauge.meaning, labels=list(sample.labels))
            families.setdefault(sample.gauge, new).add_metric(list(sample.labels.values()), sample.value)
        return families.values()


def _samples() -> Iterator[Sample]:
    for part in metadata.distribution(DISTRIBUTION).entry_points.select(group="driftgate.metrics"):
        try:
            yield from [*part.load()(), _READABLE.at(True, part=part.name)]
        except DriftgateError:
            yield _READABLE.at(False, part=part.name)
