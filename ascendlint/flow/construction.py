"""Lower the life of an object: its bases, its members and a constructor, and at its end back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ascendlint.finding import Unresolved
from ascendlint.flow import calls, expressions, gaps, variables
from ascendlint.flow.frame import Frame
from ascendlint.flow.graph import Step
from ascendlint.flow.objects import Object
from ascendlint.flow.terms import Term
from ascendlint.project.overloads import Callee, constructors, overloads
from ascendlint.project.scope import Scope, Type
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Class
from ascendlint.syntax.lower import parse_expression
from ascendlint.syntax.text import split_arguments

MAX_NESTING = 8  # of the members and bases whose destructors are run


def construct(frame: Frame, made: Object, arguments: list[Term], node: n.Node) -> None:
    relevant = frame.run.context.relevant
    acts = len(made.types) > 1 and any(
        found.declaration in relevant
        for type in made.types
        if type.inside
        for found in type.inside.member(type.name)
    )
    for type in _each_of(frame, made.types if acts else made.types[:1], node):
        _construct_as(frame, made, type, arguments, node)


def _each_of(frame: Frame, types: Sequence[Type], node: n.Node) -> Iterator[Type]:
    """Give each type that an object may have a branch of its own."""
    graph, ends = frame.graph, []
    for type in types[:-1]:
        graph.tail, rest = fork_on_type(frame, type, node)
        yield type
        ends.append(graph.tail)
        graph.tail = rest
    yield from types[-1:]
    if ends:
        graph.join([*ends, graph.tail])


def fork_on_type(frame: Frame, type: Type, node: n.Node) -> tuple[Step, Step]:
    """Where to go on if an object has this one of its types, and if not."""
    condition = expressions.all_hold(frame, type.when) if type.when else None
    return frame.graph.fork(condition, guess=guess_of_type(frame, type, node))


def guess_of_type(frame: Frame, type: Type, node: n.Node) -> Unresolved | None:
    if type.when and not any(guard.is_guess for guard in type.when):
        return None  # the build chooses
    return frame.guess(node, f"it is not known which definition of `{type.name}` is meant")


def _construct_as(
    frame: Frame, made: Object, type: Type, arguments: list[Term], node: n.Node
) -> None:
    if not frame.protocol.is_type(type):
        gaps.leave_out_lifetime(frame, made, type, node)
    if not type.definition or not type.inside or frame.protocol.is_type(type):
        calls.lose_all(frame, arguments, node)
        return
    frame.run.context.constructed.add(type.definition)
    frame.run.constructed.add(type.definition)
    if type.definition in frame.run.active:
        return
    frame.run.count((type.definition, made.name), type.name)
    frame.run.active.append(type.definition)
    given = [each.types if isinstance(each, Object) else () for each in arguments]
    if callees := constructors(type.inside, given):
        calls.any_of(frame, callees, made, arguments, node)
    else:
        reader = Frame(frame.run, type.inside, None, frame.site(node), made)
        inherited = arguments if type.inside.bases else []  # `using Base::Base;`
        construct_parts(reader, made, type.inside, {}, node, inherited)
        for field, argument in zip(
            type.definition.fields, arguments[len(inherited) :], strict=False
        ):
            variables.initialise(frame, made.member(field.name), [argument], node)
    frame.run.active.pop()


def needs_destroying(frame: Frame, made: Object) -> bool:
    """Whether a destructor that matters runs when a variable ends."""
    if not frame.run.context.has_destructors or made.is_indirect or made.target or made.left_out:
        return False
    return any(_has_destructor(frame, type, set()) for type in made.types)


def destroy(frame: Frame, made: Object, node: n.Node, depth: int = 0) -> None:
    for type in _each_of(frame, made.types, node):
        _destroy_as(frame, made, type, node, depth, set())


def _destroy_as(
    frame: Frame, made: Object, type: Type, node: n.Node, depth: int, done: set[Class | None]
) -> None:
    """A base that is one of several specialisations comes up again under each of them."""
    if not type.inside or depth > MAX_NESTING or type.definition in done:
        return
    done.add(type.definition)
    if not _has_destructor(frame, type, set()):
        return
    for destructor in _destructor(frame, type):
        calls.inline(frame, destructor, made, [], node)
    for name, _ in reversed(_held(type)):
        destroy(frame, made.member(name), node, depth + 1)
    for base in reversed(type.inside.bases):
        _destroy_as(frame, made, base, node, depth + 1, done)


def _has_destructor(frame: Frame, type: Type, seen: set[Class | None]) -> bool:
    """Each class is asked once, since nested templates have no end of instantiations."""
    if not type.inside or type.definition in seen:
        return False
    if _destructor(frame, type):
        return True
    seen.add(type.definition)
    parts = (*type.inside.bases, *(held for _, held in _held(type)))
    return any(_has_destructor(frame, part, seen) for part in parts)


def _destructor(frame: Frame, type: Type) -> list[Callee]:
    name = f"~{type.name}"
    # Asked for a name that it lacks, a class would resolve all its bases.
    is_own = type.definition and name in frame.scope.unit.members(type.definition)
    found = type.inside.member(name) if type.inside and is_own else []
    return [
        each for each in overloads(found, [])[:1] if each.function in frame.run.context.relevant
    ]


def _held(type: Type) -> list[tuple[str, Type]]:
    """The members that are objects of a class in sight."""
    if not type.definition or not type.inside:
        return []
    return [
        (field.name, held)
        for field in type.definition.fields
        for held in type.inside.types(field.type)[:1]
        if held.definition and not (held.pointers or held.reference or field.dimensions)
    ]


def construct_parts(
    frame: Frame,
    made: Object,
    inside: Scope,
    initialisers: dict[str, str],
    node: n.Node,
    inherited: Sequence[Term] = (),
) -> None:
    """Construct the bases and members of an object, before its constructor's body runs."""
    reader = Frame(frame.run, frame.scope, None, frame.site(node), made, frame.locals)

    def values(text: str) -> list[Term]:
        parts = split_arguments(frame.scope.unit.expand(text, frame.scope.path, frame.scope.offset))
        readers = (replace(reader, source=part) for part in parts)
        return [expressions.evaluate(each, parse_expression(each.source)) for each in readers]

    for base in inside.bases:
        texts = [
            text
            for name, text in initialisers.items()
            if (type := frame.scope.type(name)) and type.name == base.name
        ]
        _construct_as(reader, made, base, values(texts[0]) if texts else list(inherited), node)
    for field in inside.definition.fields if inside.definition else ():
        text = initialisers.get(field.name, field.value)
        if field.dimensions and text and variables.holds_event_ids(inside.types(field.type)):
            variables.fill(reader, made.member(field.name), values(text.strip("{}")))
        if field.dimensions or not frame.scope.unit.compiles(field):
            continue
        if text is not None:
            listed = field.name in initialisers or text.startswith("{")
            given = values(text.removeprefix("{").removesuffix("}") if text[:1] == "{" else text)
            variables.initialise(reader, made.member(field.name), given, node, listed)
        elif any(
            t.definition and not t.pointers and not t.reference for t in inside.types(field.type)
        ):
            construct(reader, made.member(field.name), [], node)
