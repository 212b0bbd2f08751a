"""The wording of the queue rules, which their fixtures do not compare."""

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
