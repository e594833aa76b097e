"""Sphinx's settings. `make docs` builds the site."""

import sys
import tomllib
from pathlib import Path

from pygments.lexers.special import TextLexer
from sphinx.highlighting import lexers

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

project = "R-interop workbench"
release = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]

extensions = ["myst_parser", "scripts.manual.site"]
myst_enable_extensions = ["deflist"]
myst_heading_anchors = 3
# Plain quotes and dashes, since the pages quote options and messages.
smartquotes = False
highlight_language = "text"
lexers["output"] = TextLexer()

html_theme = "furo"
html_title = f"{project} {release}"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_show_copyright = False
html_copy_source = False
html_use_index = False
