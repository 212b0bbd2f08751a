"""However a call is reached, correct code gets no alarm, and a fault is a finding or a skip."""

from string import Template
from typing import NamedTuple

import pytest


class Duty(NamedTuple):
    """A call that must come between two pieces of code. All three work on `State& s`."""

    rule: str
    before: str
    call: str
    after: str


DUTIES = [
    Duty("event-unpaired", "", "SetFlag<HardEvent::MTE2_V>(0);", "WaitFlag<HardEvent::MTE2_V>(0);"),
    Duty("atomic-not-reset", "SetAtomicAdd<float>();", "SetAtomicNone();", ""),
    Duty("matmul-async-workspace", "", "s.mm.SetWorkspace(s.ws, 64);", "s.mm.Iterate<false>();"),
    Duty(
        "queue-tensor-leak",
        "for (int i = 0; i < 8; ++i) { s.t = s.q.AllocTensor<float>();",
        "s.q.FreeTensor(s.t);",
        "}",
    ),
]

KERNEL = """
struct State {
    Matmul<A, B, C> mm;
    TQue<TPosition::VECIN, 1> q;
    LocalTensor<float> t;
    GM_ADDR ws;
};
$declarations
__global__ __aicore__ void kernel(GM_ADDR tiling)
{
    TPipe pipe;
    State s;
    pipe.InitBuffer(s.q, 1, 1024);
    $before
    $statements
    $after
}
"""

# `$runs` is code that runs, and `$idle` is code that does not.
IN_SIGHT = {
    "overloads on tags": (
        "struct On {}; struct Off {};\n"
        "void Do(State& s, On) { $runs }\nvoid Do(State& s, Off) { $idle }",
        "Do(s, On{});",
    ),
    "overloads on literals": (
        "void Do(State& s, float) { $idle }\nvoid Do(State& s, int) { $runs }",
        "Do(s, 1);",
    ),
    "overloads on elements": (
        "void Do(State& s, LocalTensor<half> t) { $idle }\n"
        "template <class T> void Do(State& s, T t) { $runs }",
        "Do(s, s.t);",
    ),
    "a specialised function": (
        "template <class T> void Do(State& s) { $idle }\n"
        "template <> void Do<float>(State& s) { $runs }",
        "Do<float>(s);",
    ),
    "a specialised predicate": (
        "template <class T> bool Is() { return false; }\n"
        "template <> bool Is<float>() { return true; }",
        "bool is = Is<float>(); if (is) { $runs } else { $idle }",
    ),
    "a specialised variable": (
        "template <class T> constexpr bool IS = false;\n"
        "template <> constexpr bool IS<float> = true;",
        "if (IS<float>) { $runs } else { $idle }",
    ),
    "a class specialised on an enum of the SDK": (
        "template <TPosition P> struct At { void Do(State& s) { $idle } };\n"
        "template <> struct At<TPosition::A1> { void Do(State& s) { $runs } };",
        "At<TPosition::A1> at; at.Do(s);",
    ),
    "two specialisations that fit": (
        "template <int M, int N> struct At {};\n"
        "template <int N> struct At<1, N> { void Do(State& s) { $idle } };\n"
        "template <> struct At<1, 2> { void Do(State& s) { $runs } };",
        "At<1, 2> at; at.Do(s);",
    ),
    "a test of an enum of the SDK": (
        "template <TPosition P> void Do(State& s)\n"
        "{ if constexpr (P == TPosition::A1) { $runs } else { $idle } }",
        "Do<TPosition::A1>(s);",
    ),
    "a test of a deduced type": (
        "template <class T> void Do(State& s, T)\n"
        "{ if constexpr (std::is_same_v<T, float>) { $runs } else { $idle } }",
        "Do(s, 1.0f);",
    ),
    "a local class": ("", "struct Job { void Do(State& s) { $runs } }; Job job; job.Do(s);"),
    "a class with no name": ("", "struct { void Do(State& s) { $runs } } job; job.Do(s);"),
    "a scope guard": (
        "template <class F> struct Defer { F f; Defer(F g) : f(g) {} ~Defer() { f(); } };",
        "{ Defer later([&] { $runs }); }",
    ),
    "a scope guard from a function": (
        "template <class F> struct Defer { F f; ~Defer() { f(); } };\n"
        "template <class F> Defer<F> Later(F f) { return Defer<F>{f}; }",
        "{ auto later = Later([&] { $runs }); }",
    ),
    "a scope guard out of sight": ("", "{ ScopeExit later([&] { $runs }); }"),
    "a temporary guard": (
        "struct Guard { State& s; Guard(State& t) : s(t) {} ~Guard() { $runs } };",
        "{ auto guard = Guard(s); }",
    ),
    "a lambda in a member": (
        "template <class F> struct Task { F f; void Run() { f(); } };",
        "auto f = [&] { $runs }; Task<decltype(f)> task{f}; task.Run();",
    ),
    "a lambda in a wrapper": ("", "std::function<void()> f = [&] { $runs }; f();"),
    "a lambda at file scope": ("constexpr auto Do = [](State& s) { $runs };", "Do(s);"),
    "a lambda that sets the guard": (
        "template <class F> struct Task { F f; void Run() { f(); f(); } };",
        "bool on = false; auto f = [&] { on = true; }; Task<decltype(f)> task{f}; task.Run();\n"
        "if (on) { $runs }",
    ),
    "a friend": ("struct Key { friend void Do(Key, State& s) { $runs } };", "Key key; Do(key, s);"),
    "an operator": ("void operator+=(State& s, int) { $runs }", "s += 1;"),
    "a base that calls down": (
        "template <class D> struct Base { void Run(State& s) { static_cast<D*>(this)->Do(s); } };\n"
        "struct Job : Base<Job> { void Do(State& s) { $runs } };",
        "Job job; job.Run(s);",
    ),
    "a function pointer": (
        "__aicore__ void Do(State& s) { $runs }",
        "auto pointer = &Do; pointer(s);",
    ),
    "a function from a macro": (
        "#define JOB(NAME) __aicore__ inline void Do##NAME(State& s) { $runs }\nJOB(One)",
        "DoOne(s);",
    ),
}

