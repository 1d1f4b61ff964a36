"""Self-contained HTML pages from templates, with every value escaped."""

from functools import cache

import jinja2

from drift_core.display.markdown import png_uri


def render(packages: str | tuple[str, ...], template: str, /, **values: object) -> bytes:
    """Templates are looked for in each package's `templates` folder, and then in this one's."""
    environment = _environment((packages,) if isinstance(packages, str) else packages)
    return environment.get_template(template).render(values).encode()


@cache
def _environment(packages: tuple[str, ...]) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(each) for each in (*packages, "drift_core.display")]),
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
