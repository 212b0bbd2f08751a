"""Lowered bodies and outlines say what the source says."""

import textwrap

import pytest

from ascendlint.source import Source
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Alias, Class, Variable
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.lower import parse_statements


def nodes(code, kind):
    return [node for node in n.walk(parse_statements(code)) if isinstance(node, kind)]


def file(text):
    return SourceFile(Source("a.cpp", textwrap.dedent(text)))


@pytest.mark.parametrize(
    ("code", "name", "template_arguments", "arguments"),
    [
        ("mm.IterateAll<false>(c);", "IterateAll", ("false",), 1),
        ("this->mm->GetTensorC<true> (c, 0);", "GetTensorC", ("true",), 2),
        ("mm.template Iterate<(A > 1), B<C>>();", "Iterate", ("(A > 1)", "B<C>"), 0),
        ("queue.template Free(x);", "Free", (), 1),
        ("Run<half, 2>((__gm__ half*)x);", "Run", ("half", "2"), 1),
        ("LAUNCH(float, , n)\nreturn;", "LAUNCH", (), 3),
        ("if (x) { LAUNCH(1) }", "LAUNCH", (), 1),
        ("add<<<8, nullptr, stream>>>(x, y);", "add", (), 2),
        ("Init(...);", "Init", (), 1),
    ],
)
def test_a_call_is_a_call(code, name, template_arguments, arguments):
    [call] = nodes(code, n.Call)
    assert (call.name, call.template_arguments) == (name, template_arguments)
    assert len(call.arguments) == arguments


@pytest.mark.parametrize(
    ("code", "operator"),
    [
        ("t.m <= (n);", "<="),
        ("t->m << (n);", "<<"),
        ("t.m < n && k > (j);", "&&"),
        ("(n) - 1;", "-"),
        ("m < n && k >= 0;", "&&"),
        ("m<n||k>=0;", "||"),
        ("m < n && k > (j);", "&&"),
        ("m < n || k > -1;", "||"),
    ],
)
def test_an_operator_is_no_call_or_cast(code, operator):
    [statement] = nodes(code, n.Evaluate)
    assert statement.expression.operator == operator


@pytest.mark.parametrize(
    ("code", "assignments"),
    [
        ("(a = b, c);", ["a = b"]),
        ("return (t->a[0] += F<1, 2>(b), c = 1);", ["t->a[0] += F<1, 2>(b)", "c = 1"]),
        ("(a = (b = 1, c));", ["a = (b = 1, c)", "b = 1"]),
        ("if ((a = (b = 1, c), d)) {}", ["a = (b = 1, c)", "b = 1"]),
        ("x = (a = 1, b) + (c = 2, d);", ["x = (a = 1, b) + (c = 2, d)", "a = 1", "c = 2"]),
    ],
)
def test_a_comma_expression_may_start_with_an_assignment(code, assignments):
    assert [code[each.start : each.end] for each in nodes(code, n.Assign)] == assignments


def test_a_variable_with_constructor_arguments():
    [variable] = nodes("Op<T> op(pipe, tiling);", n.Declare)
    assert (variable.name, variable.type) == ("op", "Op<T>")
    assert [item.plain for item in variable.value.items] == ["pipe", "tiling"]


def test_offsets_count_code_points():
    code = 'printf("分块"); mm.End();'
    assert [code[call.start : call.end] for call in nodes(code, n.Call)][1] == "mm.End()"


def test_a_long_chain_is_flat():
    [chain] = nodes(" else ".join(f"if (k == {i}) {{}}" for i in range(1500)) + " else;", n.If)
    assert len(chain.branches) == 1501
    assert chain.branches[-1].condition is None


def test_conditions_with_no_parentheses_or_no_if():
    [chain] = nodes("if ASCEND_IS_AIV { a(); } else (TILING_KEY_IS(2)) { b(); }", n.If)
    first, second = chain.branches
    assert (first.condition.plain, first.forgot_if) == ("ASCEND_IS_AIV", False)
    assert (second.condition.name, second.forgot_if) == ("TILING_KEY_IS", True)


def test_a_return_in_a_macro_argument_may_leave():
    [chain] = nodes("CHECK(n > 0, return 1);", n.If)
    assert chain.branches[0].body.statements[0].value.text == "1"