OUT_OF_SIGHT = {
    "a macro": ('#include "jobs.h"', "DO_JOB();"),
    "a macro in a function": ('#include "jobs.h"\nvoid Run(State& s) { DO_JOB; }', "Run(s);"),
    "a helper": ('#include "jobs.h"', "DoJob(s);"),
    "a prototype": ("void DoJob(State& s);", "DoJob(s);"),
    "a method with no body": (
        "struct Job { void Do(State& s); void Run(State& s) { Do(s); } };",
        "Job job; job.Run(s);",
    ),
    "a destructor with no body": ("struct Guard { State& s; ~Guard(); };", "{ Guard guard{s}; }"),
    "a class": ('#include "jobs.h"', "{ Guard guard(&s, 1); }"),
    "a base": ('#include "jobs.h"\nstruct Job : Base {};', "Job job; job.Run(s);"),
}

IDLE_CORES = [
    "if (GetBlockIdx() >= data.cores) { return; } $runs",
    "if (GetBlockIdx() > data.cores - 1) return; $runs",
    "if (GetBlockIdx() >= GetBlockNum()) return; $runs",
    "if (block_idx >= 8) return; $runs",
    "int64_t first = GetBlockIdx() * data.share; if (!(first < data.total)) return; $runs",
    "if (GetBlockIdx() < data.cores) { $runs }",
]

each_duty = pytest.mark.parametrize("duty", DUTIES, ids=lambda duty: duty.rule)


@pytest.fixture
def check(lint):
    def run(duty, declarations, statements, runs="", idle=""):
        parts = duty._asdict() | {"declarations": declarations, "statements": statements}
        code = Template(Template(KERNEL).substitute(parts)).substitute(runs=runs, idle=idle)
        report = lint(code, "--select", duty.rule)
        loud = [each["severity"] for each in report["findings"] if each["severity"] != "info"]
        return loud, report["skipped"]

    return run


