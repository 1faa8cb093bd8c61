"""JUnit XML, which CI servers show as tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from fpnet.base.errors import FpnetError, naming
from fpnet.base.files import replacing

_OPENING = b'<testsuite name="fpnet'


@dataclass(frozen=True)
class TestCase:
    group: str
    name: str
    failure: str | None
    properties: Mapping[str, object]
    seconds: float = 0


def write_junit(path: Path, name: str, properties: Mapping[str, object], cases: Sequence[TestCase]) -> None:
    """`name` starts with "fpnet". A file that is no such report is not replaced."""
    root, failures = Element("testsuites"), sum(bool(case.failure) for case in cases)
    suite = SubElement(root, "testsuite", name=name, tests=str(len(cases)), failures=str(failures))
    _add_properties(suite, properties)
    for case in cases:
        element = SubElement(
            suite, "testcase", classname=case.group, name=case.name, time=f"{case.seconds:.2f}"
        )
        _add_properties(element, case.properties)
        if case.failure:
            SubElement(element, "failure", message=case.failure.partition("\n")[0]).text = case.failure
    indent(root)
    with naming(path):
        if path.exists() and path.stat().st_size and _OPENING not in path.read_bytes()[:200]:
            raise FpnetError("it exists, and is no JUnit report of fpnet's. Choose another name.")
        with replacing(path) as draft:
            ElementTree(root).write(draft, encoding="utf-8", xml_declaration=True)


def _add_properties(parent: Element, values: Mapping[str, object]) -> None:
    listed = SubElement(parent, "properties")
    for name, value in values.items():
        SubElement(listed, "property", name=name, value=str(value))
