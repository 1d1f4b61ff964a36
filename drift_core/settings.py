"""The one settings file, and how flags and the last recorded run combine with it."""

import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from drift_core.errors import DriftgateError, UsageError, list_faults
from drift_core.storage.encoding import to_json

FORMAT_VERSION = 1
SETTINGS_VARIABLE = "DRIFTGATE_SETTINGS"
SAMPLE_VARIABLE = "DRIFTGATE_SAMPLE"
UI_URL_VARIABLE = "DRIFTGATE_UI_URL"

_SECTIONS = ("education", "lab", "alerts", "workers")


def settings_path() -> Path:
    return Path(os.environ.get(SETTINGS_VARIABLE) or "driftgate.toml").absolute()


def dagster_home(is_sample: bool = False) -> Path:
    """Where the UI keeps its history. The sample's stays apart from real runs."""
    return Path(os.environ.get("DAGSTER_HOME") or ("dagster_home/sample" if is_sample else "dagster_home")).absolute()


def beside_settings(path: Path) -> Path:
    return settings_path().parent / path.expanduser()


def _path_or_url(location: object) -> object:
    if isinstance(location, str | Path) and "://" not in str(location):
        return str(beside_settings(Path(location)))
    return location


SettingsPath = Annotated[Path, AfterValidator(beside_settings)]
OutputLocation = Annotated[str, BeforeValidator(_path_or_url)]


def read_toml(path: Path, version: int) -> dict[str, Any]:
    """A TOML file that people edit, less its `format_version`. A missing file is an empty one."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise DriftgateError(f"Can't read {path} as UTF-8 TOML: {error}. Mend the file.") from None
    if document.pop("format_version", version) != version:
        raise DriftgateError(f"{path} is not in format version {version}. Upgrade Driftgate to read it.")
    return document


class Section(BaseModel):
    """One table of the settings file. An unknown key is an error, so a typo can't leave a default in force."""

    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True, hide_input_in_errors=True)
    name: ClassVar[str]

    @classmethod
    def written(cls) -> dict[str, Any]:
        path = settings_path()
        if os.environ.get(SETTINGS_VARIABLE) and not path.exists():
            raise DriftgateError(f"{SETTINGS_VARIABLE} names {path}, which does not exist. Create or unset it.")
        document = read_toml(path, FORMAT_VERSION)
        for key, value in document.items():
            if key not in _SECTIONS or not isinstance(value, dict):
                raise DriftgateError(f"{path}: {key!r} is not one of the tables {', '.join(_SECTIONS)}.")
        return dict(document.get(cls.name, {}))

    @classmethod
    def load(cls) -> Self:
        return cls.checked(cls.written())

    @classmethod
    def checked(cls, values: Mapping[str, object]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise UsageError(f"Invalid {cls.name} settings or flags: {list_faults(error)}.") from None


class JobSettings(Section):
    """The settings of a code location: where its data comes from and where its results go."""

    # Together these choose the data, so a flag that sets one replaces them all.
    source_keys: ClassVar[frozenset[str]]

    sample: bool = False
    output: OutputLocation | None = None

    @property
    def output_location(self) -> str:
        default = Path("output/sample" if self.sample else "output") / self.name
        return self.output or str(beside_settings(default))

    @classmethod
    def load(cls, flags: Mapping[str, object] | None = None) -> Self:
        written, flags = cls.written(), flags or {}
        dropped = set(cls.source_keys) if cls.source_keys & flags.keys() else set()
        if flags.get("sample") and not written.get("sample"):
            dropped |= {"output", "decisions"}  # The sample must never replace real results.
        return cls.checked({key: value for key, value in written.items() if key not in dropped} | dict(flags))

    @classmethod
    def load_served(cls) -> Self:
        """For the UI: the data that the settings file names, or else that of the last recorded run."""
        sample = cls._last_flags(is_sample=True)
        if os.environ.get(SAMPLE_VARIABLE):
            return cls.load(sample or {"sample": True})
        if cls.source_keys & cls.written().keys():
            return cls.load()
        real = cls._last_flags(is_sample=False)
        return cls.load(sample if real is None else real)  # Trying the sample must not displace real data.

    @classmethod
    def remember(cls, flags: Mapping[str, object]) -> None:
        if record := cls._last_run_path(bool(flags.get("sample"))):
            draft = record.with_suffix(f".{os.getpid()}")
            draft.write_bytes(to_json({"format_version": FORMAT_VERSION, "flags": flags}))
            draft.replace(record)

    @classmethod
    def _last_flags(cls, is_sample: bool) -> dict[str, object] | None:
        record = cls._last_run_path(is_sample)
        return json.loads(record.read_bytes())["flags"] if record and record.exists() else None

    @classmethod
    def _last_run_path(cls, is_sample: bool) -> Path | None:
        home = os.environ.get("DAGSTER_HOME")
        return Path(home) / f"last_{cls.name}_{'sample' if is_sample else 'run'}.json" if home else None
