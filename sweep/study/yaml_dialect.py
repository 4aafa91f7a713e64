"""How ruamel.yaml is set up for study files. Each subclass says why the library's own class will not do."""

import re
import sys
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer, ComposerError
from ruamel.yaml.emitter import Emitter
from ruamel.yaml.events import AliasEvent
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scanner import Scanner

TAG_PREFIX = "tag:yaml.org,2002:"
_STARTS_WITH_POINT = re.compile(r"[-+]?\.[0-9]")


def reader() -> YAML:
    yaml = YAML(typ="safe", pure=True)  # its optional C parser knows only YAML 1.1
    yaml.Scanner = _Scanner
    yaml.Composer = _Composer
    yaml.Resolver = _Resolver
    return yaml


def writer() -> YAML:
    yaml = YAML(typ="safe", pure=True)
    yaml.Resolver = _QuotingResolver
    yaml.Emitter = _Emitter
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.version = (1, 1)  # which puts quotes around `no` and `14:00`
    return yaml


def implied_type(text: str) -> str:
    """The type of a value that is written without quotes or a tag, such as `int` or `str`."""
    return str(_RESOLVER.resolve(ScalarNode, text, (True, False))).removeprefix(TAG_PREFIX)


class _Scanner(Scanner):
    """Reads `{route:[a, b]}` as YAML 1.2 does: a colon before a bracket or a comma ends the key."""

    def scan_plain(self) -> Any:
        token = super().scan_plain()
        is_in_braces = self.flow_context[-1:] == ["{"]
        if is_in_braces and len(token.value) > 1 and token.value.endswith(":"):
            token.value = token.value.removesuffix(":").rstrip()
            self.reader.pointer -= 1
            self.reader.index -= 1
            self.reader.column -= 1
        return token


class _Composer(Composer):
    """Refuses an anchor that is defined twice. YAML allows that, but in a study it is a slip in copying."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.parser.peek_event()
        if event.anchor in self.anchors and not isinstance(event, AliasEvent):
            first = self.anchors[event.anchor].start_mark
            context = f"found duplicate anchor {event.anchor!r}; first occurrence"
            raise ComposerError(context, first, "second occurrence", event.start_mark)
        return super().compose_node(parent, index)


class _Resolver(VersionedResolver):
    """YAML 1.2 whatever the file declares, so that `no` and `14:00` stay text. Also reads .5e3 as a number."""

    processing_version = (1, 2)

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        if kind is ScalarNode and _STARTS_WITH_POINT.match(value):
            value = value.replace(".", "0.", 1)
        return super().resolve(kind, value, implicit)


_RESOLVER = _Resolver()


class _QuotingResolver(VersionedResolver):
    """Text gets quotes if either version of YAML would take it for something else."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = _RESOLVER.resolve(kind, value, implicit)
        if tag == self.DEFAULT_SCALAR_TAG:
            return super().resolve(kind, value, implicit)
        return tag


class _Emitter(Emitter):
    """Keeps a value on its key's line, and quotes a colon within brackets, which some readers of YAML refuse."""

    best_width: int

    def write_plain(self, text: Any, split: Any = True) -> None:
        width = self.best_width
        self.best_width = sys.maxsize
        super().write_plain(text, split)
        self.best_width = width

    def analyze_scalar(self, scalar: Any) -> Any:
        analysis = super().analyze_scalar(scalar)
        if ":" in scalar:
            analysis.allow_flow_plain = False
        return analysis
