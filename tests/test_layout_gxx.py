"""Random plain structs lie where g++ puts them."""

import json
import shutil
import subprocess

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from rewrites import EFFORT

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")

PRELUDE = """
#include <array>
#include <cstddef>
#include <cstdint>
#define PACKED __attribute__((packed))
constexpr int THREE = 3;
enum class Small : uint8_t { A };
enum Ordinary { B };
enum Wide { C = 1ULL << 40 };
using Index = int64_t;
typedef uint16_t Triple[THREE];
template <typename T, int N = 2> struct Box { char tag; T items[N]; };
"""
INTEGERS = ["uint8_t", "int16_t", "uint32_t", "int64_t", "unsigned char", "long long", "Index"]
OTHERS = ["bool", "float", "double", "size_t", "Small", "Ordinary", "Wide", "Triple", "char *"]
TEMPLATES = ["std::array<{}, THREE>", "Box<{}>", "Box<{}, 1>"]
PRAGMAS = [
    ("#pragma pack(push, {})", "#pragma pack(pop)"),
    ("#pragma pack({})", "#pragma pack()"),
    ("#pragma pack(push, outer, {})\n#pragma pack(push)", "#pragma pack(pop, outer)"),
]
STRUCTS_PER_PROGRAM = 12


def sometimes(random, choices, chance=0.2):
    return random.choice(choices) if random.random() < chance else ""


def field(random, name, earlier, *, in_union):
    type = sometimes(random, earlier, 0.3 * bool(earlier)) or random.choice(INTEGERS + OTHERS)
    type = (sometimes(random, TEMPLATES, 0.1) or "{}").format(type)
    dimensions = sometimes(random, ["[3]", "[THREE + 2]", "[2][3]", "[sizeof(Index)]"])
    before = sometimes(random, ["alignas(64) "], 0.04)
    after = sometimes(
        random,
        [" PACKED", " __attribute__((aligned(2)))", " __attribute__((packed, aligned(4)))"],
        0.1,
    )
    value = sometimes(random, [" = {}"], 0.15 * (type in INTEGERS and not in_union))
    return f"{before}{type} {name}{dimensions}{after}{value};"


def struct(random, index, structs):
    """Its text, its fields and its bit-fields. `structs` gains it, if it can be a base."""
    name, earlier = f"S{index}", [f"S{other}" for other in range(index)]
    is_union = random.random() < 0.1
    pragma = sometimes(random, PRAGMAS, 0.35)
    head = sometimes(random, ["alignas(64)", "__attribute__((packed))", "PACKED"], 0.15)
    tail = sometimes(random, ["PACKED", "__attribute__((aligned(8)))"], 0.15)
    bases = "" if is_union or not structs else sometimes(random, structs, 0.3)
    lines, fields, bit_fields = [], [], []
    for number in range(random.randint(1, 6)):
        member, kind = f"f{index}_{number}", random.random()
        if kind < 0.15 and not (pragma or head or tail):
            lines.append(f"{random.choice(INTEGERS)} {member} : {random.randint(1, 8)};")
            bit_fields.append(member)
        elif kind > 0.95:
            lines.append(f"union {{ uint16_t {member}; uint32_t {member}_twin[3]; }};")
            fields += (member, f"{member}_twin")
        else:
            lines.append(field(random, member, earlier, in_union=is_union))
            fields.append(member)
    lines.append(
        sometimes(random, ["static constexpr int K = 1;", "int get() const { return 1; }"])
    )
    structs += [name] * (not is_union)
    keyword = "union" if is_union else "struct"
    body = "\n    ".join(lines)
    text = f"{keyword} {head} {name} {bases and ': ' + bases} {{\n    {body}\n}} {tail};"
    if pragma:
        text = f"{pragma[0].format(random.choice([1, 2, 4, 8]))}\n{text}\n{pragma[1]}"
    return text, fields, bit_fields


def probe(name, fields, bit_fields):
    yield f'printf("{name} %zu %zu\\n", sizeof({name}), alignof({name}));'
    for member in fields:
        numbers = f"offsetof({name}, {member}), sizeof({name}::{member})"
        yield f'printf("{member} %zu %zu\\n", {numbers});'
    for member in bit_fields:
        yield f'{{ auto s = zeroed<{name}>(); s->{member} = 1; bit("{member}", s); }}'


PROBE = """
#include <cstdio>
#include <cstdlib>
#include "structs.h"
template <typename T> T *zeroed() { return (T *)calloc(1, sizeof(T)); }
void bit(const char *name, const void *object) {
    auto bytes = (const unsigned char *)object;
    size_t offset = 0;
    while (!bytes[offset]) ++offset;
    printf("%s %zu %d\\n", name, offset, __builtin_ctz(bytes[offset]));
}
int main() {
"""


def by_gxx():
    subprocess.run(["g++", "-std=c++17", "-w", "probe.cxx", "-o", "probe"], check=True)
    output = subprocess.run(["./probe"], check=True, capture_output=True, text=True).stdout
    return {name: (int(a), int(b)) for name, a, b in map(str.split, output.splitlines())}


def by_ascendlint(cli):
    found = {}
    for each in json.loads(cli("layout", "structs.h", "--output-format", "json").out)["structs"]:
        found[each["name"]] = each["size"], each["alignment"]
        for member in each["fields"]:
            if member["name"].startswith(f"f{each['name'][1:]}_"):
                found[member["name"]] = member["offset"], member.get("first_bit", member["size"])
    return {name: numbers for name, numbers in found.items() if name != "Box"}


@settings(
    max_examples=25 * EFFORT,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],  # a seed cannot be shrunk
    suppress_health_check=[HealthCheck.function_scoped_fixture],  # each example rewrites the files
)
@given(random=st.randoms(use_true_random=True))
def test_layouts_match_gxx(random, write, cli):
    texts, probes, uses, structs = [], [], [], []
    for index in range(STRUCTS_PER_PROGRAM):
        text, fields, bit_fields = struct(random, index, structs)
        texts.append(text)
        probes += probe(f"S{index}", fields, bit_fields)
        uses.append(f"context->GetTilingData<S{index}>();")
    header = PRELUDE + "\n".join(texts)
    write(
        {
            "op_host/tiling.cpp": '#include "../structs.h"\nvoid Fill() {' + "".join(uses) + "}",
            "structs.h": header,
            "probe.cxx": PROBE + "\n".join(probes) + "\n}",
        }
    )
    ours, theirs = by_ascendlint(cli), by_gxx()
    wrong = [
        (name, ours.get(name), theirs[name]) for name in theirs if ours.get(name) != theirs[name]
    ]
    assert not wrong, f"(name, ours, g++): {wrong[:3]} in {header}"
