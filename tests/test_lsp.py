"""The language server, end to end over standard input and output."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from lsp_editor import ACTIONS, PULL, PUSH, WATCH, codes, editing, span, uri
from lsprotocol import types

pytestmark = pytest.mark.asyncio

EXAMPLES = Path(__file__).parents[1] / "examples"
HEADER, HOST, KERNEL = "a/op_host/a_tiling.h", "a/op_host/a.cpp", "a/op_kernel/a.cpp"
PADS, ELSE = "tiling-field-misaligned", "tiling-key-else"

PADDED = """\
BEGIN_TILING_DATA_DEF(ATiling)
    TILING_DATA_FIELD_DEF(uint8_t, flag);
    TILING_DATA_FIELD_DEF(uint64_t, rows); // of x
END_TILING_DATA_DEF;
"""
TIGHT = PADDED.replace("uint8_t", "uint64_t")
SETS_KEYS = """\
#include "a_tiling.h"
ge::graphStatus Tiling(gert::TilingContext* context) {
    ATiling tiling;
    tiling.set_rows(1);
    context->SetTilingKey(context->GetInputDesc(0) ? 1 : 2);
    return ge::GRAPH_SUCCESS;
}
IMPL_OP_OPTILING(A).Tiling(Tiling);
"""
DISPATCHES = """\
extern "C" __global__ __aicore__ void a(GM_ADDR x, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    if (TILING_KEY_IS(1)) { One(data.rows); } else { Two(x); }
}
"""


@pytest.fixture(autouse=True)
def project(write):
    write({"ascendlint.toml": "", HEADER: TIGHT, HOST: SETS_KEYS, KERNEL: DISPATCHES})


async def test_diagnostics_are_those_of_check(cli):
    shutil.copytree(EXAMPLES, "examples")
    findings = json.loads(cli("check", "--output-format", "json", "examples").out)["findings"]
    expected = [
        (f["path"], f["rule"], f["line"], f["column"], f["message"], len(f["notes"]))
        for f in findings
    ]
    found = []
    async with editing() as editor:
        for name in sorted(path.as_posix() for path in Path("examples").rglob("*.*")):
            editor.open(name)
            for each in await editor.pull(name):
                line, column, *_ = span(each.range)
                message, notes = each.message.splitlines()[0], len(each.related_information)
                found.append((name, each.code, line + 1, column + 1, message, notes))
    assert found == expected != []


async def test_pushes_follow_the_unsaved_buffer():
    async with editing(PUSH) as editor:
        editor.open(HEADER, PADDED)
        push = await editor.shown(HEADER, [PADS])
        assert push.diagnostics[0].severity == types.DiagnosticSeverity.Warning
        editor.type(HEADER, TIGHT)
        assert (await editor.shown(HEADER, [])).version == 2
        editor.type(HEADER, PADDED)
        await editor.shown(HEADER, [PADS])
        editor.close(HEADER)
        await editor.shown(HEADER, [])


async def test_a_host_edit_refreshes_the_kernel_until_it_is_discarded():
    async with editing(PUSH) as editor:
        editor.open(KERNEL)
        [before] = (await editor.shown(KERNEL, [ELSE])).diagnostics
        editor.open(HOST)
        editor.type(HOST, SETS_KEYS.replace("1 : 2", "1 : 37"))
        await editor.until(
            lambda: editor.pushed[-1].uri == uri(KERNEL) and "37" in str(editor.pushed[-1])
        )
        editor.close(HOST)
        await editor.until(lambda: list(editor.pushed[-1].diagnostics) == [before])


async def test_a_client_that_pulls_is_asked_to_and_gets_no_push():
    async with editing(PULL) as editor:
        assert editor.offered.diagnostic_provider.inter_file_dependencies
        editor.open(HEADER, PADDED)
        await editor.until(lambda: editor.refreshes)
        assert codes(await editor.pull(HEADER)) == [PADS]
        assert editor.pushed == []


async def test_a_client_that_cannot_be_asked_to_pull_gets_pushes_alone():
    async with editing({"textDocument": {"diagnostic": {}}}) as editor:
        assert editor.offered.diagnostic_provider is None
        editor.open(HEADER, PADDED)
        await editor.shown(HEADER, [PADS])


async def test_a_stale_run_is_never_shown():
    async with editing(PUSH) as editor:
        editor.open(HEADER, TIGHT)
        for blank_lines in range(2, 41):
            editor.type(HEADER, "\n" * blank_lines + PADDED)
        await editor.until(lambda: editor.pushed and editor.pushed[-1].version == 40)
        for push in editor.pushed:
            lines = [each.range.start.line for each in push.diagnostics]
            assert lines == ([push.version + 2] if push.version > 1 else [])


async def test_typing_is_not_analysed_before_a_pause():
    async with editing(PUSH, debounce=600_000) as editor:
        editor.open(HEADER, TIGHT)
        await editor.shown(HEADER, [])
        editor.type(HEADER, PADDED)
        assert await editor.hover(HEADER, 2, 37)
        assert len(editor.pushed) == 1
        editor.save(HEADER)
        await editor.shown(HEADER, [PADS])


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("encoding", "extra"), [("utf-8", 10), ("utf-16", 4), ("utf-32", 3)])
async def test_columns(encoding, extra, line_end):
    text = "// 分页\f\u2028\n" + PADDED.replace("uint64_t,", "uint64_t,/*行数😀*/")
    start = PADDED.splitlines()[2].index("rows") + len("/**/") + extra
    async with editing({**PULL, "general": {"positionEncodings": [encoding]}}) as editor:
        assert editor.offered.position_encoding == encoding
        editor.open(HEADER, text.replace("\n", line_end))
        [diagnostic] = await editor.pull(HEADER)
        assert span(diagnostic.range) == (3, start, 3, start + 4)
        hovers = [await editor.hover(HEADER, 3, start + step) for step in (-1, 0, 3, 4)]
        assert list(map(bool, hovers)) == [False, True, True, False]
        assert (await editor.hints(HEADER))[1][:2] == (3, start + len("rows);"))


async def test_half_typed_code():
    async with editing() as editor:
        for name, text in (HEADER, PADDED), (HOST, SETS_KEYS), (KERNEL, DISPATCHES):
            editor.open(name, "")
            for end in [*range(0, len(text), 7), len(text)]:
                editor.type(name, text[:end])
                await editor.pull(name)
                await editor.hints(name)
        assert codes(await editor.pull(KERNEL)) == [ELSE]
        editor.type(KERNEL, DISPATCHES.replace("Two(x);", "Two(x +;"))
        hints = [each for each in await editor.pull(KERNEL) if each.code == "skipped"]
        assert {each.severity for each in hints} == {types.DiagnosticSeverity.Hint}


async def test_a_fix_is_applied_and_an_unsafe_one_is_marked():
    async with editing() as editor:
        editor.open(HEADER, PADDED)
        fix, _ = await editor.actions(HEADER, 2)
        assert "unsafe" in fix.title
        assert not fix.is_preferred
        editor.apply(HEADER, fix.edit)
        assert await editor.pull(HEADER) == []
        assert editor.texts[HEADER].index("rows); // of x") < editor.texts[HEADER].index("flag")
        assert not await editor.actions(HEADER, 2)


@pytest.mark.parametrize(
    ("text", "inserted"),
    [
        (PADDED, f"\n    // NOLINTNEXTLINE({PADS})\n"),
        (PADDED.replace("\n", "\r\n"), f"\r\n    // NOLINTNEXTLINE({PADS})\r\n"),
        (PADDED.replace("flag);", "flag); // NOLINTNEXTLINE(other)"), f"/* NOLINT({PADS}) */ rows"),
        (PADDED.replace("flag);\n", "flag); /* long\n */"), f"/* NOLINT({PADS}) */ rows"),
        (PADDED.replace("flag);", "flag); \\"), f"/* NOLINT({PADS}) */ rows"),
    ],
)
async def test_suppress_here(text, inserted):
    async with editing() as editor:
        editor.open(HEADER, text)
        action = (await editor.actions(HEADER, 2))[-1]
        assert action.title == f"Suppress {PADS} here"
        editor.apply(HEADER, action.edit)
        assert inserted in editor.texts[HEADER]
        assert PADS not in codes(await editor.pull(HEADER))


async def test_hover_and_hints_of_a_macro_struct():
    field = "`ATiling::rows` (`uint64_t`): offset 8, size 8, 7 bytes of padding in front"
    async with editing() as editor:
        editor.open(HEADER, PADDED)
        editor.open(HOST)
        editor.open(KERNEL)
        assert await editor.hover(HEADER, 2, 37) == field
        assert await editor.hover(HOST, 3, 14) == field
        assert await editor.hover(KERNEL, 2, 38) == field
        struct = await editor.hover(HEADER, 0, 24)
        assert struct.startswith("`ATiling`: 16 bytes, 7 of them padding")
        assert "| 8 | 8 | 7 | `rows` |" in struct
        assert await editor.hover(HOST, 2, 6) == struct
        assert await editor.hover(HOST, 1, 20) is None
        assert await editor.hover(HOST, 99, 99) is None
        hints = [(1, 41, "offset 0"), (2, 42, "offset 8 after 7 bytes of padding")]
        assert await editor.hints(HEADER) == hints
        assert await editor.hints(HEADER, 2, 2) == hints[1:]


@pytest.mark.parametrize("formats", [None, ["plaintext"], ["plaintext", "markdown"]])
async def test_hover_is_plain_text_unless_markdown_is_preferred(formats):
    async with editing({"textDocument": {"hover": {"contentFormat": formats}}}) as editor:
        editor.open(HEADER, PADDED)
        place = types.TextDocumentIdentifier(uri(HEADER)), types.Position(0, 24)
        hover = await editor.client.text_document_hover_async(types.HoverParams(*place))
        assert hover.contents.kind == "plaintext"
        assert set(hover.contents.value).isdisjoint("`|")
        assert hover.contents.value.splitlines()[4].split() == ["8", "8", "7", "rows"]


async def test_a_client_with_no_action_literals_gets_commands():
    async with editing({"workspace": {"applyEdit": True}}) as editor:
        assert editor.offered.code_action_provider is True
        editor.open(HEADER, PADDED)
        await editor.shown(HEADER, [PADS])
        fix, _ = await editor.actions(HEADER, 2)
        assert fix.command in editor.offered.execute_command_provider.commands
        params = types.ExecuteCommandParams(fix.command, fix.arguments)
        await editor.client.workspace_execute_command_async(params)
        editor.apply(HEADER, *editor.edits)
        await editor.shown(HEADER, [])


async def test_a_client_that_can_take_no_edit_is_offered_none():
    async with editing(PUSH) as editor:
        editor.open(HEADER, PADDED)
        assert not await editor.actions(HEADER, 2)


@pytest.mark.parametrize("can", [False, True])
async def test_answers_hold_only_what_the_client_can_take(write, can):
    capabilities = {
        "textDocument": {
            "codeAction": ACTIONS | {"isPreferredSupport": can},
            "publishDiagnostics": {"relatedInformation": can},
        },
        "workspace": {"workspaceEdit": {"documentChanges": can}},
    }
    write({"b/op_host/b_tiling.h": TIGHT})
    async with editing(capabilities) as editor:
        editor.open(HEADER)
        [twin] = (await editor.shown(HEADER, ["tiling-struct-duplicate"])).diagnostics
        assert bool(twin.related_information) == can
        assert ("b_tiling.h:1: note: " in twin.message) != can
        editor.type(HEADER, TIGHT.replace("uint64_t", "int"))
        fix = (await editor.actions(HEADER, 1))[0]
        assert fix.is_preferred is (can or None)
        assert bool(fix.edit.changes) != can
        versions = [each.text_document.version for each in fix.edit.document_changes or ()]
        assert versions == [2] * can


async def test_hover_and_hints_of_a_plain_struct(write):
    header = "a/op_kernel/data.h"
    registers = DISPATCHES.replace("    GET", "    REGISTER_TILING_DEFAULT(Data);\n    GET")
    write({KERNEL: '#include "data.h"\n' + registers})
    async with editing() as editor:
        editor.open(
            header, "struct Data {\n  int16_t a, b;\n  Far c;\n};\nstruct Other { int d; };"
        )
        assert await editor.hints(header) == [(1, 15, "offset 0, 2")]
        assert "offset ?, size ?" in await editor.hover(header, 2, 6)
        assert await editor.hover(header, 4, 19) is None


async def test_settings_reload_and_a_slip_keeps_the_last_good_ones(write):
    async with editing(WATCH) as editor:
        editor.open(HEADER, PADDED)
        await editor.shown(HEADER, [PADS])
        assert editor.registered
        write({"ascendlint.toml": f'ignore = ["{PADS}"]'})
        editor.saw("ascendlint.toml", "Changed")
        await editor.shown(HEADER, [])
        write({"ascendlint.toml": "ignore = ["})
        editor.saw("ascendlint.toml", "Changed")
        editor.type(HEADER, PADDED + "\n")
        assert await editor.pull(HEADER) == []
        [complaint] = editor.client.messages
        assert "ascendlint.toml" in complaint.message


async def test_settings_reload_with_no_watcher(write):
    async with editing() as editor:
        editor.open(HEADER, PADDED.replace("uint8_t", "SMALL"))
        assert PADS not in codes(await editor.pull(HEADER))
        write({"ascendlint.toml": f'defines = ["SMALL=uint8_t"]\nseverity.{PADS} = "error"'})
        editor.type(HEADER, editor.texts[HEADER])
        severities = {each.code: each.severity for each in await editor.pull(HEADER)}
        assert severities[PADS] == types.DiagnosticSeverity.Error
        write({"ascendlint.toml": 'exclude = ["a/"]'})
        editor.save(HEADER)
        assert await editor.pull(HEADER) == []


async def test_the_baseline_hides_old_findings(write, cli):
    write({HEADER: PADDED, "ascendlint.toml": 'baseline = "old.json"'})
    async with editing(WATCH) as editor:
        editor.open(HEADER)
        await editor.shown(HEADER, [PADS])
        assert "old.json" in editor.client.messages[0].message
        cli("check", "--write-baseline", "old.json")
        editor.saw("old.json", "Created")
        await editor.shown(HEADER, [])
        editor.type(HEADER, PADDED + PADDED.replace("ATiling", "NewTiling"))
        [new] = (await editor.shown(HEADER, [PADS])).diagnostics
        assert "NewTiling" in new.message


async def test_files_come_change_and_go_on_disk(write):
    other, twin = "b/op_host/b_tiling.h", ["tiling-struct-duplicate"]
    async with editing(WATCH) as editor:
        editor.open(HEADER)
        await editor.shown(HEADER, [])
        for text, kind, expected in [
            (PADDED, "Created", twin),
            (PADDED.replace("ATiling", "BTiling"), "Changed", []),
            (PADDED, "Changed", twin),
        ]:
            write({other: text})
            editor.saw(other, kind)
            await editor.shown(HEADER, expected)
        shutil.rmtree("b")
        editor.saw("b", "Deleted")
        await editor.shown(HEADER, [])


@pytest.mark.parametrize("folder", ["b.old", "v1.2", "b.h"])
async def test_a_folder_with_a_dot_in_its_name_goes_and_comes(write, folder):
    other, twin = {f"{folder}/op_host/b_tiling.h": PADDED}, ["tiling-struct-duplicate"]
    write(other)
    async with editing(WATCH) as editor:
        editor.open(HEADER)
        await editor.shown(HEADER, twin)
        shutil.rmtree(folder)
        editor.saw(folder, "Deleted")
        await editor.shown(HEADER, [])
        write(other)
        editor.saw(folder, "Created")
        await editor.shown(HEADER, twin)


TYPES = "a/op_host/types.tpp"
INCLUDING = '#include "types.tpp"\n' + PADDED.replace("uint8_t", "FLAG")
NARROW, WIDE = "#define FLAG uint8_t\n", "#define FLAG uint64_t\n"


@pytest.mark.parametrize("watches", [True, False])
async def test_an_included_file_of_any_ending_comes_changes_and_goes(write, watches):
    write({HEADER: INCLUDING})
    async with editing(
        {**PULL, "workspace": PULL["workspace"] | WATCH["workspace"]} if watches else PULL
    ) as editor:
        editor.open(HEADER)
        assert PADS not in codes(await editor.pull(HEADER))
        for text, kind in (
            (NARROW, "Created"),
            (WIDE, "Changed"),
            (NARROW, "Changed"),
            ("", "Deleted"),
        ):
            write({TYPES: text}) if text else Path(TYPES).unlink()
            editor.saw(TYPES, kind) if watches else editor.save(HEADER)
            assert (PADS in codes(await editor.pull(HEADER))) == (text == NARROW)


async def test_an_included_file_of_any_ending_is_edited_and_checked(write):
    write({HEADER: INCLUDING, TYPES: WIDE})
    async with editing() as editor:
        editor.open(HEADER)
        editor.open(TYPES)
        assert PADS not in codes(await editor.pull(HEADER))
        editor.type(TYPES, NARROW + PADDED.replace("ATiling", "Inner"))
        assert PADS in codes(await editor.pull(HEADER))
        assert codes(await editor.pull(TYPES)) == [PADS]
        editor.close(TYPES)
        assert PADS not in codes(await editor.pull(HEADER))


async def test_a_file_that_nothing_includes_starts_no_run_but_is_found_later(write):
    async with editing(WATCH) as editor:
        editor.open(HEADER)
        await editor.shown(HEADER, [])
        write({TYPES: PADDED.replace("ATiling", "Inner")})
        editor.saw(TYPES, "Created")
        await editor.hints(HEADER)
        assert len(editor.pushed) == 1
        editor.type(HEADER, '#include "types.tpp"\n' + TIGHT)
        editor.open(TYPES)
        await editor.shown(TYPES, [PADS])


async def test_a_kernel_behind_a_link_is_checked_under_its_own_name():
    real = "kernels/a.cpp"
    Path("a/op_kernel").rename("kernels")
    Path("a/op_kernel").symlink_to("../kernels")
    async with editing() as editor:
        editor.open(real)
        assert codes(await editor.pull(real)) == [ELSE]
        editor.apply(real, (await editor.actions(real, 2))[-1].edit)
        assert await editor.pull(real) == []


async def test_a_generated_file_says_that_it_is_not_checked(write):
    write({"build_out/copy.h": PADDED})
    async with editing() as editor:
        editor.open("build_out/copy.h")
        [hint] = await editor.pull("build_out/copy.h")
        assert (hint.code, "generated" in hint.message) == ("skipped", True)
        assert await editor.hover("build_out/copy.h", 0, 0) is None


async def test_with_no_watcher_a_save_catches_up_with_the_disk(write):
    async with editing(PUSH) as editor:
        editor.open(HEADER)
        await editor.shown(HEADER, [])
        write({"b/op_host/b_tiling.h": PADDED})
        editor.save(HEADER)
        await editor.shown(HEADER, ["tiling-struct-duplicate"])


async def test_a_file_that_was_never_saved_counts_while_it_is_open():
    new = "b 新/op_host/b_tiling.h"
    async with editing() as editor:
        editor.open(HEADER)
        editor.open(new, TIGHT)
        [twin] = await editor.pull(HEADER)
        assert [note.location.uri for note in twin.related_information] == [uri(new)]
        editor.close(new)
        assert await editor.pull(HEADER) == []


async def test_files_with_no_project_and_files_that_are_no_sources():
    Path("ascendlint.toml").unlink()
    async with editing() as editor:
        editor.open("loose.h", PADDED)
        editor.open("notes.txt", PADDED)
        editor.open(KERNEL)
        assert codes(await editor.pull("loose.h")) == [PADS]
        assert codes(await editor.pull(KERNEL)) == [ELSE]
        assert await editor.pull("notes.txt") == []


async def test_a_header_with_many_users_says_what_was_left_out(write):
    write({f"op{n}/op_kernel/op{n}.cpp": '#include "shared.h"\n' for n in range(11)})
    async with editing() as editor:
        editor.open("common/shared.h", PADDED.replace("ATiling", "Shared"))
        finding, hint = await editor.pull("common/shared.h")
        assert finding.code == PADS
        assert "nearest 8 of its 12 operators" in hint.message


async def test_a_request_at_the_wrong_moment_gets_an_error():
    document = {"uri": uri(HEADER), "languageId": "cpp", "version": 1, "text": PADDED}
    opening = {"method": "textDocument/didOpen", "params": {"textDocument": document}}
    place = {"textDocument": {"uri": uri(HEADER)}, "position": {"line": 0, "character": 0}}
    hover = {"method": "textDocument/hover", "params": place}
    initialize = {"method": "initialize", "params": {"capabilities": {}}}
    shutdown = {"method": "shutdown"}
    requests = [hover, shutdown, initialize, initialize, shutdown, hover, shutdown]
    numbered = [request | {"id": number} for number, request in enumerate(requests)]
    messages = [opening, *numbered, opening, {"method": "exit"}]
    bodies = [json.dumps(message | {"jsonrpc": "2.0"}) for message in messages]
    stream = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    command = [sys.executable, "-m", "ascendlint", "server"]
    done = subprocess.run(command, input=stream.encode(), capture_output=True)
    answers = [json.loads(part.split(b"\r\n")[-1]) for part in done.stdout.split(b"Content-L")[1:]]
    errors = [answer.get("error", {}).get("code") for answer in answers]
    assert errors == [-32002, -32002, None, -32600, None, -32600, -32600]
    assert (done.returncode, done.stderr) == (0, b"")


async def test_only_the_server_imports_pygls():
    script = """
import sys
from ascendlint.cli import COMMANDS, main
for command in COMMANDS.keys() - {"server"}:
    assert main([command]) in (0, 1)
assert not {"pygls", "lsprotocol"} & sys.modules.keys()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


async def test_a_stray_print_does_not_reach_the_protocol():
    script = """
from ascendlint.cli import main, server
def serve(reader, writer, debounce):
    print("stray")
    with writer:
        writer.write(b"wanted")
server.serve = serve
main(["server"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("wanted", "stray\n")
