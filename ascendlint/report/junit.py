"""JUnit XML. A finding or a skipped place is a test, which fails if it fails the run."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ascendlint.engine import Result
from ascendlint.phrases import counted
from ascendlint.report.plain import told
from ascendlint.report.summary import NO_SKIPS, NO_SOURCE
from ascendlint.report.text import display_path, location, printable

_NOT_XML = {0xFFFE: r"\ufffe", 0xFFFF: r"\uffff"}  # `printable` escapes the others


def render(result: Result, colour: bool) -> str:
    root = Element("testsuites", name="ascendlint")
    suite = SubElement(root, "testsuite", name="ascendlint")
    for finding in result.findings:
        place, severity = finding.place, finding.severity.label
        case = _case(suite, place.path, place.line, f"{finding.rule} at {location(place)}")
        if result.fails_on(finding):
            body = SubElement(case, "failure", type=severity, message=_text(finding.message))
        else:
            body = SubElement(case, "system-out")
        body.text = f"{severity}: " + "\n".join(map(_text, told(finding)))
    for skip in result.skipped:
        case = _case(suite, skip.path, skip.line, f"line {skip.line}: {skip.reason}")
        if skip in result.blocking_skips:
            SubElement(case, "failure", type="skipped", message=_text(skip.reason)).text = NO_SKIPS
        else:
            SubElement(case, "skipped", message=_text(skip.reason))
    for failure in result.failures:
        case = _case(suite, failure.path, 1, failure.step)
        SubElement(case, "error", message=_text(failure.error))
    if len(suite) == 0:  # Jenkins takes a report with no test for a broken one
        name = f"{counted(result.files, 'file')} checked"
        case = SubElement(suite, "testcase", classname="ascendlint", name=name)
        if result.lacks_sources:
            SubElement(case, "failure", type="strict", message=NO_SOURCE)

    totals = {"tests": "testcase", "failures": "*/failure", "errors": "*/error"}
    root.attrib |= {name: str(len(suite.findall(path))) for name, path in totals.items()}
    suite.attrib |= root.attrib | {"skipped": str(len(suite.findall("*/skipped")))}
    indent(root)
    body_text = tostring(root, encoding="us-ascii").decode()  # no locale can damage ASCII
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body_text}\n'


def _case(suite: Element, path: str, line: int, name: str) -> Element:
    file = _text(display_path(path))
    return SubElement(
        suite, "testcase", classname=file, name=_text(name), file=file, line=str(line)
    )


def _text(text: str) -> str:
    return printable(text).translate(_NOT_XML)
