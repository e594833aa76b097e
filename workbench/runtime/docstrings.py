"""The descriptions of settings, which are written once, in numpydoc's "Parameters" sections."""

import inspect
import re
import textwrap
from typing import NamedTuple

_HEADING = "Parameters\n----------\n"
_SECTION = re.compile(r"\n\n(?=[A-Z][\w ]*\n-{3,}\n)")
_ENTRY = re.compile(r"^(\S+)(?: : (.*))?\n((?: +.*\n?)+)", re.MULTILINE)


class Setting(NamedTuple):
    kind: str
    text: str


class Docstring(NamedTuple):
    """The opening `prose`, the `settings` by name, and the `other_sections`."""

    prose: str
    settings: dict[str, Setting]
    other_sections: list[str]

    @classmethod
    def of(cls, owner: type) -> "Docstring":
        prose, *sections = _SECTION.split(inspect.cleandoc(owner.__doc__ or ""))
        listed = "".join(section for section in sections if section.startswith(_HEADING))
        settings = {
            name: Setting(kind, textwrap.dedent(text).strip())
            for name, kind, text in _ENTRY.findall(listed)
        }
        return cls(prose, settings, [each for each in sections if not each.startswith(_HEADING)])

    def __str__(self) -> str:
        entries = (
            f"{name} : {kind}\n{textwrap.indent(text, '    ')}"
            for name, (kind, text) in self.settings.items()
        )
        return "\n\n".join([self.prose, _HEADING + "\n".join(entries), *self.other_sections])


def inherit_settings(cls: type) -> None:
    """Add to a new class's docstring the settings that its ancestors describe.

    The nearest description counts. A field that the class fixes, with `init=False`, is left out.
    """
    own = Docstring.of(cls)
    type.__setattr__(cls, "_own_settings", own.settings)
    found: dict[str, Setting] = {}
    for ancestor in cls.__mro__:
        for name, setting in vars(ancestor).get("_own_settings", {}).items():
            if getattr(vars(cls).get(name), "init", True):
                found.setdefault(name, setting)
    if own.prose and found != own.settings:
        positional = [name for name in getattr(cls, "__match_args__", ()) if name in found]
        cls.__doc__ = str(own._replace(settings={name: found[name] for name in positional} | found))