@each_duty
@pytest.mark.parametrize("way", IN_SIGHT)
def test_correct_code_gets_no_alarm(check, duty, way):
    assert check(duty, *IN_SIGHT[way], runs=duty.call)[0] == []


@each_duty
@pytest.mark.parametrize("way", IN_SIGHT)
def test_a_missing_call_is_not_passed_in_silence(check, duty, way):
    assert any(check(duty, *IN_SIGHT[way], idle=duty.call))


@pytest.mark.parametrize("way", IN_SIGHT)
def test_a_wrong_call_is_not_passed_in_silence(check, way):
    wait = DUTIES[0].after
    assert any(check(Duty("event-unpaired", "", "", ""), *IN_SIGHT[way], runs=wait))


@each_duty
@pytest.mark.parametrize("way", OUT_OF_SIGHT)
def test_code_out_of_sight_makes_a_skip(check, duty, way):
    loud, skipped = check(duty, *OUT_OF_SIGHT[way])
    assert not loud and skipped


@pytest.mark.parametrize("statements", IDLE_CORES)
@pytest.mark.parametrize("rule", ["event-unpaired", "atomic-not-reset"])
def test_only_the_host_decides_whether_a_core_is_idle(check, rule, statements):
    flags, mode = DUTIES[:2]
    duty = mode if rule == mode.rule else Duty(rule, flags.call, flags.after, "")
    loud, skipped = check(duty, "", f"GET_TILING_DATA(data, tiling); {statements}", duty.call)
    assert not loud and skipped


@pytest.mark.parametrize("statements", IDLE_CORES)
def test_a_fault_on_the_busy_cores_is_an_error(check, statements):
    duty = Duty("event-unpaired", "", "", "")
    code = f"GET_TILING_DATA(data, tiling); {statements}"
    assert check(duty, "", code, DUTIES[0].after) == (["error"], [])


@pytest.mark.parametrize("duty", [DUTIES[0], DUTIES[2]], ids=lambda duty: duty.rule)
def test_what_cannot_bear_on_a_fault_leaves_it_an_error(check, duty):
    declarations = "int Size(int) { return 1; }\nint Size(float) { return 2; }"
    statements = "struct Pair { int a, b; }; Timer timer([&] { Size(1); }); int n = Size(2);"
    assert check(duty, declarations, statements) == (["error"], [])


def test_a_fault_inside_one_of_several_overloads_is_a_warning_that_says_so(lint):
    code = """
        void Load(LocalTensor<half> t, GlobalTensor<half> x, int) { DataCopy(t, x, 3); }
        void Load(LocalTensor<half> t, GlobalTensor<half> x, float) { DataCopy(t, x, 16); }
        __global__ __aicore__ void kernel() { Load(t, x, 1); }
    """
    (finding,) = lint(code, "--select", "datacopy-unaligned")["findings"]
    assert finding["severity"] == "warning"
    assert finding["notes"][-1]["message"] == "not certain: `Load` may be any of 2 definitions"


def test_buffers_of_specialisations_that_were_not_chosen_are_not_added_up(lint):
    code = """
        template <TPosition P> struct Slab {};
        template <> struct Slab<TPosition::VECIN> {
            Slab() { TBuf<TPosition::VECIN> part; GetTPipePtr()->InitBuffer(part, 160 * 1024); }
        };
        __global__ __aicore__ void kernel()
        {
            TPipe pipe;
            Slab<TPosition::VECIN> used;
            Slab<TPosition::GM> empty;
        }
    """
    report = lint(code, "--select", "buffer-capacity")
    assert report["findings"] == []
    assert "which definition of `Slab`" in report["skipped"][0]["reason"]


def test_a_macro_that_the_build_chooses_is_no_guess(check):
    choice = "#ifdef DTYPE_BIAS\n#define STAGED 1\n#else\n#define STAGED 0\n#endif"
    declarations = f"{choice}\ntemplate <int ON> void Do(State& s) {{ if (ON > 0) {{ $runs }} }}"
    assert check(DUTIES[2], declarations, "Do<STAGED>(s);", DUTIES[2].call) == (["warning"], [])
