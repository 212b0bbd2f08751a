"""Rewrites of C++ text, and reports in a form that no harmless rewrite changes."""

import itertools
import os
import re
import subprocess
from bisect import bisect_right

from ascendlint.source import Source
from ascendlint.syntax.declarations import Class, Function, Variable
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.text import STRING

# How many times more inputs the seeded tests try.
EFFORT = int(os.environ.get("ASCENDLINT_TEST_EFFORT", "1"))

TOKEN = re.compile(
    r"(?P<comment>//(?:\\\r?\n|[^\n])*|/\*(?s:.*?)\*/)|#\s*include\s*<[^>\n]*>|"
    + r'"(?:[^"\\\n]|\\\r?\n|\\.)*"|'  # a string may be continued
    + STRING
    + r"|\d[\w.']*|\w+|\.\.\.+|[^\s\\]"
)
COMMENTS = (
    "mm.SetWorkspace(ws); queue.FreeTensor(t); SetAtomicNone(); {",
    "context->SetTilingKey(7); SetScheduleMode(1); TILING_KEY_IS(7)) }",
    "it's \"odd: 分块 #endif ... ;",
    "BEGIN_TILING_DATA_DEF(Data) OP_ADD(Op) __global__ TilingContext SyncAll()",
)
# Narrow and loose, unlike the fixtures. The last options keep the tokens as they are.
_STYLE = (
    "BasedOnStyle: GNU, Standard: Latest, ColumnLimit: 50, SpacesInParentheses: true, "
    "SpacesInSquareBrackets: true, PointerAlignment: Middle, "
    "SortIncludes: false, SortUsingDeclarations: false, BreakStringLiterals: false, "
    "ReflowComments: false"
)
_LOCAL = re.compile(r"\b(?:auto|bool|int|float|\w+_t|\w+>)[ *&]+([a-z]\w*)\s*(?:=|;)")


def tokens(text):
    return [match for match in TOKEN.finditer(text) if not match["comment"]]


def with_comments(files, random):
    """Comments that look like code, in a third of the places where blanks may stand."""

    def commented(text):
        found, pieces, position = tokens(text), [], 0
        for before, token in itertools.pairwise(found):
            gap, comment = text[before.end() : token.start()], random.choice(COMMENTS)
            is_tight = not gap and before[0] not in "(,;{" and token[0] not in "),;"
            if is_tight or "NOLINT" in gap or random.random() > 1 / 3:
                continue
            is_new_line = gap.rstrip(" ").endswith("\n") and "\\" not in gap
            added = (
                f"// {comment}\n" if is_new_line and random.random() < 0.5 else f"/* {comment} */"
            )
            pieces += (text[position : token.start()], added)
            position = token.start()
        return "".join(pieces) + text[position:]

    return {path: commented(text) for path, text in files.items()}


def reformatted(files):
    def formatted(text):
        angles = "Never" if "<<<" in text else "Always"  # blanks would break up a kernel launch
        command = ["clang-format", f"--style={{{_STYLE}, SpacesInAngles: {angles}}}"]
        done = subprocess.run(command, input=text.encode(), capture_output=True, check=True)
        return done.stdout.decode()

    return {path: formatted(text) for path, text in files.items()}


def renamed(files):
    """New names for what the files declare, but for names that the SDK or the build gives sense."""
    whole = "\n".join(files.values())
    spelled = [token[0] for token in tokens(whole)]
    own, fields, kept = set(_LOCAL.findall(whole)), set(), {""}
    for path, text in files.items():
        for found in SourceFile(Source(path, text)).declarations:
            if isinstance(found, Function):
                names = [parameter.name for parameter in found.parameters]
                (kept if found.is_entry else own).update(names)
                is_own = found.body and not (found.is_entry or found.class_name)
                (own if is_own else kept).add(found.name)
            elif isinstance(found, Variable):
                (fields if found.owner else own).add(found.name)
            elif isinstance(found, Class):
                (kept if "OpDef" in " ".join(found.bases) else own).add(found.name)
    pairs = list(itertools.pairwise(spelled))
    kept.update(word for before, word in pairs if before in ".>:" and word not in fields)
    kept.update(word[4:] for word in spelled if word.startswith(("set_", "get_")))
    kept.update(re.findall(r"\w+", " ".join(word for word in spelled if word[0] == '"')))
    kept.update(
        word for before, word in zip(spelled, spelled[2:], strict=False) if before == "OP_ADD"
    )
    kept.update(_SDK_NAMES.findall(whole))
    new = {}
    for number, name in enumerate(sorted((own | fields) - kept, reverse=True)):
        new[name] = f"{'ZQ' if name.isupper() else 'Zq' if name[0].isupper() else 'zq'}{number}"
    return {path: TOKEN.sub(lambda m: new.get(m[0], m[0]), text) for path, text in files.items()}


# What fixtures declare in the SDK's stead.
_SDK_NAMES = re.compile(r"\b(?:ctx|isFirstIter_|is_same)\b|(?<=::)value\b")


def by_token(report, files):
    """The findings, with each place as the number of its token, and the files with skips."""
    starts = {path: [token.start() for token in tokens(text)] for path, text in files.items()}

    def at(place):
        path = place["path"]
        offset = Source(path, files[path]).offset(place["line"], place["column"])
        return path, bisect_right(starts[path], offset)

    findings = [
        (at(each), each["rule"], each["severity"], each["verdict"]) for each in report["findings"]
    ]
    return sorted(findings, key=repr), sorted({skip["path"] for skip in report["skipped"]})


def damaged(text, random):
    """Cut off, or with a few tokens dropped, doubled, swapped or replaced."""
    if random.random() < 0.3:
        return text[: random.randrange(len(text) + 1)]
    for _ in range(random.randint(1, 4)):
        if not (found := tokens(text)):
            break
        index = random.randrange(len(found))
        start, end = found[index].start(), found[index : index + random.randint(1, 3)][-1].end()
        alike = [each[0] for each in found if each[0][0].isalnum() == text[start].isalnum()]
        if random.random() < 0.6:  # most likely still C++, so that it gets past the parser
            new, end = random.choice([*alike, "0", "-1", "{}"]), found[index].end()
        else:
            new = random.choice(["", "", text[start:end] * 2, random.choice(found)[0]])
        text = text[:start] + new + text[end:]
    return text
