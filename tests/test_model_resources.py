"""The models of queues, flags and the atomic mode. `@` marks the suspect call."""

import pytest

from ascendlint.finding import Verdict
from ascendlint.model.kernel import replay_atomic, replay_event, replay_leak, replay_queue
from ascendlint.project import Project
from ascendlint.project.options import BuildOptions
from ascendlint.source import Place

ENTRY = """\
{}
__global__ __aicore__ void kernel(GM_ADDR gm, uint32_t n) {{
    TPipe pipe; TQue<TPosition::VECIN, 1> q, other; LocalTensor<half> x, y;
    pipe.InitBuffer(q, {}, 256); pipe.InitBuffer(other, 1, 256);
    {}
}}
"""
STAGES = """\
template <typename T> class Scale {
public:
    __aicore__ inline void Init(TPipe* pipe, uint32_t tiles) {
        tiles_ = tiles;
        pipe->InitBuffer(in_, 2, 256);
        pipe->InitBuffer(out_, 2, 256);
    }
    __aicore__ inline void Process() {
        for (uint32_t i = 0; i < tiles_; i++) { CopyIn(i); Compute(); CopyOut(i); }
    }
private:
    __aicore__ inline void CopyIn(uint32_t i) {
        LocalTensor<T> x = in_.template AllocTensor<T>();
        DataCopy(x, gm_[i * 128], 128);
        in_.EnQue(x);
    }
    __aicore__ inline void Compute() {
        LocalTensor<T> x = @in_.template DeQue<T>();
        auto y = out_.template AllocTensor<T>();
        Muls(y, x[tiles_], T(2), 128);
        out_.template EnQue<T>(y);
        FREE
    }
    __aicore__ inline void CopyOut(uint32_t i) {
        auto y = out_.template DeQue<T>();
        DataCopy(gm_[i * 128], y, 128);
        out_.FreeTensor(y);
    }
    TQue<TPosition::VECIN, 2> in_;
    TQue<TPosition::VECOUT, 2> out_;
    GlobalTensor<T> gm_;
    uint32_t tiles_;
};
__global__ __aicore__ void scale(GM_ADDR gm, uint32_t n) {
    TPipe pipe; Scale<half> op; op.Init(&pipe, n); op.Process();
}
"""
LOOP = "for (uint32_t i = 0; i < n; ++i)"
ALLOC, DEQUE, FREE = "q.AllocTensor<half>()", "q.DeQue<half>()", "q.FreeTensor(x);"
DRAIN = f"while (q.HasTensorInQue()) q.FreeTensor({DEQUE});"
SET, WAIT = "SetFlag<HardEvent::V_MTE2>", "WaitFlag<HardEvent::V_MTE2>"
FETCH = "pipe.FetchEventID(HardEvent::"
ADD, NONE = "SetAtomicAdd<half>();", "SetAtomicNone();"


def entry(body, buffers=2, before=""):
    return ENTRY.format(before, buffers, body)


@pytest.fixture
def replay(tmp_path):
    def run(scenario, source):
        path = tmp_path / "kernel.cpp"
        path.write_text(source.replace("@", ""))
        lines = source.partition("@")[0].split("\n")
        line, column = len(lines), len(lines[-1]) + 1
        operator = Project(str(tmp_path), [str(path)], BuildOptions()).operator(str(tmp_path))
        return scenario(operator, Place(str(path), line, column, line, column + 1))

    return run


def test_a_leak_ends_in_a_hang(replay):
    seen = replay(replay_leak, STAGES.replace("FREE", ""))
    assert seen.verdict is Verdict.CONFIRMED
    assert (
        seen.summary == "trip 3: `AllocTensor` waits for a buffer of `in_` that trip 1 never freed"
    )
    assert seen.inputs == (("n", "3"),)
    assert seen.steps[-1].place.line == 13
    assert not any("out_" in step.message for step in seen.steps)
    assert [row[1] for row in seen.picture.actual] == ["held since trip 1", "held since trip 2"]
    assert [row[1] for row in seen.picture.expected] == ["free", "held since trip 2"]