def test_loops_and_switches():
    code = "do { switch (k) { case 1: a(); default: break; } } while (n); for (;; ++i) {}"
    do, endless = nodes(code, n.Loop)
    assert (do.tests_last, endless.condition, endless.step.operator) == (True, None, "+")
    assert [case.value and case.value.text for case in nodes(code, n.Case)] == ["1", None]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("struct K { void A() { x(); }; bool B() override {}; };\nvoid C() { y(); };", "C A B"),
        ("struct K { K(int a) : a_{a}, b_(1) { x(); }\nLIB_DEVICE\n~K() {} };", "K ~K"),
        ("struct K { operator bool() const { return 1; } };", "operatorbool"),
        ("K::operator int() {}\nint K::operator()(int) {}", "operatorint operator()"),
        ("auto A(int a) -> decltype(a + 1) { return a; }\nauto B() -> enum E { x(); }", "A B"),
        ("kernel void A(int* RESTRICT p) {}\nOp_EXTERN_C ge::Status B(Context* c) {}", "A B"),
        ("__aicore__ __new_mode__ void A(__gm__ int* __kfc__ p) LAUNCH_BOUND(2) {}", "A"),
        ("void A(List a = {1, 2}, List b = {}) {}", "A"),
        ("using F = int (K::*)() const;\nvoid A() { int (K::*f)(); (k->*f)(); }", "A"),
        ("void A() { p = new T*[n]; delete[] (T*)p; v->operator[](typeid(int)); }", "A"),
        ('void A() { using x::B, x::C; Int<M * N> i; asm volatile("" ::: "memory"); }', "A"),
        ("int A(float x) { return __builtin_bit_cast(unsigned int, x); }", "A"),
        ("int A(typename M::Key k = typename M::Key{}) { return typename M::Value{1}; }", "A"),
        ("namespace ops {\nREGISTER(Add, float)\n}\nvoid A() {}", "A"),
        ("#if X\nvoid A(int a) {\n#else\nvoid A() {\n#endif\n}\nvoid B() {}", "A B"),
        ("#if X\nvoid A(int a)\n#else\nvoid A()\n#endif\n{ x(); }", "A"),
    ],
)
def test_functions_are_found(text, names, lint):
    assert [function.name for function in file(text).functions] == names.split()
    assert lint(text)["skipped"] == []


def test_a_class_and_its_out_of_line_method():
    found = file("""
        namespace a::b {
        template <typename T> class Op final : public Base<T, 2>, Other {
        public:
            using Size = unsigned long;
            Op(int n) : count{n}, cache(n, 1) {}
            operator bool() const;
            static constexpr int LIMIT = 4;
            __gm__ T* data[LIMIT][2];
            int count = 0;
        };
        template <typename U> __aicore__ inline void Op<U>::Run(const U& x, int n = 3) {}
        }
        extern "C" __global__ __aicore__ void entry(GM_ADDR x) {}
    """)
    op, run, entry = found.outline.declarations
    assert isinstance(op, Class)
    assert (op.namespace, op.bases) == (("a", "b"), ("Base<T, 2>", "Other"))
    assert [(f.name, f.type, f.dimensions) for f in op.fields] == [
        ("data", "T*", ("LIMIT", "2")),
        ("count", "int", ()),
    ]
    assert [m.type for m in op.members if isinstance(m, Alias)] == ["unsigned long"]
    assert op.members[1].initialisers == (("count", "n"), ("cache", "n, 1"))
    assert (run.name, run.qualifier[0].name, run.qualifier[0].arguments) == ("Run", "Op", ("U",))
    assert [(p.name, p.type, p.value) for p in run.parameters] == [
        ("x", "U&", None),
        ("n", "int", "3"),
    ]
    assert (run.is_entry, entry.is_entry) == (False, True)


def test_each_member_of_one_declaration_has_its_own_value():
    found = file("struct S { static constexpr int A = 1, B = 2; int c, *d{}, e : 3, f = 4; };")
    assert [member.value for member in found.declarations[1:]] == ["1", "2", None, "{}", None, "4"]


def test_a_repaired_file_keeps_the_text_of_its_types():
    found = file("""
        using Step = int (Op::*)(int);
        template <typename T> struct Box { decltype(T::a, T::b) item; };
    """)
    step, box, item = found.declarations
    assert isinstance(item, Variable)
    assert (step.type, item.type) == ("int (Op::*)(int)", "decltype(T::a, T::b)")
    assert "template <typename T>" in box.head


def test_statements_at_file_scope_are_a_fragment():
    found = file("Matmul mm;\nSET_UP(mm);\n……\nvoid f() {}\nwhile (mm.Iterate()) {\n...\n}")
    [fragment] = [function for function in found.functions if function.is_fragment]
    assert [found.code[start:end] for start, end in fragment.body] == [
        "Matmul mm;",
        "SET_UP(mm);",
        "while (mm.Iterate()) {\n...\n}",
    ]


def test_registrations_are_no_fragment():
    assert file("int n = 1;\nOP_ADD(Add);\nIMPL_OP(Add).Tiling(Run);").functions == []


HEALTHY = """\
namespace ops {
class Op {
public:
    void Before() { a(); }
    void Damaged(int first,
                 int second) {
        if (first) {
            b(first);
        }
        c(second);
    } // end
    void After()
    {
        d();
    }
};
}
"""


@pytest.mark.parametrize(
    ("old", "new", "line", "reason"),
    [
        ("b(first);", "b(first;", 8, "syntax error near `b(first;`"),
        ("b(first);", "int = = 2;", 8, "syntax error near `int = = 2;`"),
        ("if (first) {", "if (first)", 10, "its braces do not match"),
        ("        }\n", "\n", 10, "its braces do not match"),
        ("} // end", "", 10, "its braces do not match"),
    ],
)
def test_damage_silences_one_function(lint, old, new, line, reason):
    text = HEALTHY.replace(old, new)
    assert [function.name for function in file(text).functions] == ["Before", "Damaged", "After"]
    assert [(skip["line"], skip["reason"]) for skip in lint(text)["skipped"]] == [
        (line, f"`Damaged` is not analysed: {reason}")
    ]


def test_a_variable_whose_template_arguments_look_like_comparisons():
    text = "Op<Types<half, half, half, F, static_cast<L>(A), static_cast<L>(B), M>> op;"
    (declared,) = parse_statements(text).statements
    assert (declared.name, declared.type) == ("op", text.removesuffix(" op;"))
