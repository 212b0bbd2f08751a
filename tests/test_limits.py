"""Past a limit, a file or function is refused with the reason, and the rest is still checked."""

import re
from pathlib import Path

import pytest

from ascendlint import source
from ascendlint.flow import calls, frame, states
from ascendlint.opdef import reach
from ascendlint.project import bodies, preprocess
from ascendlint.rules import all_rules
from ascendlint.syntax import macros, nesting, scan

KERNEL = """\
{top}
__global__ __aicore__ void odd(GM_ADDR ws, uint32_t n) {{
    Matmul<A, B, C> mm;
{body}
    mm.Iterate<false>();
}}
"""
FAULTY = "__global__ __aicore__ void plain() { Matmul<A, B, C> mm; mm.Iterate<false>(); }\n"
DEEP = "nests deeper than the limit of 256 levels"


def lines(template, count):
    return "".join(template.format(i=i, next=i + 1) + "\n" for i in range(count))


def nested(opening, inside, closing, depth=3000):
    return opening * depth + inside + closing * depth


def faulty_files(report):
    return [each["path"] for each in report["findings"] if each["rule"] == "matmul-async-workspace"]


def reasons(report):
    return "\n".join(f"{skip['path']}: {skip['reason']}" for skip in report["skipped"])


@pytest.fixture
def check(lint):
    def check(top="", body="", *flags, after="", others=None):
        kernel = KERNEL.format(top=top, body=body) + after
        files = {"odd.cpp": kernel, "plain.cpp": FAULTY, **(others or {})}
        return lint(files, "--no-cache", *(flags or ("--select", ",".join(all_rules()))))

    return check


REFUSED_FUNCTIONS = {
    "blocks": ("", nested("{", "", "}"), DEEP),
    "statements": ("", nested("if (n) ", ";", ""), DEEP),
    "operators": ("", nested("!", "n;", ""), DEEP),
    "members": ("", nested("", "n", ".f()") + ";", DEEP),
    "macro arguments": ("", nested("CHECK(", "n", ")") + ";", DEEP),
    "expanded arguments": ("#define F(x) x", nested("F(", "n", ")", 300) + ";", DEEP),
    "templates": ("", nested("W<", "int", ", 1>") + " w;", DEEP),
    "macro depth": (lines("#define M{i} M{next}", 100), "M0;", "deeper than the limit of 64"),
    "doubling macro": (lines("#define M{i} M{next} + M{next}", 40), "M0;", "the size limit"),
    "macro calls": (
        lines("#define M{i}(x) M{next}(x##0) M{next}(x##1)", 40) + "#define M40(x)",
        "M0(a);",
        "more macro calls than the limit",
    ),
    "elif chain": ("", f"#if A\n{lines('#elif A == {i}', 500)}#endif", "longer than the limit"),
    "call depth": (
        "void f99(Matmul<A, B, C>& mm) { mm.Iterate<false>(); }\n"
        + lines("void f{i}(Matmul<A, B, C>& mm) {{ f{next}(mm); }}", 99),
        "f0(mm);",
        "calls nest deeper than 40",
    ),
    "doubling calls": (
        lines("int f{i}(int k) {{ return f{next}(k) + f{next}(k + 1); }}", 30),
        "f0(n);",
        "reached more often than the limit",
    ),
    "doubling members": (
        lines("struct S{i} {{ S{next} a, b; }};", 30),
        "S0 whole;",
        "reached more often than the limit",
    ),
}


@pytest.mark.parametrize("case", REFUSED_FUNCTIONS)
def test_a_function_past_a_limit_is_refused_alone(check, case, monkeypatch):
    monkeypatch.setattr(frame, "MAX_REPEATS", 100)  # the real ones take a second to reach
    monkeypatch.setattr(macros, "MAX_CALLS", 1000)
    top, body, reason = REFUSED_FUNCTIONS[case]
    report = check(top, body, "--select", "matmul-async-workspace", after=FAULTY)
    assert re.search(f"odd.cpp: .*`odd` .*{reason}", reasons(report))
    assert faulty_files(report) == ["odd.cpp", "plain.cpp"]


