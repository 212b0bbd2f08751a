"""Which member a name means when a class and its bases use the name more than once."""

from collections.abc import Callable, Iterable, Sequence

from ascendlint.project.meanings import with_bases
from ascendlint.project.scope import Found, Scope, Type
from ascendlint.syntax import nodes as n


def meant_by(scope: Scope, member: n.Member) -> list[Found]:
    """What `this->name` or `x.Base::name` means in a scope, whatever a derived class adds."""
    on_this = isinstance(member.owner, n.Name) and member.owner.plain == "this"
    if not on_this and len(member.name.segments) == 1:
        return []
    return [each for each in scope.lookup(member.name.segments) if each.scope.definition]


def storage_name(types: Iterable[Type], meant: Sequence[Found]) -> str:
    """A member's name within an object: `Base::name` if another member has its name too."""
    name, owner = meant[0].declaration.name, meant[0].declaration.owner
    scopes = [type.inside for type in types if type.inside]
    seen = [{found.declaration.owner for found in scope.member(name)} for scope in scopes]
    if not owner or not any(seen):
        return name
    for scope, owners in zip(scopes, seen, strict=True):
        if owner in owners and (len(owners) == 1 or _has_open_base(scope)):
            return name
    return f"{owner.name}::{name}"


def inherits(types: Iterable[Type], method: Found, is_provider: Callable[[Type], bool]) -> bool:
    """Whether the types have a method from a certain class, such as a stub of the SDK's."""
    return any(
        is_provider(base) and base.inside and method in base.inside.member(method.declaration.name)
        for type in types
        for base in with_bases(type)
    )


def _has_open_base(scope: Scope) -> bool:
    """Whether bases are alternatives to each other, so that their members do not clash."""
    return scope.guarded(
        lambda: any(b.when or (b.inside and _has_open_base(b.inside)) for b in scope.bases), False
    )
