"""The release's columns, and SIOPE's names for them."""

from education_finance_assets.method.declarations import (
    CODE,
    EDUCATION_SHARE,
    FUNDEB_PAY_SHARE,
    FUNDEB_UNSPENT_SHARE,
    MDE_SHARE,
    NAME,
    POPULATION,
    STATE,
    VALUE,
    YEAR,
)

INDICATORS = {
    56: VALUE,
    24: MDE_SHARE,
    35: EDUCATION_SHARE,
    67: FUNDEB_PAY_SHARE,
    27: FUNDEB_UNSPENT_SHARE,
}
RELEASE_COLUMNS = (CODE, YEAR, NAME, STATE, POPULATION, *INDICATORS.values())

SIOPE_CODE = "cod_muni"
# A pivoted export has a column per indicator, titled with its number.
ALIASES = {"num_ano": YEAR, "sig_uf": STATE, SIOPE_CODE: CODE, "nom_muni": NAME, "num_popu": POPULATION} | {
    str(number): column for number, column in INDICATORS.items()
}
KIND, PERIOD, DECLARED_ON, INDICATOR, INDICATOR_VALUE = "tipo", "num_peri", "dat_decl", "cod_indi", "val_indi"
FULL_YEAR = 6

KNOWN = (*RELEASE_COLUMNS, *ALIASES, KIND, PERIOD, DECLARED_ON, INDICATOR, INDICATOR_VALUE)
# What a header is recognised by. A bare number could as well be a cell of data.
HEADER_NAMES = tuple(name for name in KNOWN if not name.isdigit())