REFUSED_FILES = {
    "namespaces": (nested("namespace a {", "", "}"), DEEP),
    "classes": (nested("struct S {", "", "};"), DEEP),
    "templates": (f"using T = {nested('W<', 'int', '>')};", DEEP),
    "unclosed": ("CHECK(" * 50_000, DEEP),
    "if nesting": (nested("#if A\n", "", "#endif\n"), "deeper than the limit of 64"),
    "if arms": (lines("#if A == {i}\n#endif", 2001), "arms than the limit of 2,000"),
    "size": ("/" * (source.MAX_FILE_BYTES + 1), "larger than the limit"),
    "binary": ("\x7fELF\x02\x01\x00\x00", "not a text file"),
}


@pytest.mark.parametrize("case", REFUSED_FILES)
def test_a_file_past_a_limit_is_refused_alone(check, case):
    top, reason = REFUSED_FILES[case]
    report = check(top)
    assert re.fullmatch(f"odd.cpp: the file is not analysed: .*{reason}.*", reasons(report))
    assert faulty_files(report) == ["plain.cpp"]


ACCEPTED = {
    "else-if chain": ("", lines("if (TILING_KEY_IS({i})) {{ n = {i}; }} else", 1000) + "{}"),
    "sum": ("", "n = " + "n + " * 2000 + "1;"),
    "statements": ("", nested("if (n) {", "", "}", 100)),
    "lambdas": ("", nested("[&] {", "", "}();", 60)),
    "operators": ("", nested("~", "n;", "", 250)),
    "classes": (nested("struct S {", "", "};", 250), ""),
    "doubling constants": (lines("constexpr int K{i} = K{next} + K{next};", 100), "n = K0;"),
    "cycles": (
        "struct S { S s; int a[sizeof(S)]; }; struct D : D {}; using U = U; constexpr int K = K;\n"
        'template <class T> struct G : G<G<T>> { G<T*> g; };\n#include "odd.cpp"',
        "S s; D d; d.Run(); U u; n = K; G<int> g; g.Run();",
    ),
}


@pytest.mark.parametrize("case", ACCEPTED)
def test_large_code_within_the_limits_is_checked(check, case):
    report = check(*ACCEPTED[case], "--select", "matmul-async-workspace", "--no-confirm")
    assert (faulty_files(report), reasons(report)) == (["odd.cpp", "plain.cpp"], "")


def test_an_unclosed_raw_string_runs_to_the_end_of_its_file(check):
    report = check("", 'R"(\n' * 50_000)
    assert "`odd` is not analysed" in reasons(report)
    assert faulty_files(report) == ["plain.cpp"]


def test_many_states_at_many_steps_are_past_the_limit(check, monkeypatch):
    monkeypatch.setattr(states, "MAX_WORK", 5_000)
    report = check("", lines("if (n > {i}) SetAtomicAdd<float>();", 100), "--select", "atomic")
    assert "more than 5,000 steps" in reasons(report)


def test_each_operand_of_a_long_condition_counts(check):
    keys = " || ".join(f"TILING_KEY_IS({key})" for key in (*range(1000), 500))
    report = check("", f"if ({keys}) {{}}", "--select", "tiling-key-duplicate")
    assert len(report["findings"]) == 1


def test_an_include_past_the_limit_is_listed(check):
    headers = {f"h{i}.h": f'#include "h{i + 1}.h"' for i in range(202)}
    report = check('#include "h0.h"', "", "--select", "matmul-async-workspace", others=headers)
    assert reasons(report) == (
        "h199.h: `h200.h` is not included: includes nest deeper than the limit of 200"
    )
    assert faulty_files(report) == ["odd.cpp", "plain.cpp"]


def test_a_condition_past_a_limit_is_listed(check):
    report = check(lines("#define M{i} M{next} + M{next}", 40) + "#if M0\n#endif")
    assert reasons(report).startswith("odd.cpp: a condition is left open: macro")
    assert faulty_files(report) == ["odd.cpp", "plain.cpp"]


