from string import Formatter

import pytest
from babel.numbers import format_decimal

from drift_core.display.language import number, preferred_language
from tests.phrases import CATALOGUES, phrases_of, translations_in


def fields(template):
    return sorted((name, spec) for _, name, spec, _ in Formatter().parse(template) if name)


@pytest.mark.parametrize(("catalogue", "package"), CATALOGUES.items())
def test_a_catalogue_has_every_phrase_with_its_figures_and_no_other(catalogue, package):
    translations = translations_in(catalogue)
    assert translations.keys() == set(phrases_of(package))
    assert [each for each, said in translations.items() if not said or fields(said) != fields(each)] == []


@pytest.mark.parametrize("value", [34629, -1234567.89, 0.25])
def test_numbers_are_as_the_unicode_locale_data_has_them(value):
    assert number(value, ",.2f", "pt-BR") == format_decimal(value, "#,##0.00", locale="pt_BR")


@pytest.mark.parametrize(("asked", "chosen"), [("pt-PT,en;q=0.8", "pt-BR"), ("de,en-GB;q=0.7", "en"), ("de", "pt-BR")])
def test_the_browsers_first_known_language_wins(asked, chosen):
    assert preferred_language(asked, "pt-BR") == chosen
