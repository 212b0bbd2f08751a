"""However a repair is spelled, the model's verdict never contradicts g++."""

import shutil
from itertools import product

import pytest

from ascendlint.finding import Verdict
from ascendlint.model.kernel import replay_atomic, replay_call, replay_event, replay_leak
from ascendlint.project import Project
from ascendlint.project.options import BuildOptions
from ascendlint.source import Place

from .native import run_command
from .spellings import SPELLINGS

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")

# The scenario, its globals, the repair, and the kernel. `@` marks the suspect call.
FAULTS = {
    "event": (
        replay_event,
        "",
        "SetFlag<HardEvent::V_S>(0);",
        "{ CODE }\n@WaitFlag<HardEvent::V_S>(0);",
    ),
    "atomic": (replay_atomic, "", "SetAtomicNone();", "@SetAtomicAdd<half>();\n{ CODE }"),
    "leak": (
        replay_leak,
        "TQue<TPosition::VECIN, 1> queue; LocalTensor<half> held;",
        "queue.FreeTensor(held);",
        "TPipe pipe; pipe.InitBuffer(queue, 1, 32);"
        "for (int i = 0; i < 2; ++i) { held =\n@queue.AllocTensor<half>();\n{ CODE } }",
    ),
    "workspace": (
        replay_call,
        "Matmul<X, Y, Z> mm;",
        "mm.SetWorkspace(1, 64);",
        "{ CODE }\n@mm.Iterate<false>();",
    ),
}
PROGRAMS = list(product(SPELLINGS, ("THIS", "THAT")))


def filled(text, chosen, repair):
    return text.replace(chosen, repair).replace("THIS", "").replace("THAT", "")


@pytest.fixture(scope="module")
def is_repaired(tmp_path_factory):
    """For each program, whether the repair runs for every `n`."""
    binary = tmp_path_factory.mktemp("spellings") / "runner"
    text = ["#include <stdint.h>", "#include <stdio.h>", "#include <type_traits>", "bool ran;"]
    for index, (name, chosen) in enumerate(PROGRAMS):
        before, code = SPELLINGS[name]
        program = f"namespace p{index} {{\n{before}\nvoid Kernel(uint32_t n) {{ {code} }} }}"
        text.append(filled(program, chosen, "ran = true;"))
    kernels = ", ".join(f"p{index}::Kernel" for index in range(len(PROGRAMS)))
    text.append(f"void (*kernels[])(uint32_t) = {{{kernels}}};")
    text.append(
        "int main() { for (auto kernel : kernels) { bool always = true;"
        "for (int n = 0; n < 4; ++n) { ran = false; kernel(n); always &= ran; }"
        'printf("%d\\n", always); } }'
    )
    run_command(["g++", "-std=c++17", "-w", "-o", binary, "-x", "c++", "-"], text)
    return dict(zip(PROGRAMS, map("1".__eq__, run_command([binary], [])), strict=True))


@pytest.mark.parametrize("name", SPELLINGS)
def test_no_verdict_contradicts_the_compiler(name, is_repaired, tmp_path):
    before, code = SPELLINGS[name]
    wrong = []
    for fault, chosen in product(FAULTS, ("THIS", "THAT")):
        scenario, shared, repair, kernel = FAULTS[fault]
        if "THIS" not in before:  # then the objects can be local
            shared, kernel = "", f"{shared}\n{kernel}"
        entry = f"__global__ __aicore__ void kernel(uint32_t n) {{\n{kernel}\n}}\n"
        source = filled(f"{shared}\n{before}\n{entry.replace('CODE', code)}", chosen, repair)
        path, line = tmp_path / "kernel.cpp", source.partition("@")[0].count("\n") + 1
        path.write_text(source.replace("@", ""))
        operator = Project(str(tmp_path), [str(path)], BuildOptions()).operator(str(tmp_path))
        seen = scenario(operator, Place(str(path), line, 1, line, 2))
        assert seen.runs
        if seen.verdict is (Verdict.CONFIRMED if is_repaired[name, chosen] else Verdict.REFUTED):
            wrong.append((fault, chosen, seen.verdict.value))
    assert wrong == []