@pytest.mark.parametrize("scenario", [replay_leak, replay_queue])
def test_its_repaired_twin_is_refuted(scenario, replay):
    assert replay(scenario, STAGES.replace("FREE", "in_.FreeTensor(x);")).verdict is Verdict.REFUTED


@pytest.mark.parametrize("buffers", [1, 2, 4, 8, 20])
@pytest.mark.parametrize("bound", ["n", "n / 128", "(n + 31) / 32 * 2"])
def test_the_search_tries_more_trips_than_buffers(buffers, bound, replay):
    source = entry(f"for (uint32_t i = 0; i < {bound}; ++i) x = @{ALLOC};", buffers)
    assert replay(replay_leak, source).summary.startswith(f"trip {buffers + 1}: ")


# The code, with the guard that makes it right, the one that breaks it, and what then happens.
TWINS = [
    (replay_leak, f"{LOOP} {{ x = @{ALLOC}; if (?) {FREE} }}", "n >= 1", "n < 6", "never freed"),
    (replay_leak, f"{LOOP} {{ x = @{ALLOC}; if (?) {FREE} }}", "i < n", "i < 5", "trip 8"),
    (replay_leak, f"{LOOP} {{ x = @{ALLOC}; q.EnQue(x); if (?) {{ x = {DEQUE}; {FREE} }} }}",
     "n > 0", "n > 3", "nothing took out"),
    (replay_queue, f"x = {ALLOC}; if (n >= 8) q.EnQue(x); if (?) q.FreeTensor(@{DEQUE});",
     "n > 8", "n > 6", "nothing queued"),
    (replay_queue, f"x = {ALLOC}; y = x[16]; if (n > 8) q.FreeTensor(y); if (?) @{FREE}",
     "n <= 8", "n <= 9", "already freed"),
    (replay_queue, f"x = {ALLOC}; if (n > 8) q.EnQue(x); if (?) @q.EnQue(x); {DRAIN}",
     "n < 9", "n < 10", "already queued"),
    (replay_queue, f"x = {ALLOC}; y = {ALLOC}; if (n) q.EnQue(y); if (?) @q.EnQue(x);"
     + DRAIN, "!n", "n < 2", "depth is 1"),
    (replay_queue, f"x = {ALLOC}; q.EnQue(x); if (?) {DEQUE}; @{FREE}",
     "n >= 0", "n != 2", "already queued"),
    (replay_queue, f"x = {ALLOC}; if (?) x = other.AllocTensor<half>(); @{FREE}",
     "n < 0", "n == 7", "a buffer of `other`"),
    (replay_queue, "TQue<TPosition::VECOUT, 1> late; if (n > 4) pipe.InitBuffer(late, 1, 32);"
     "if (?) { y = @late.AllocTensor<half>(); late.FreeTensor(y); }",
     "n > 5", "n > 3", "before any `InitBuffer`"),
    (replay_queue, "TBuf<> tmp; if (n > 4) pipe.InitBuffer(tmp, 32); if (?) @tmp.Get<half>();",
     "n > 5", "n > 3", "before any `InitBuffer`"),
    (replay_event, f"if (n >= 64) {SET}(EVENT_ID1); if (?) @{WAIT}(1);",
     "n > 63", "n > 62", "nothing has set"),
    (replay_event, f"{LOOP} {{ if (i > 0) {WAIT}(0); if (?) @{SET}(0); }}",
     "i != n - 1", "i != n", "still set"),
    (replay_event, f"{SET}(0); {LOOP} {{ @{WAIT}(0); if (?) {SET}(0); }} if (!n) {WAIT}(0);",
     "i != n - 1", "i < 3", "since trip 4 took it"),
    (replay_event, "auto a = pipe.AllocEventID<HardEvent::V_MTE2>();"
     "event_t b = static_cast<event_t>(GetTPipePtr()->FetchEventID(HardEvent::V_MTE2));"
     f"{SET}(a); @{WAIT}(? ? a : b);", "n >= 0", "n != 5", "pooled id 1"),
    (replay_event, f"if (n > 1) set_flag(PIPE_V, PIPE_MTE2, EVENT_ID0); if (?) @{WAIT}(0);",
     "n >= 2", "n >= 1", "nothing has set"),
    (replay_queue, f"x = {ALLOC}; y = {ALLOC}; {FREE} if (?) std::swap(x, y); @{FREE}",
     "n >= 0", "n != 3", "already freed"),
    (replay_atomic, f"if (n > 8) @{ADD} if (?) {NONE}", "n >= 8", "n > 9", "atomic add mode"),
    (replay_atomic, f"{LOOP} {{ if (i == 0) @{ADD} if (?) DisableDmaAtomic(); }}",
     "i == n - 1", "i == 1", "atomic add mode"),
]  # fmt: skip


