"""What each rule's fix makes of a text."""

import textwrap
from pathlib import Path

import pytest

UNSAFE = ("--fix", "--unsafe-fixes")
NARROW, WIDE = "TILING_DATA_FIELD_DEF(uint8_t, mode);", "TILING_DATA_FIELD_DEF(uint64_t, rows);"
HOST, KERNEL = "op/op_host/tiling.h", "op/op_kernel/op.cpp"


@pytest.fixture
def fixed(write, cli):
    """The text after fixing. No fix may be offered and then refused, and it must converge."""

    def fixed(text, others=(), flags=UNSAFE, path="example.cpp"):
        write({**dict(others), path: text.encode()})
        assert cli(*flags).err == ""
        once = Path(path).read_bytes()
        assert cli(*flags).err == ""
        assert Path(path).read_bytes() == once
        return once.decode()

    return fixed


def struct(*lines):
    return "\n".join(["BEGIN_TILING_DATA_DEF(Data)", *lines, "END_TILING_DATA_DEF;", ""])


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_comments_move_with_their_field(fixed, line_end):
    heading = ["  // A heading, which stays.", ""]
    narrow = ["  // 模式", "  /* two", "     lines */", f"  {NARROW}  // one of", "      // three"]
    wide = ["  // how many", "  TILING_DATA_FIELD_DEF(uint64_t,", "      rows) /* a", "  b */"]
    before, after = struct(*heading, *narrow, *wide), struct(*heading, *wide, *narrow)
    assert fixed(before.replace("\n", line_end)) == after.replace("\n", line_end)


def test_fields_on_one_line(fixed):
    assert fixed(struct(f"{NARROW} {WIDE}")) == struct(f"{WIDE} {NARROW}")


def test_only_the_first_padded_field_has_the_order_and_the_fix(lint, cli):
    pairs = [(NARROW.replace("mode", f"m{n}"), WIDE.replace("rows", f"r{n}")) for n in range(3)]
    findings = lint(struct(*(line for pair in pairs for line in pair)))["findings"]
    told = [(bool(each["fix"]), "best order" in each["message"]) for each in findings]
    assert told == [(True, True), (False, False), (False, False)]
    assert "Would fix 3 findings" in cli("--diff", "--unsafe-fixes").err


def test_region_markers_stay(fixed):
    off, on = "// clang-format off", "// clang-format on"
    assert fixed(struct(off, NARROW, WIDE, on)) == struct(off, WIDE, NARROW, on)


@pytest.mark.parametrize(
    "text",
    [
        struct(NARROW, "#ifdef EXTRA", "TILING_DATA_FIELD_DEF(float, x);", "#endif", WIDE),
        struct(NARROW, "#define N 2", "TILING_DATA_FIELD_DEF_ARR(int64_t, N, dims);"),
        struct(NARROW, "static constexpr int N = 2;", WIDE),
        struct(NARROW, WIDE, "TILING_DATA_FIELD_DEF_ARR(int32_t, UNSEEN, dims);"),
        struct(f"{NARROW} {WIDE} // whose?"),
        "#define BIG(x) TILING_DATA_FIELD_DEF(int64_t, x)\n" + struct(NARROW, "BIG(rows);"),
    ],
)
def test_an_uncertain_order_has_no_fix(fixed, lint, text):
    assert fixed(text) == text
    assert "tiling-field-misaligned" in [each["rule"] for each in lint({})["findings"]]


@pytest.mark.parametrize(
    ("kernel", "is_fixed"),
    [
        ("struct Data { uint8_t a; uint64_t b; };", False),
        ("struct Copy { uint8_t mode; uint64_t rows; };", False),
        ("void f(GM_ADDR tiling) { g(*(__gm__ uint64_t*)(tiling + 8)); }", False),
        ("void f(GM_ADDR tiling) { g(reinterpret_cast<__gm__ Data*>(tiling)); }", True),
        ("class Kernel { void Init(); uint8_t mode; uint64_t rows; };", True),
    ],
)
def test_a_kernel_that_reads_by_hand_keeps_its_order(fixed, kernel, is_fixed):
    after = fixed(struct(NARROW, WIDE), {KERNEL: kernel}, path=HOST)
    assert after == (struct(WIDE, NARROW) if is_fixed else struct(NARROW, WIDE))


