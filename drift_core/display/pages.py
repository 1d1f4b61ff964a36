"""Self-contained HTML pages from templates, with every value escaped."""

from functools import cache

import jinja2

from drift_core.display.markdown import png_uri


def render(package: str, template: str, **values: object) -> bytes:
    return _environment(package).get_template(template).render(values).encode()


@cache
def _environment(package: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package), jinja2.PackageLoader("drift_core.display")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        png=png_uri,
        number=lambda value, digits=0: f"{value:,.{digits}f}",
        percent=lambda value, digits=0: f"{value:.{digits}%}",
    )
    return environment
