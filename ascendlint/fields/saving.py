"""Whether the host hands the macro structs that it fills to the framework."""

import re
from collections.abc import Iterable, Iterator

import msgspec

from ascendlint.fields.code import Code, bare
from ascendlint.fields.host import Host
from ascendlint.layout import Struct
from ascendlint.syntax import nodes as n

SAVE, BIND, SIZE = "SaveToBuffer", "SetDataPtr", "SetDataSize"
# `GetTilingData<T>()` and `Append` set the size too.
SIZERS = (SIZE, "GetTilingData", "Append")


class Site(msgspec.Struct, frozen=True):
    code: Code
    call: n.Call


def saves(host: Host) -> list[Site]:
    codes = [code for code in host.codes([SAVE, BIND]) if code.function not in host.forgotten]
    return [Site(code, call) for code in codes for call in code.calls if call.name in (SAVE, BIND)]


def may_save(site: Site, struct: Struct) -> bool:
    """An object of a base class or of a template's parameter may be any struct."""
    callee = site.call.callee
    saved = site.code.structs_of(callee.owner) if isinstance(callee, n.Member) else []
    return not saved or any(struct.name == s.name for each in saved for s in each.with_nested())


def first_fill(host: Host, struct: Struct) -> Site | None:
    """A `set_` call on an object of the struct, or on a struct nested in that object."""
    setters = {f"set_{field.name}" for field in host.structs.within(struct)}
    for code in host.codes(setters):
        for call in (call for call in code.calls if call.name in setters):
            whole = call.callee
            while isinstance(whole, n.Member):
                whole = whole.owner
                if code.structs_of(whole) == [struct] and not _is_lent(host, code, whole):
                    return Site(code, call)
    return None


def untyped_fill(host: Host, struct: Struct) -> Site | None:
    """A call of one of the struct's setters on a local whose type is not known."""
    setters = {f"set_{field.name}" for field in struct.fields}
    for code in host.codes(setters):
        for call in code.calls:
            owner = call.callee.owner if isinstance(call.callee, n.Member) else None
            if call.name not in setters or not isinstance(owner, n.Name):
                continue
            if isinstance(code.local(owner), n.Declare) and not code.structs_of(owner):
                return Site(code, call)
    return None


def _is_lent(host: Host, code: Code, struct: n.Expression) -> bool:
    """Whether it belongs to a caller that is out of sight, which may save it."""
    name = bare(struct)
    is_parameter = isinstance(name, n.Name) and code.local(name) in code.function.parameters
    return is_parameter and not any(host.calls_to(code.function))


def leaves_sight(host: Host, struct: Struct) -> bool:
    """Whether it is built on a buffer, or passed to code that may save it unseen."""
    for code in filter(None, map(host.code, host.functions)):
        if re.search(
            rf"\b{struct.name}\s*>?\s*(?:\w+\s*)?[({{]\s*[^\s)}}]", code.body.expanded.text
        ):
            return True
        for call in code.calls:
            passes = any(struct in code.structs_of(bare(each)) for each in call.arguments)
            if passes and not host.callees(code, call):
                return True
    return False


def is_sized(host: Host, site: Site) -> bool:
    """Code that saves a struct of its own does not set the size for another's."""
    code = site.code
    if any(call.name in SIZERS and not _is_for_another(site, call) for call in code.calls):
        return True
    others = [function for function in host.mentioning(SIZERS) if SAVE not in host.words(function)]
    if any(SIZE in host.words(function) for function in others):
        return True
    near = {callee for call in code.calls for callee in host.callees(code, call)}
    near.update(caller.function for caller, _ in host.calls_to(code.function))
    return any(f in near or f.class_name == code.function.class_name != "" for f in others)


def _is_for_another(site: Site, sizer: n.Call) -> bool:
    arm = next((each for each in site.code.around(sizer) if isinstance(each, n.Branch)), None)
    saved = [each for each in n.walk(arm) if _is_save(each)] if arm else []
    return bool(saved) and site.call not in saved


def _is_save(node: n.Node) -> bool:
    return isinstance(node, n.Call) and node.name == SAVE


def unsaved_returns(host: Host, code: Code) -> Iterator[tuple[n.Return, dict[n.Call, bool]]]:
    """Where a function that saves a local struct reports success with it filled and not saved.

    With each come the calls that fill the struct (true) and those that may save it (false).
    """
    for call in code.calls:
        owner = call.callee.owner if isinstance(call.callee, n.Member) else None
        local = code.local(owner) if call.name == SAVE and isinstance(owner, n.Name) else None
        if isinstance(local, n.Declare) and _is_object(code, local):
            paths = _Paths(host, code, local)
            paths.after([code.body.block], False)
            yield from ((exit, paths.calls) for exit in paths.unsaved)


def _is_object(code: Code, local: n.Declare) -> bool:
    if local.type == "auto" and local.value:
        is_built = isinstance(local.value, n.Braces) or (
            isinstance(local.value, n.Call) and not local.value.arguments
        )
        names = [struct.name for struct in code.structs_of(local.value)]
        return is_built and any(name in code.body.text(local.value) for name in names)
    return not re.search(r"[*&]|auto", local.type)


class _Paths:
    def __init__(self, host: Host, code: Code, struct: n.Declare) -> None:
        self._host, self._code, self._struct = host, code, struct
        self._savers = {SAVE, BIND, *(f.name for f in host.mentioning([SAVE, BIND, *SIZERS]))}
        self._is_bound = False
        self.unsaved: list[n.Return] = []
        self.calls: dict[n.Call, bool] = {}

    def after(self, nodes: Iterable[n.Node | None], pending: bool) -> bool:
        """Whether some path leaves these nodes with the struct filled and not saved."""
        for node in filter(None, nodes):
            pending = self._after(node, pending)
        return pending

    def _after(self, node: n.Node, pending: bool) -> bool:
        match node:
            case n.If(branches=branches):
                ends = []
                for branch in branches:
                    pending = self.after([branch.condition], pending)
                    ends.append(self._after(branch.body, pending))
                falls_through = pending and bool(branches[-1].condition)
                # A guard that only holds the saving, such as a null test, is not a second path.
                return any(ends) or (falls_through and not self._is_about_buffer(node))
            case n.Lambda():
                return pending
        pending = self.after(n.children(node), pending)
        match node:
            case n.Return(value=value):
                if pending and isinstance(value, n.Name) and "SUCCESS" in value.name.last.name:
                    self.unsaved.append(node)
                return False
            case n.Call() if node.name in self._savers or self._may_save_unseen(node):
                self._is_bound |= node.name == BIND
                self.calls[node] = False
                return False
            case n.Call(callee=n.Member(owner=n.Name() as owner)) if node.name.startswith("set_"):
                if self._code.local(owner) is self._struct and not self._is_bound:
                    self.calls[node] = pending = True
        return pending

    def _may_save_unseen(self, call: n.Call) -> bool:
        """A stored lambda, or code out of sight that is given the struct."""
        code = self._code
        if isinstance(call.callee, n.Name) and code.local(call.callee):
            return True
        names = (each for each in map(bare, call.arguments) if isinstance(each, n.Name))
        is_given = any(code.local(name) is self._struct for name in names)
        return is_given and not self._host.callees(code, call)

    def _is_about_buffer(self, chain: n.If) -> bool:
        tests = (self._code.body.text(b.condition) for b in chain.branches if b.condition)
        saves_inside = any(map(_is_save, n.walk(chain)))
        return saves_inside and any(re.search("nullptr|Capacity|RawTiling", test) for test in tests)