@pytest.mark.parametrize(
    ("declared", "safely", "unsafely"),
    [
        ("(std::uint32_t,", "(uint32_t,", "(uint32_t,"),
        ("( int ,", "( int32_t ,", "( int32_t ,"),
        ("(unsigned,", "(uint32_t,", "(uint32_t,"),
        ("(size_t,", "(uint64_t,", "(uint64_t,"),
        ("(Index,", "(int64_t,", "(int64_t,"),
        ("_ARR(int, 4,", "_ARR(int32_t, 4,", "_ARR(int32_t, 4,"),
        ("(bool,", None, "(uint8_t,"),
        ("(char,", None, "(int8_t,"),
        ("(long long,", None, "(int64_t,"),
        ("_ARR(bool, 4,", None, None),
        ("_ARR(long long, 4,", None, None),
        ("(double,", None, None),
        ("(half,", None, None),
        ("(const int,", None, None),
        ("(unsigned /* why */ int,", None, None),
    ],
)
def test_types(fixed, declared, safely, unsafely):
    def text(middle):
        field = f"TILING_DATA_FIELD_DEF{middle or declared} value);"
        return "using Index = int64_t;\n" + struct(field)

    assert fixed(text(declared), flags=["--fix"]) == text(safely)
    assert fixed(text(declared)) == text(unsafely)


@pytest.mark.parametrize(
    ("head", "is_safe"),
    [
        ("#define Index int32_t", True),
        ('#include "guarded.h"\nusing Index = Narrow;', True),
        ("namespace a { typedef unsigned int U; }\nusing Index = a::U;", True),
        ("#ifndef Index\n#define Index int32_t\n#endif", False),
        ('#include "default.h"\nusing Index = NARROW;', False),
        ("#ifndef HAVE_INDEX\n#define HAVE_INDEX\nusing Index = int32_t;\n#endif", False),
        ("#ifndef WIDE\nusing Index = int32_t;\n#endif", False),
        ("#define W 0\n#if W\ntypedef long Index;\n#else\ntypedef int Index;\n#endif", False),
        (
            '#if 0\n#include "wide.h"\n#else\n#include "guarded.h"\n#endif\nusing Index = Narrow;',
            False,
        ),
        ("using Index = std::conditional_t<false, int64_t, int32_t>;", False),
    ],
)
def test_a_safe_fix_leaves_a_type_that_a_build_can_change(fixed, head, is_safe):
    headers = {
        "guarded.h": "#ifndef G\n#define G\nusing Narrow = int32_t;\n#endif\n",
        "default.h": "#ifndef NARROW\n#define NARROW int32_t\n#endif\n",
        "wide.h": "using Narrow = int64_t;\n",
    }
    text = f"{head}\n" + struct("TILING_DATA_FIELD_DEF(Index, value);")
    assert (fixed(text, headers, flags=["--fix"]) != text) == is_safe


def test_a_safe_fix_leaves_a_name_that_a_flag_defines(fixed):
    text = "using Index = NARROW;\n" + struct("TILING_DATA_FIELD_DEF(Index, value);")
    assert fixed(text, flags=["--fix", "-D", "NARROW=int32_t"]) == text


def test_overlapping_fixes_take_turns(fixed):
    before = struct("TILING_DATA_FIELD_DEF(bool, mode);", "TILING_DATA_FIELD_DEF(size_t, rows);")
    assert fixed(before) == struct(WIDE, NARROW)