@pytest.mark.parametrize(("scenario", "code", "right", "wrong", "effect"), TWINS)
def test_twins(scenario, code, right, wrong, effect, replay):
    clean = replay(scenario, entry(code.replace("?", right, 1)))
    assert clean.verdict is Verdict.REFUTED, clean.summary
    faulty = replay(scenario, entry(code.replace("?", wrong, 1)))
    assert faulty.verdict is Verdict.CONFIRMED, faulty.summary
    assert effect in faulty.summary
    assert faulty.picture.expected != faulty.picture.actual


def test_a_use_after_free_is_confirmed(replay):
    seen = replay(replay_queue, entry(f"x = {ALLOC}; {FREE} @Abs(y, x[8], 8);"))
    assert seen.summary == "`Abs` uses a tensor of `q` that line 5 has already freed"


def test_the_in_place_calls_follow_their_tensor(replay):
    code = "TQue<TPosition::VECIN, 0> z; pipe.InitBuffer(z, 2, 32);"
    code += f"{LOOP} {{ z.AllocTensor(x); z.EnQue(x); @z.DeQue(x); ? }}"
    assert replay(replay_leak, entry(code.replace("?", ""))).verdict is Verdict.CONFIRMED
    mended = code.replace("?", "z.FreeTensor(x);")
    assert replay(replay_leak, entry(mended)).verdict is Verdict.REFUTED


GUARD = f"struct Guard {{ ~Guard() {{ {NONE} }} }};"
OFF = f"void Off() {{ {NONE} }}"
METHOD = f"struct Op {{ {OFF} }};"
TWO = "TQue<TPosition::VECIN, 1> two[2]; pipe.InitBuffer(two[0], 1, 32);"


