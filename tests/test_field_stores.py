"""The ways in which a host may set a field without assigning to it by name."""

import pytest

DATA = """
struct Inner { uint32_t top; };
struct Data { uint32_t count; uint32_t steps[4]; Inner inner; uint32_t last; };
"""
KERNEL = """
#include "data.h"
__global__ __aicore__ void add(GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(Data);
    GET_TILING_DATA(data, tiling);
    Run(data.count, data.steps[1], data.inner.top, data.last);
}
"""
HOST = """
#include "../op_kernel/data.h"
%s
ge::graphStatus Plan(gert::TilingContext *context) {
    Data *d = context->GetTilingData<Data>();
    d->count = 1;
    %s
    return ge::GRAPH_SUCCESS;
}
IMPL_OP_OPTILING(Add).Tiling(Plan);
"""


@pytest.fixture
def unset(lint):
    def unset(helpers, body):
        files = {"op_kernel/data.h": DATA, "op_kernel/add.cpp": KERNEL}
        files["op_host/add.cpp"] = HOST % (helpers, body)
        report = lint(files, "--select", "tiling-field-unset")
        assert not report["skipped"]
        return {finding["message"].split("`")[1] for finding in report["findings"]}

    return unset


@pytest.mark.parametrize(
    ("field", "helpers", "body"),
    [
        ("last", "", "uint32_t *table[] = {&d->last}; *table[0] = 1;"),
        ("top", "", "std::map<int, uint32_t *> m = {{0, &d->inner.top}}; *m[0] = 1;"),
        ("last", "", "std::vector<uint32_t *> v; v.push_back(&d->last); *v[0] = 1;"),
        ("last", "", "std::map<int, uint32_t *> m; m[0] = &d->last; *m[0] = 1;"),
        ("last", "", "for (auto *p : {&d->count, &d->last}) { *p = 1; }"),
        ("last", "", "uint32_t *p = a ? &d->count : &d->last; *p = 1;"),
        ("last", "", "uint32_t &r = a ? d->count : d->last; r = 1;"),
        ("last", "", "(a ? d->count : d->last) = 1;"),
        ("last", "", "auto p = &d->last; *p = 1;"),
        ("last", "", "auto m = &Data::last; d->*m = 1;"),
        ("last", "", "std::tie(d->count, d->last) = Split();"),
        ("last", "", "stream >> d->last;"),
        ("last", "", "auto set = [](uint32_t &to) { to = 1; }; set(d->last);"),
        ("last", "", "auto &[a, b, c, e] = *d; e = 1;"),
        ("last", "struct Slot { uint32_t &to; };", "Slot s{d->last}; s.to = 1;"),
        ("last", "struct Slot { uint32_t *to; };", "Slot s[] = {{&d->last}}; *s[0].to = 1;"),
        ("last", "template <class P> void Put(P to) { *to = 1; }", "Put(&d->last);"),
        ("last", "template <class P> void Put(P &&to) { to = 1; }", "Put(d->last);"),
        ("last", "void Put(uint32_t *const to) { *to = 1; }", "Put(&d->last);"),
        ("last", "using Out = uint32_t &; void Put(Out to) { to = 1; }", "Put(d->last);"),
        ("last", "template <class... T> void Put(T &...to) { Use(to...); }", "Put(a, d->last);"),
        ("last", "template <class T> void Put(T to) { to->last = 1; }", "Put(d);"),
        ("last", "void Check(uint32_t &to);", "OP_CHECK(Check(d->last), return 1);"),
        ("last", "#define PUT(name) d->name = 1", "PUT(last);"),
        ("steps", "template <class R> void Put(R to) { to[0] = 1; }", "Put(d->steps);"),
        ("steps", "using Row = uint32_t *; void Put(Row to) { to[0] = 1; }", "Put(d->steps);"),
        ("steps", "void Put(Span<uint32_t> to) { to[0] = 1; }", "Put({d->steps, 4});"),
        ("steps", "void Put(uint32_t (&to)[4]) { to[0] = 1; }", "Put(d->steps);"),
        ("steps", "", "uint32_t *table[] = {d->steps}; table[0][0] = 1;"),
        ("steps", "", "for (auto &step : d->steps) { step = 1; }"),
        ("steps", "", "std::fill(std::begin(d->steps), std::end(d->steps), 1);"),
        ("steps", "", "std::copy(v.begin(), v.end(), d->steps);"),
        ("steps", "", "uint32_t *p = d->steps + 1; *p++ = 1;"),
        ("steps", "", "*(d->steps + i) = 1;"),
        ("steps", "", "memcpy(d->steps + 1, from, 4);"),
        ("steps", "", "memcpy_s(&d->steps[0], 16, from, 16);"),
        ("steps", "", "memset(d->steps, 0xff, 16);"),
        ("top", "", "memcpy(&d->inner, from, 4);"),
    ],
)
def test_a_store_through_an_address_counts(unset, field, helpers, body):
    assert field not in unset(helpers, body)


@pytest.mark.parametrize(
    ("helpers", "body"),
    [
        ("", ""),
        ("", "memset(d, 0, sizeof(Data));"),
        ("", "uint32_t copies[] = {d->last, d->steps[0]};"),
        ("", "memcpy(to, d->steps, 16); memcpy(to, &d->last, 4);"),
        ("", "for (auto step : d->steps) { sum += step + d->last; }"),
        ("", "uint32_t half = total >> d->last;"),
        ("template <class T> void Show(T value) {}", "Show(d->last); Show(d->steps[0]);"),
        ("void Show(const uint32_t *value) {}", "Show(&d->last); Show(d->steps);"),
    ],
)
def test_reading_a_field_does_not_set_it(unset, helpers, body):
    assert unset(helpers, body) == {"steps", "top", "last"}


def test_a_struct_that_is_sent_blank_is_one_finding(lint):
    host = HOST.replace("d->count = 1;", "") % ("", "")
    files = {"op_kernel/data.h": DATA, "op_kernel/add.cpp": KERNEL, "op_host/add.cpp": host}
    [finding] = lint(files, "--select", "tiling-field-unset")["findings"]
    assert finding["message"].endswith("the host sets none of its fields")


def test_an_array_that_the_kernel_uses_as_scratch_needs_no_value(lint):
    kernel = KERNEL.replace("Run(", "uint32_t *own = data.steps; own[1] = 2; Run(")
    host = HOST % ("", "d->inner.top = d->last = 1;")
    files = {"op_kernel/data.h": DATA, "op_kernel/add.cpp": kernel, "op_host/add.cpp": host}
    assert not lint(files, "--select", "tiling-field-unset")["findings"]
