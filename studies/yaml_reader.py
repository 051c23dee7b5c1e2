"""Reads YAML as typed, and remembers the line of each key."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from studies.errors import InputError
from studies.spec import KeyPath, Unquoted

MAX_DEPTH = 20
MAX_VALUES = 500_000
_BEFORE_A_VALUE = re.compile(r"^[ \xa0]*(-[ \xa0]+)*([\w-]+:[ \xa0]+)?", re.MULTILINE)


@dataclass
class Document:
    file: str
    data: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)

    def line_of(self, path: KeyPath) -> int:
        """The line of a key, or of its nearest parent that the file has."""
        return next((self.lines[path[:n]] for n in range(len(path), 0, -1) if path[:n] in self.lines), 1)


class Loader(yaml.SafeLoader):
    """Reads `{text: Is it good?}`, as YAML 1.2 does. PyYAML would end the text at its question mark."""

    _in_text = False

    def scan_plain(self) -> Any:
        self._in_text = True
        token = super().scan_plain()
        self._in_text = False
        return token

    def peek(self, index: int = 0) -> str:
        character = super().peek(index)
        return "a" if character == "?" and self._in_text else character


def read_yaml(text: str, *, file: str) -> Document:
    document = Document(file)
    # JSON may be indented with tabs, which YAML forbids; inside its strings a tab is always escaped.
    text = text.replace("\t", " ") if text.lstrip().startswith("{") else text
    try:
        root = yaml.compose(text, Loader=Loader)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, file) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError("holds a control character; is this a text file?", file=file, line=line) from None
    except RecursionError:
        raise InputError(f"is nested more than {MAX_DEPTH} levels deep", file=file) from None
    except ValueError as error:
        raise InputError(f"not valid YAML: {error}", file=file) from None
    document.data = None if root is None else _value(root, (), document)
    return document


def with_plain_spaces(text: str) -> str:
    """A file copied from a web page has no-break spaces in its indentation and after its keys. Values keep theirs."""
    return _BEFORE_A_VALUE.sub(lambda found: found[0].replace("\xa0", " "), text) if "\xa0" in text else text


def _syntax_error(error: yaml.MarkedYAMLError, file: str) -> InputError:
    cause = f"not valid YAML: {error.problem}"
    if "'\\t'" in cause:
        cause = "not valid YAML: indent with spaces, not tabs"
    elif "mapping values are not allowed" in cause:
        cause += ". Check the indentation, and put quotes around text that holds ': '"
    elif "escape" in cause:
        cause += ". Put text that holds a backslash in single quotes"
    elif error.context and error.context_mark:
        cause += f" ({error.context} that starts on line {error.context_mark.line + 1})"
    return InputError(cause, file=file, line=error.problem_mark.line + 1 if error.problem_mark else None)


def _value(node: yaml.Node, path: KeyPath, document: Document) -> Any:
    line = node.start_mark.line + 1
    document.lines.setdefault(path, line)
    if len(path) > MAX_DEPTH:
        raise InputError(f"is nested more than {MAX_DEPTH} levels deep", file=document.file, line=line)
    if len(document.lines) > MAX_VALUES:
        raise InputError(f"expands to more than {MAX_VALUES:,} values", file=document.file, line=line)
    if isinstance(node, yaml.MappingNode):
        return _mapping(node, path, document)
    if isinstance(node, yaml.SequenceNode):
        return [_value(part, (*path, index), document) for index, part in enumerate(node.value)]
    if node.tag == "tag:yaml.org,2002:null":
        return None
    text = _storable(node.value, document.file, line)
    return text if getattr(node, "style", None) else Unquoted(text)


def _mapping(node: yaml.MappingNode, path: KeyPath, document: Document) -> dict[str, Any]:
    own: dict[str, Any] = {}
    merged: dict[str, Any] = {}
    for key_node, value_node in node.value:
        line = key_node.start_mark.line + 1
        if not isinstance(key_node, yaml.ScalarNode):
            raise InputError("a key must be text. Put quotes around text with { }", file=document.file, line=line)
        key = _storable(key_node.value, document.file, line)
        if key in own:
            first = document.lines[(*path, key)]
            raise InputError(f"'{key}' is given twice; the first is on line {first}", file=document.file, line=line)
        if key != "<<":
            document.lines[(*path, key)] = line
            own[key] = _value(value_node, (*path, key), document)
            continue
        parents = _value(value_node, (*path, key, len(document.lines)), document)
        for parent in parents if isinstance(parents, list) else [parents]:
            if not isinstance(parent, dict):
                raise InputError("'<<' needs a mapping to merge", file=document.file, line=line)
            merged = parent | merged
    return merged | own


def _storable(text: str, file: str, line: int) -> str:
    """Join the surrogate pairs that JSON writes for emoji, and refuse what no database can store."""
    try:
        if "\0" not in text:
            return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        pass
    raise InputError("holds an escape that is not a character", file=file, line=line)