@pytest.mark.parametrize(
    ("scenario", "source", "reason"),
    [
        (replay_leak, entry(f"x = @{ALLOC};"), "no run waits for it"),
        (replay_leak, entry(f"{LOOP} {{ x = @{ALLOC}; Drain(q, x); }}"), "handed to `Drain`"),
        (replay_leak, entry(f"x = @{ALLOC}; auto c = q; c.FreeTensor(x);"), "copied"),
        (replay_queue, entry(f"x = {ALLOC}; {FREE} Refill(&x); @{FREE}"), "which tensor"),
        (replay_event, entry(f"event_t e = 0; {SET}(e); Next(&e); @{WAIT}(e);"), "`Next`"),
        (replay_leak, entry(f"x = @{ALLOC}; x = Other(); {FREE}"), "which tensor"),
        (replay_leak, entry(f"x = @{ALLOC}; {FREE}", "Count()"), "number of buffers"),
        (replay_queue, entry(f"x = {ALLOC}; @Abs(y, x, 8); {FREE}"), "`Abs`"),
        (replay_queue, entry(f"Matmul<A, B, C> mm; x = {ALLOC}; @mm.SetTensorA(x);"), "SetTensorA"),
        (replay_queue, entry("@pipe.InitBuffer(q, 9, 32);"), "how many buffers"),
        (replay_event, entry(f"{SET}({FETCH}V_S)); @{WAIT}({FETCH}V_MTE2));"), "hands out"),
        (replay_queue, entry(f"pipe.Reset(); x = @{ALLOC}; {FREE}"), "reset"),
        (
            replay_queue,
            entry(f"{TWO} @two[n % 1].FreeTensor(two[0].AllocTensor<half>());"),
            "depends on `n`",
        ),
        (replay_queue, entry(f"x = {ALLOC}; {FREE} y = {ALLOC}; @{FREE}", 1), "allocated again"),
        (replay_event, entry(f"{SET}(0); @{SET}(0); {WAIT}(0); {WAIT}(0);"), "set twice"),
        (replay_event, entry(f"{SET}(Id()); @{WAIT}(0);"), "not known"),
        (replay_event, entry(f"{SET}(pipe.FetchEventID<HardEvent::V_MTE2>()); @{WAIT}(0);"), "ids"),
        (replay_event, entry("@WaitFlag<HardEvent::M_MTE1>(0);"), "the pipe holds"),
        (replay_event, entry(f"Prime(); @{WAIT}(0);", before="void Prime();"), "`Prime`"),
        (replay_event, f"void Stage() {{ @{WAIT}(0); }}", "no kernel entry"),
        (replay_event, f"void Stage() {{ {SET}(0); @{WAIT}(0); }}", "no kernel entry"),
        (replay_atomic, entry(f"Guard guard; @{ADD}", before=GUARD), "`~Guard`"),
        (replay_atomic, entry(f"auto f = Off; @{ADD} f();", before=OFF), "pointer"),
        (replay_atomic, entry(f"@{ADD} Apply<Op, &Op::Off>();", before=METHOD), "pointer"),
        (replay_atomic, entry(f"@{ADD} pipe.Reset();"), "`Reset`"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_what_the_model_cannot_see_is_inconclusive(scenario, source, reason, replay):
    seen = replay(scenario, source)
    assert (seen.verdict, reason in seen.summary) == (Verdict.INCONCLUSIVE, True), seen.summary


TASKS = """\
struct Task {{ bool adds; bool isEmpty; }};
__global__ __aicore__ void kernel(Task* tasks, uint32_t* words, GM_ADDR gm, int n, int m, bool b) {{
    GlobalTensor<int> modes; Task one = tasks[n], other = tasks[m];
    if ({}) @SetAtomicAdd<half>();
    {};
    if ({}) SetAtomicNone();
}}
"""


@pytest.mark.parametrize(
    ("first", "between", "second", "verdict"),
    [
        ("tasks[n].adds", "", "tasks[n].isEmpty", Verdict.CONFIRMED),
        ("tasks[n].adds", "", "tasks[m].adds", Verdict.CONFIRMED),
        ("one.adds", "", "other.adds", Verdict.CONFIRMED),
        ("true", "", "b", Verdict.CONFIRMED),
        ("b", "", "b", Verdict.REFUTED),
        ("words[GetBlockIdx()]", "", "words[0]", Verdict.INCONCLUSIVE),
        ("words[0]", "Fill(words)", "words[0]", Verdict.INCONCLUSIVE),
        ("*(uint32_t*)gm", "", "*(uint16_t*)gm", Verdict.INCONCLUSIVE),
        ("modes.GetValue(0)", "modes.SetValue(0, 0)", "modes.GetValue(0)", Verdict.INCONCLUSIVE),
    ],
)
def test_guards_that_may_differ_are_not_taken_for_one(first, between, second, verdict, replay):
    assert replay(replay_atomic, TASKS.format(first, between, second)).verdict is verdict
