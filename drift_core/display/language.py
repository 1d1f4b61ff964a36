"""Sentences in every language at once, so that a result computed today can be read in either tomorrow."""

import gettext
import io
import string
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any, Literal, get_args

Language = Literal["en", "pt-BR"]
LANGUAGES: tuple[Language, ...] = get_args(Language)

_MARKS = {"en": {}, "pt-BR": str.maketrans(".,", ",.")}


@dataclass(frozen=True)
class Text:
    by_language: dict[Language, str]

    def __str__(self) -> str:
        return self.by_language["en"]

    def __getitem__(self, language: Language) -> str:
        return self.by_language[language]

    @classmethod
    def joined(cls, parts: "list[Text | str]", separator: str = " ") -> "Text":
        """A plain string is the same in every language."""
        return cls({each: separator.join(in_language(part, each) for part in parts) for each in LANGUAGES})


def in_language(value: Text | str, language: Language) -> str:
    return value[language] if isinstance(value, Text) else value


@dataclass(frozen=True)
class Phrasebook:
    """A package's gettext catalogues: `locale/<language>.po`. Templates are Python's, as in "{count:,} rows"."""

    package: str

    def __call__(self, template: str, /, **values: object) -> Text:
        return Text({language: self.say(language, template, **values) for language in LANGUAGES})

    def say(self, language: Language, template: str, /, **values: object) -> str:
        return _Formatter(language).format(_catalogue(self.package, language).gettext(template), **values)


def number(value: float, spec: str, language: Language) -> str:
    """With the language's decimal and thousands marks."""
    return format(value, spec).translate(_MARKS[language])


def preferred_language(accept_language: str, fallback: Language) -> Language:
    """The first that a browser asks for, which lists them in its order of preference."""
    by_family = {language[:2]: language for language in LANGUAGES}
    asked = (part.strip()[:2].lower() for part in accept_language.split(","))
    return next((by_family[family] for family in asked if family in by_family), fallback)


class _Formatter(string.Formatter):
    def __init__(self, language: Language) -> None:
        self._language = language

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Text | str):
            return in_language(value, self._language)
        return number(value, format_spec, self._language)


@cache
def _catalogue(package: str, language: Language) -> gettext.NullTranslations:
    """Compiled in memory, so that no compiled file can fall behind its source."""
    if language == "en":
        return gettext.NullTranslations()
    from babel.messages import mofile, pofile  # Late: a command that says nothing in Portuguese needs none of it.

    source, compiled = resources.files(package) / "locale" / f"{language.replace('-', '_')}.po", io.BytesIO()
    mofile.write_mo(compiled, pofile.read_po(io.BytesIO(source.read_bytes())))
    return gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))
