"""The year's page in headless Chromium, and users' text wherever it is shown."""

import csv

import pytest
from markdown_it import MarkdownIt

from education_finance_assets.method.declarations import VALUE
from tests.education.support import OUT, materialise, pin, towns
from tests.support import read_json, write_settings

NAMES = ["=1+1", "<script>window.ran = 1</script>|![x](http://x.invalid)", "Água Boa"]


@pytest.fixture
def release():
    rows = towns({2021: 1, 2022: 1, 2023: 1})
    rows.loc[600:602, "municipality_name"] = NAMES
    rows.loc[600:602, "state_code"] = ["SP", "BA", "BA"]
    is_faulty = (rows["year"] == 2023) & (rows.index % 4 == 0)
    rows.loc[is_faulty, VALUE] *= 3
    return pin(rows.assign(form=is_faulty.map({True: NAMES[1], False: "usual"})))


def show(page, year):
    page.goto((OUT / f"{year}/report.html").absolute().as_uri())
    assert page.evaluate("window.ran") is None
    page.set_viewport_size({"width": 375, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    return page.inner_text("main")


def test_a_queue_can_be_searched_filtered_and_sorted(release, page):
    materialise(release, 2022)
    entries = read_json(OUT / "2022/review_queue.json")["review_queue"]
    text = show(page, 2022)

    def names():
        return page.locator("#peers li:visible strong").all_inner_texts()

    assert names() == [entry["municipality_name"] for entry in entries]
    assert set(NAMES) <= set(names())
    declared, peers, past = (f"R$\xa0{entries[0][f'{key}_brl']:,.0f}" for key in ("declared", "peer_median", "past"))
    assert f"Declared {declared} per student; similar municipalities about {peers}; last year {past}." in text
    assert "Intended use" in text
    assert release["manifest_sha256"] in text

    page.select_option("#sort", "value")
    assert names() == [entry["municipality_name"] for entry in sorted(entries, key=lambda e: -e["declared_brl"])]
    page.select_option("#state", "BA")
    assert set(names()) == {entry["municipality_name"] for entry in entries if entry["state_code"] == "BA"}
    page.fill("#search", "AGUA")
    assert names() == ["Água Boa"]


def test_a_blocked_page_explains_itself_and_names_nobody(release, page):
    write_settings(education={"limits": {"psi": 0.3}})
    materialise(release, 2023)
    text = show(page, 2023)
    assert f"The 150 rows whose form is {NAMES[1]}" in text
    assert "These limits differ from the defaults: psi" in text
    assert "education-finance decide --year 2023 --quarantine 'form=<script>" in text
    assert page.locator("#gates tr").count() == 15
    assert page.evaluate("document.querySelector('img').naturalWidth") > 0
    assert "Exemplo" not in page.content()


@pytest.mark.parametrize(("locale", "separator"), [("en", ","), ("pt-BR", ";")])
def test_the_csv_suits_excel(release, locale, separator):
    materialise(release | {"excel_locale": locale}, 2022)
    content = (OUT / "2022/review_queue.csv").read_bytes()
    rows = list(csv.DictReader(content.decode("utf-8-sig").splitlines(), delimiter=separator))
    assert content.startswith(b"\xef\xbb\xbf")
    assert {"'=1+1", "Água Boa"} <= {row["municipality_name"] for row in rows}
    assert min(float(row["robust_z"].replace(",", ".")) for row in rows) < -3.5


def test_names_stay_text_in_dagsters_markdown(release):
    shown = [
        MarkdownIt().enable("table").render(entry.md_str)
        for year in (2022, 2023)
        for event in materialise(release, year).get_asset_materialization_events()
        for key, entry in event.materialization.metadata.items()
        if key in ("preview", "explanations")
    ]
    assert sum("&lt;script&gt;window.ran = 1&lt;/script&gt;|![x]" in html for html in shown) >= 3
    assert not any(tag in html for html in shown for tag in ("<script", "<img", "<a "))
