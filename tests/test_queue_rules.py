"""What the fixtures of the queue rules do not compare: their wording, and ignored headers."""

import pytest

NINE_BUFFERS = """
__global__ __aicore__ void crowded() {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 9, 1024);
    auto x = queue.AllocTensor<float>();
    queue.FreeTensor(x);
}
"""


@pytest.mark.parametrize(
    ("socs", "limit"),
    [("ascend910b", "8 event ids"), ("ascend910b,ascend910", "4 event ids of ascend910")],
)
def test_the_lower_limit_of_event_ids_names_its_chip(lint, socs, limit):
    [finding] = lint(NINE_BUFFERS, "--select", "queue-protocol", "--soc", socs)["findings"]
    assert finding["message"].endswith(f"more buffers than the {limit}")


def kernel_behind_ignored_header(call, inner, header):
    kernel = f"""\
        #include "../gen/all.h"
        __global__ __aicore__ void twice() {{
            TPipe pipe;
            TQue<TPosition::VECIN, 1> queue;
            pipe.InitBuffer(queue, 1, 32);
            {call}
        }}"""
    ignored = {".gitignore": "gen/", "gen/all.h": f'#include "../{inner}"'}
    return {**ignored, inner: f"template <class Q> {header}", "op_kernel/twice.cpp": kernel}


def test_a_kernel_is_judged_for_what_lies_behind_an_ignored_header(lint, git):
    header = "void Use(Q& q) { auto x = q.template AllocTensor<float>(); q.EnQue(x); q.EnQue(x); }"
    report = lint(kernel_behind_ignored_header("Use(queue);", "gen/use.h", header))
    assert ("queue-protocol", "gen/use.h") in [(f["rule"], f["path"]) for f in report["findings"]]


def test_a_file_behind_an_ignored_header_can_be_checked_alone(lint, git):
    call, path = "auto x = queue.AllocTensor<float>(); Free(queue, x);", "op_kernel/free.h"
    header = "void Free(Q& q, LocalTensor<float>& x) { q.FreeTensor(x); q.FreeTensor(x); }"
    report = lint(kernel_behind_ignored_header(call, path, header), path)
    assert [(f["rule"], f["path"]) for f in report["findings"]] == [("queue-protocol", path)]
