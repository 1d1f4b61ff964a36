"""The one parser of times. Each cell is read by itself, so no file's other rows can change its meaning."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from drift_core.statistics.values import Floats
from drift_core.tables.cells import as_text

Times = NDArray[np.datetime64]

_STARTS_WITH_A_DATE = r"\d{4}[-/.]?\d\d?[-/.]?\d"
_ENDS_WITH_A_ZONE = r"[T ]\d[\d:.]* ?(?:Z|[+-]\d\d(?::?\d\d)?)$"
# Twelve digits that start with 20 are more likely 202503011000 than the milliseconds of a day in 1976.
_EPOCH, _NOT_EPOCH = r"\d{9,}(\.\d+)?", r"20\d{10}"
# Outside these a time is a placeholder, such as 0001-01-01 or infinity.
_EARLIEST, _LATEST = np.datetime64("1700", "us"), np.datetime64("2255", "us")
_NO_TIME = np.datetime64("NaT", "us")


def local_times(cells: pa.ChunkedArray, zone: str, time_format: str | None) -> Times:
    """Each cell's time on the clocks of this zone, or NaT. A time that names no zone is taken to be in this one."""
    if pa.types.is_string(cells.type) and not time_format:
        # Most logs are all of one of these forms, which pyarrow reads many times faster.
        for kind in (pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
            with suppress(pa.ArrowInvalid):
                cells.slice(0, 1).cast(kind)
                cells = cells.cast(kind)
                break
    if not pa.types.is_temporal(cells.type):
        return _from_text(
            as_text(cells.cast(pa.string()).to_pandas() if pa.types.is_integer(cells.type) else cells.to_pandas()),
            zone,
            time_format,
        )
    times = _believable(cells.cast(pa.timestamp("us"), safe=False).to_numpy())
    return _from_utc(times, zone) if getattr(cells.type, "tz", None) else times


def _from_text(text: pd.Series, zone: str, time_format: str | None) -> Times:
    times: Times = np.full(len(text), _NO_TIME)
    if time_format:
        times = _parsed(text, time_format)
        times = _from_utc(times, zone) if "%z" in time_format.lower() else times
        text = text.where(np.isnat(times))

    is_number = text.str.fullmatch(_EPOCH).to_numpy()
    is_epoch = is_number & ~text.str.fullmatch(_NOT_EPOCH).to_numpy()
    times[is_epoch] = _from_utc(_from_epoch(pa.array(text[is_epoch]).cast(pa.float64()).to_numpy()), zone)

    is_iso = ~is_number & text.str.match(_STARTS_WITH_A_DATE).to_numpy()
    iso = text[is_iso].str.replace(",", ".").str.replace(r" ?(UTC|z)$", "Z", regex=True)
    parsed = _parsed(iso, "ISO8601")
    times[is_iso] = np.where(iso.str.contains(_ENDS_WITH_A_ZONE), _from_utc(parsed, zone), parsed)
    return times


def _parsed(text: pd.Series, time_format: str) -> Times:
    """In UTC if the text names a zone, and otherwise as it is written."""
    times = pd.to_datetime(text, format=time_format, errors="coerce", utc=True)
    return _believable(times.dt.tz_localize(None).to_numpy("datetime64[us]"))


def _from_epoch(numbers: Floats) -> Times:
    """Seconds, or thousandths of them and so on: only one of these falls between 1973 and 2255."""
    seconds = numbers / 1000 ** ((np.log10(numbers.clip(1e8, 1e30)) - 8) // 3)
    return np.where((seconds >= 1e8) & (seconds < 9e9), seconds * 1e6, np.nan).astype("datetime64[us]")


def _believable(times: Times) -> Times:
    return np.where((times >= _EARLIEST) & (times < _LATEST), times, _NO_TIME)


def _from_utc(times: Times, zone: str) -> Times:
    return times if zone == "UTC" else pd.DatetimeIndex(times, tz="UTC").tz_convert(zone).tz_localize(None).to_numpy()