def conv_kernel(body):
    head = (
        "using Conv = ConvBackpropApi::Conv3DBackpropInput<W, S, Dy, Dx>;\n"
        "#define DRAIN(c) while (c.Iterate()) c.GetTensorC(out);\n"
        "__global__ __aicore__ void run(int n) {\n    Conv conv;\n    Conv* p = &conv;\n"
    )
    return head + textwrap.indent(textwrap.dedent(body).strip(), "    ") + "\n}\n"


# `«»` marks what the fix inserts.
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "marked",
    [
        """
        for (int i = 0; i < n; ++i) {
        \twhile (conv.Iterate()) {
        \t\tconv.GetTensorC(out);
        \t}  // drained«
        \tconv.ctx.isFirstIter_ = true;»
        }""",
        """
        for (int i = 0;
             i < n; ++i)« {»  // batches
          while (p->template Iterate<true>()) p->GetTensorC(out);«
          p->ctx.isFirstIter_ = true;
        }»""",
        """
        while (n--)« {» while (conv.Iterate()) Use();« conv.ctx.isFirstIter_ = true; }»
        conv.End();""",
        """
        while (n--) { while (conv.Iterate()) Use();« conv.ctx.isFirstIter_ = true;» }""",
        """
        while (true) {
            if (!conv.Iterate()) break;
        }«
        conv.ctx.isFirstIter_ = true;»
        while (conv.Iterate()) Use();""",
        """
        for (int i = 0; i < n; ++i) {
            conv.SetSingleShape(1, 2, 3);
            for (int j = 0; j < 4; ++j) conv.Iterate();«
            conv.ctx.isFirstIter_ = true;»
        }""",
        """
        conv.Iterate();
        conv.SetSingleShape(1, 2, 3);«
        conv.ctx.isFirstIter_ = true;»
        conv.Iterate();""",
        """
        for (int i = 0; i < n; ++i) { DRAIN(conv) }""",
        """
        while (n--) for (Conv& own = conv; own.Iterate();) Use();""",
    ],
)
def test_reset(fixed, lint, marked, line_end):
    text = conv_kernel(marked).replace("\n", line_end)
    pieces = text.replace("»", "«").split("«")
    assert len(lint("".join(pieces[::2]), "--select", "conv-first-iter-reset")["findings"]) == 1
    assert fixed("".join(pieces[::2])) == "".join(pieces)


def entry(body):
    return f"__global__ __aicore__ void op(int n) {{\n    {body}\n}}\n"


CHAIN = "if (TILING_KEY_IS(1)) { A(); } else { B(); }"


@pytest.mark.parametrize(
    ("keys", "body", "is_fixed"),
    [
        ("n ? 1 : 7", CHAIN, True),
        ("n > 9 ? 1 : n > 5 ? 7 : 8", CHAIN, False),
        ("n > 9 ? 1 : n > 5 ? 7 : n", CHAIN, False),
        ("1", CHAIN, False),
        ("n ? 1 : 7", f"if (n) {CHAIN} else C();", False),
        ("n ? 1 : 7", f"if (TILING_KEY_IS(1)) {{ {CHAIN} }}", False),
        ("n ? 1 : 7", f"\n#define PICK {CHAIN}\nPICK", False),
    ],
)
def test_the_key_of_an_else(fixed, lint, keys, body, is_fixed):
    host = {"op/op_host/op.cpp": f"void Tiling(C* c, int n) {{ c->SetTilingKey({keys}); }}"}
    assert lint({**host, KERNEL: entry(body)}, "--select", "tiling-key-else")["findings"]
    named = body.replace("else {", "else if (TILING_KEY_IS(7)) {")
    assert fixed(entry(body), path=KERNEL) == entry(named if is_fixed else body)


def test_a_forgotten_if(fixed):
    body = "if (TILING_KEY_IS(1)) {{ A(); }} else{} (TILING_KEY_IS(2)) {{ B(); }}"
    assert fixed(entry(body.format(""))) == entry(body.format(" if"))
