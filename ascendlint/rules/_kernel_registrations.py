"""The kernel's half of `tiling-struct-registration`: plain structs."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from ascendlint.finding import Finding, Note, Rule, Severity, Unresolved
from ascendlint.keys.built import KEY_VARIABLE, Keys, keys_of
from ascendlint.keys.template_keys import template_keys
from ascendlint.layout.guesses import open_conditions, unless_built, unseen_headers
from ascendlint.layout.registrations import (
    DEFAULT,
    NONE,
    READ_DEFAULT,
    KernelCalls,
    covers,
    kernel_calls,
    key_expression,
    struct_text,
)
from ascendlint.layout.sides import kernels_of
from ascendlint.project import Operator
from ascendlint.project.macro_calls import MacroCall
from ascendlint.project.unit import Unit
from ascendlint.syntax import nodes as n

_SELECT = "ASCENDC_TPL_TILING_STRUCT_SEL"
_MAY_BE_MACRO = re.compile(r"(?!TILING_KEY_IS)[A-Za-z_]\w*(?:\s*\(.*\))?")  # and so a string

_Guesses = Callable[[MacroCall], list[Unresolved]]


def kernel_findings(rule: Rule, operator: Operator) -> Iterator[Finding]:
    registering = operator.roots_mentioning(f"REGISTER_TILING_(?:DEF|FOR)|{NONE}|{_SELECT}")
    for root in (root for root in kernels_of(operator) if root in registering):
        for unit in operator.variants(root):
            calls = kernel_calls(unit)
            guesses = partial(_guesses, operator, unit)
            yield from _defaults(rule, unit, calls, guesses)
            if calls.keyed:
                keys = keys_of(unit)
                if keys.are_templates:
                    yield from _with_template_keys(rule, keys, calls)
                else:
                    yield from _with_plain_keys(rule, keys, calls, guesses)


def _guesses(operator: Operator, unit: Unit, call: MacroCall) -> list[Unresolved]:
    """Why the build may never meet a call."""
    return [
        *open_conditions(call.place, call.conditions),
        *unless_built(operator, unit, call.place),
    ]


def _together(one: MacroCall, other: MacroCall) -> bool:
    """The build reads them before the key has a value, so it skips what is under a key's `#if`."""
    return one.conditions == other.conditions and KEY_VARIABLE not in " ".join(one.conditions)


def _defaults(rule: Rule, unit: Unit, calls: KernelCalls, guesses: _Guesses) -> Iterator[Finding]:
    for index, call in enumerate(calls.defaults):
        rivals = (each for each in calls.defaults[:index] if struct_text(each) != struct_text(call))
        if first := next((each for each in rivals if _together(each, call)), None):
            yield rule.finding(
                Severity.ERROR,
                call.place,
                f"`{struct_text(call)}` is a second default: the kernel does not build",
                notes=[Note(first.place, f"`{struct_text(first)}` is the default here")],
                help="keep one default, and bind the other struct to its keys",
                symbol=f"{struct_text(call)} second default",
                unresolved=guesses(call),
            )
    if calls.defaults:
        return
    for call in [*calls.keyed, *template_keys(unit).structs][:1]:
        message = (
            f"`{struct_text(call)}` is bound to keys with no default: the kernel does not build"
        )
        help = f"add `{DEFAULT}(...)` to the entry"
        unresolved = [*guesses(call), *unseen_headers(unit, "register the default")]
        yield rule.finding(
            Severity.ERROR, call.place, message, help=help, symbol="default", unresolved=unresolved
        )
    reads = (call for call in calls.reads if call.name == READ_DEFAULT and not call.conditions)
    if calls.opts_out and (read := next(reads, None)):
        message = f"`{READ_DEFAULT}` expands to nothing in a kernel with `{NONE}`"
        help = f"name the struct, with `{READ_DEFAULT}_WITH_STRUCT`"
        yield rule.finding(
            Severity.ERROR, read.place, message, help=help, symbol=NONE, unresolved=guesses(read)
        )


def _with_template_keys(rule: Rule, keys: Keys, calls: KernelCalls) -> Iterator[Finding]:
    declared = template_keys(keys.unit)
    binding = [*calls.defaults, *declared.structs]
    bound = {struct_text(call).rpartition(":")[2] for call in binding}
    for call in calls.keyed if declared.selections and declared.is_complete else ():
        struct = struct_text(call)
        if (name := struct.rpartition(":")[2]) not in bound:
            bound.add(name)
            is_expression = key_expression(call) is not None
            why = "has no effect with template keys" if is_expression else "is no key expression"
            yield rule.finding(
                Severity.INFO if is_expression else Severity.WARNING,
                call.place,
                f"{call.arguments[0]} {why}: `{struct}` is bound to no key, and the tiling data is "
                "sized without it",
                notes=[Note(declared.selections[0].place, "the keys come from these selections")],
                help=f"put `{_SELECT}({struct})` in the selections that use it",
                symbol=f"{struct} unbound",
            )


def _with_plain_keys(
    rule: Rule, keys: Keys, calls: KernelCalls, guesses: _Guesses
) -> Iterator[Finding]:
    numbers = sorted({use.key for use in keys.uses if isinstance(use.key, int)})
    owners: dict[int, MacroCall] = {}
    for call in calls.keyed:
        text, struct, expression = call.arguments[0], struct_text(call), key_expression(call)
        help = f'write a test of the key in digits, such as "{KEY_VARIABLE} == 2"'
        if not expression:
            if not _MAY_BE_MACRO.fullmatch(text):
                message = f"{text} is no key expression: the kernel does not build"
                yield rule.finding(
                    Severity.ERROR,
                    call.place,
                    message,
                    help=help,
                    symbol=struct,
                    unresolved=guesses(call),
                )
            continue
        names = [node.plain for node in n.walk(expression) if isinstance(node, n.Name)]
        if not names:
            fate = "every key" if covers(expression, 0) else "no key"
            message = f"{text} does not test `{KEY_VARIABLE}`, so `{struct}` is bound to {fate}"
            yield rule.finding(Severity.WARNING, call.place, message, help=help, symbol=struct)
            continue
        if name := next((each for each in names if each != KEY_VARIABLE), None):
            message = f"`{name}` counts as 0 in {text}, so `{struct}` misses its keys"
            yield rule.finding(Severity.WARNING, call.place, message, help=help, symbol=struct)
            continue
        for key in (key for key in numbers if covers(expression, key)):
            first = owners.setdefault(key, call)
            if struct_text(first) != struct and _together(first, call):
                yield rule.finding(
                    Severity.ERROR,
                    call.place,
                    f"key {key} is bound to `{struct}` too: the kernel does not build",
                    notes=[Note(first.place, f"it is bound to `{struct_text(first)}` here")],
                    help="let each key satisfy the expressions of one struct only",
                    symbol=f"{struct} key {key}",
                    unresolved=guesses(call),
                )
                break
