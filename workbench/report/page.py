"""What the HTML reports share: the template engine, the style sheet and coloured code."""

from importlib import resources

import jinja2
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name


def rendered(template: str, **values: object) -> str:
    folder = resources.files("workbench.report")
    loader = jinja2.FunctionLoader(lambda name: (folder / name).read_text("utf-8"))
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    colours = HtmlFormatter(style="friendly", nobackground=True).get_style_defs(".code")
    return environment.get_template(template).render(code_style=Markup(colours), **values)


def coloured(source: str, language: str) -> Markup:
    lexer = get_lexer_by_name(language, stripnl=False)
    return Markup(highlight(source, lexer, HtmlFormatter(nowrap=True)))