def doubling_calls(depth):
    calls = lines("void f{i}(Context* c) {{ f{next}(c); f{next}(c); }}", depth)
    return f"void f{depth}(Context* c) {{ c->SetTilingKey(1); }}\n{calls}"


def one_function(body):
    return f"void f0(Context* c) {{ uint64_t k0 = 1; {body} c->SetTilingKey(k0); }}\n"


@pytest.mark.parametrize(
    ("helpers", "limit"),
    [
        (doubling_calls(30), "its paths take more steps than the limit of 60,000"),
        (
            doubling_calls(16).replace("(c); f", "(c); g"),
            "its calls nest deeper than the limit of 16 levels",
        ),
        (
            one_function(lines("if (c->Is({i})) {{ k0 += 1 << {i}; }}", 10)),
            "its paths have more different states than the limit of 600",
        ),
        (
            one_function(lines("k{i} = k{next};", 13)),
            "its variables need more rounds than the limit of 12",
        ),
        (one_function("goto end; end: ;"), "it has a `goto`"),
    ],
    ids=["steps", "depth", "states", "rounds", "goto"],
)
def test_a_host_whose_search_is_given_up_is_listed_once(lint, helpers, limit):
    host = helpers + (
        "ge::graphStatus Tiling(Context* c) { f0(c); return ge::GRAPH_SUCCESS; }\n"
        "IMPL_OP_OPTILING(Plain).Tiling(Tiling);"
    )
    kernel = FAULTY.replace("mm.It", "if (TILING_KEY_IS(1)) mm.It")
    files = {"op_host/plain.cpp": host, "op_kernel/plain.cpp": kernel}
    report = lint(files, "--select", ",".join(all_rules()))
    assert faulty_files(report) == ["op_kernel/plain.cpp"]
    assert reasons(report) == (
        f"op_host/plain.cpp: the tiling keys of `Tiling` are not all followed: {limit}"
    )


@pytest.mark.parametrize(("count", "found", "skipped"), [(12, 1, 0), (13, 0, 1)])
def test_instantiations_past_the_limit_are_listed(lint, count, found, skipped):
    kernel = (
        f"template <int N> void Copy() {{ if constexpr (N == {count}) DataCopyPad(a, b, c); }}\n"
        f"__global__ __aicore__ void many() {{ {lines('Copy<{next}>();', count)} }}"
    )
    report = lint(kernel, "--soc", "ascend310p", "--select", "api-unsupported-chip")
    assert len(report["findings"]) == found
    assert reasons(report).count("`Copy` are not all checked: it has more instant") == skipped


def test_a_rule_that_runs_out_of_stack_is_listed_as_unfinished(lint, monkeypatch):
    def endless(operator, pattern):  # with `*args`, Python 3.13.0 misses its recursion limit
        endless(operator, pattern)

    monkeypatch.setattr("ascendlint.project.Operator.roots_mentioning", endless)
    assert reasons(lint(FAULTY, "--select", "matmul-wait")) == (
        "example.cpp: `matmul-wait` is not finished on this operator: its code nests too deeply"
    )


def test_the_page_states_the_limits():
    page = (Path(__file__).parents[1] / "docs" / "limits.md").read_text("utf-8")
    stated = dict(re.findall(r"^\| ([^|]+) \| ([\d,]+)", page, re.M))
    for what, limit in {
        "Size of a file": source.MAX_FILE_BYTES >> 20,
        "Nesting": nesting.MAX_NESTING,
        "Nesting of `#if`": scan.MAX_IF_NESTING,
        "`#if` arms in a file": scan.MAX_ARMS,
        "Length of a function": bodies.MAX_BODY_CHARACTERS,
        "Nesting of macros": macros.MAX_DEPTH,
        "Different macro calls": macros.MAX_CALLS,
        "Size of an expansion": macros.MAX_EXPANDED_CHARACTERS,
        "Nesting of includes": preprocess.MAX_INCLUDE_DEPTH,
        "Nesting of kernel calls": calls.MAX_CALL_DEPTH,
        "Repeats of one call or member": frame.MAX_REPEATS,
        "Instantiations of one function": reach.MAX_INSTANCES,
    }.items():
        assert stated[what] == f"{limit:,}"
