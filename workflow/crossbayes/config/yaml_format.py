"""The YAML of study files: scalars follow YAML 1.2, and nesting and aliases are bounded.

PyYAML follows YAML 1.1, in which `0100` is 64, `1:30` is 90, `no` is false and `1e3` is text.
Here `yes`, `no`, `on` and `off` are text, which the schema converts for a boolean key.
"""

import re
from collections.abc import Hashable
from typing import Any

import yaml

MAX_DEPTH = 50
MAX_ALIASED_NODES = 100_000
TAG_PREFIX = "tag:yaml.org,2002:"
DIGITS = "[0-9]+(_[0-9]+)*"
SCALAR_PATTERNS = {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": f"[-+]?{DIGITS}|0x[0-9a-fA-F]+",
    "float": rf"[-+]?({DIGITS}(\.({DIGITS})?)?|\.{DIGITS})([eE][-+]?[0-9]+)?"
    r"|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)",
    "merge": "<<",
}


def parse_yaml(document: bytes | str) -> Any:
    """Return the document's value. Raises `yaml.YAMLError` if it is invalid."""
    return yaml.load(document, _StudyLoader)


def format_yaml(settings: Any, default_flow_style: bool | None = False) -> str:
    """Return text that both `parse_yaml` and a YAML 1.1 parser read as `settings`."""
    return yaml.dump(
        settings,
        Dumper=_StudyDumper,
        sort_keys=False,
        allow_unicode=True,
        width=1000,
        default_flow_style=default_flow_style,
    )


def _build_error(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


class _StudyDumper(yaml.SafeDumper):
    """Quotes text that either version of YAML would read as another type."""


class _StudyLoader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def __init__(self, stream: bytes | str) -> None:
        super().__init__(stream)
        self.depth = 0
        self.aliased_node_count = 0
        # The node count and height of each complete node, with its aliases expanded.
        self.node_sizes: dict[yaml.Node, tuple[int, int]] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()
        self.depth += 1
        self._check_depth(self.depth, event.start_mark)
        node = super().compose_node(parent, index)
        assert node is not None
        self.depth -= 1
        if isinstance(event, yaml.AliasEvent):
            self._check_alias(node, event)
        else:
            self.node_sizes[node] = self._measure_node(node)
        return node

    def _measure_node(self, node: yaml.Node) -> tuple[int, int]:
        if isinstance(node, yaml.ScalarNode):
            return 1, 1
        children = node.value
        if isinstance(node, yaml.MappingNode):
            children = [child for pair in node.value for child in pair]
        sizes = [self.node_sizes[child] for child in children]
        node_count = 1 + sum(count for count, _ in sizes)
        return node_count, 1 + max((height for _, height in sizes), default=0)

    def _check_depth(self, depth: int, mark: Any) -> None:
        if depth > MAX_DEPTH:
            problem = f"values are nested more than {MAX_DEPTH} levels deep; remove the nesting"
            raise _build_error(problem, mark)

    def _check_alias(self, node: yaml.Node, event: yaml.AliasEvent) -> None:
        if node not in self.node_sizes:
            problem = f"the alias *{event.anchor} is inside its own anchor; remove it"
            raise _build_error(problem, event.start_mark)
        node_count, height = self.node_sizes[node]
        self._check_depth(self.depth + height, event.start_mark)
        self.aliased_node_count += node_count
        if self.aliased_node_count > MAX_ALIASED_NODES:
            problem = f"aliases expand to more than {MAX_ALIASED_NODES:,} values; use fewer aliases"
            raise _build_error(problem, event.start_mark)

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen_keys = set()
        for index, (key_node, value_node) in enumerate(node.value):
            key = "<<" if key_node.tag == f"{TAG_PREFIX}merge" else self.construct_object(key_node)
            if not isinstance(key, Hashable):
                raise _build_error("a key is a list or a block; use a name", key_node.start_mark)
            if key in seen_keys:  # PyYAML would keep the last
                problem = f"'{key_node.value}' is given twice; keep one"
                raise _build_error(problem, key_node.start_mark)
            seen_keys.add(key)
            if key == "name" and value_node.tag in (f"{TAG_PREFIX}int", f"{TAG_PREFIX}float"):
                # A name such as 007 or 1.10 keeps its spelling.
                text_node = yaml.ScalarNode(f"{TAG_PREFIX}str", value_node.value)
                self.node_sizes[text_node] = (1, 1)
                node.value[index] = (key_node, text_node)
        return node

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except ValueError, KeyError, AttributeError, IndexError:
            problem = f"{node.value!r:.40} is not a valid {node.tag.removeprefix(TAG_PREFIX)}"
            raise _build_error(problem, node.start_mark) from None

    def construct_yaml_int(self, node: yaml.ScalarNode) -> int:
        text = self.construct_scalar(node)
        return int(text, 16 if text.startswith("0x") else 10)


_StudyLoader.add_constructor(f"{TAG_PREFIX}int", _StudyLoader.construct_yaml_int)
for _type_name, _pattern in SCALAR_PATTERNS.items():
    for _class in (_StudyLoader, _StudyDumper):
        _class.add_implicit_resolver(TAG_PREFIX + _type_name, re.compile(f"({_pattern})$"), None)
