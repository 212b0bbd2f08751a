"""Turn tree-sitter's tree of a function body or an expression into `nodes`."""

import re
from functools import lru_cache

from msgspec.structs import replace
from tree_sitter import Node

from ascendlint.errors import Unanalysable
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarators import specifiers, text_of, type_text, unwrap
from ascendlint.syntax.macros import MAYBE_COMPILED
from ascendlint.syntax.mask import Mask, mask, mask_comparisons
from ascendlint.syntax.names import parse_name
from ascendlint.syntax.nesting import MAX_NESTING, TOO_DEEP
from ascendlint.syntax.parser import errors, parse
from ascendlint.syntax.text import argument_ranges, blank_strings, skip_space, squeeze

_LONG_CHAIN = MAX_NESTING // 2  # operators in a row, as in `a + b + c`
_HEAD = "void f(){"
_CASTS = ("static_cast", "reinterpret_cast", "const_cast", "dynamic_cast")
_CLASSES = ("class_specifier", "struct_specifier", "union_specifier")
_HINTS = ("likely", "unlikely", "LIKELY", "UNLIKELY", "__builtin_expect")
_LITERALS = ("number_literal", "char_literal", "true", "false", "null", "string_literal")
_OPERATIONS = ("binary_expression", "unary_expression", "pointer_expression", "cast_expression")
_SPELLED_OUT = {"and": "&&", "or": "||", "not": "!", "not_eq": "!=", "xor": "^", "compl": "~"}
_TEMPLATE_VARIABLE = re.compile(r"([\w:]+\s*<[^;]*(?<!-)>)\s*([A-Za-z_]\w*)\s*;")
_SURELY_A_TYPE = re.compile(
    r"[*&]$|_t$|^(?:(?:un)?signed|const|bool|char|short|int|long|float|double|half|GM_ADDR)\b"
)
_EXIT = re.compile(r"(?:return|break|continue)\b")
_SIMPLE_NAME = re.compile(r"(?!true\b|false\b|nullptr\b)[A-Za-z_]\w*")


class SyntaxFault(Unanalysable):
    def __init__(self, offset: int, reason: str) -> None:
        super().__init__(reason)
        self.offset = offset


def parse_statements(code: str, base: int = 0) -> n.Block:
    """Parse the inside of a body. The nodes' offsets are those in `code`, plus `base`."""
    wrapped, masked, body = _parse_wrapped(code, base)
    lowering = _Lowering(wrapped, masked, base - len(_HEAD))
    try:
        block = lowering.block(body)
        while lowering.hide_false_casts() and (regrouped := _body_of(parse(masked))):
            block = lowering.block(regrouped)
    except RecursionError:
        raise Unanalysable(TOO_DEEP) from None
    return replace(block, end=base + len(code) + 1)  # at the real brace, not the wrapper's


def check_statements(code: str) -> None:
    """Raise `Unanalysable` unless the inside of a body parses."""
    _parse_wrapped(code, 0)


@lru_cache(maxsize=1 << 15)
def parse_expression(code: str, base: int = 0) -> n.Expression:
    """Parse one expression; what is none becomes `Unknown`."""
    start, end = base + skip_space(code, 0), base + len(code.rstrip())
    stripped = code.strip()
    if stripped.isascii() and stripped.isdigit():
        return n.Literal(start, end, stripped)
    if _SIMPLE_NAME.fullmatch(stripped) and (name := parse_name(stripped)):
        return n.Name(start, end, name)
    try:
        match parse_statements(f"return {code};", base - len("return ")).statements:
            case [n.Return(value=n.Expression() as value)]:
                return value
    except Unanalysable:
        pass
    return n.Unknown(start, end, [])


def _parse_wrapped(code: str, base: int) -> tuple[str, Mask, Node]:
    wrapped = f"{_HEAD}{code}\n;}}"
    masked = mask(wrapped)
    mask_comparisons(masked)
    root = parse(masked)
    if body := _body_of(root):
        return wrapped, masked, body
    last = max(len(code.rstrip()) - 1, 0)
    bare = blank_strings(code)
    if bare.count("{") != bare.count("}"):
        raise SyntaxFault(base + last, "its braces do not match")
    offset = min(max(next(errors(root), root).start_byte - len(_HEAD), 0), last)
    line = code[code.rfind("\n", 0, offset) + 1 :].partition("\n")[0]
    raise SyntaxFault(base + offset, f"syntax error near `{squeeze(line)[:40]}`")


def _body_of(root: Node) -> Node | None:
    """The wrapper's body, if all of it parsed."""
    is_whole = root.child_count == 1 and not root.has_error
    return root.children[0].child_by_field_name("body") if is_whole else None


def _long_chain(node: Node) -> list[Node]:
    """The operands of `a + b - c ...` or `a || b || ...`, if there are too many to nest."""

    def logic(link: Node) -> str:
        symbol = link.children[1].type
        return symbol if symbol in ("&&", "||", "and", "or") else ""

    operands, kind = [], logic(node)
    while node.type == "binary_expression" and logic(node) == kind:
        node, _, right = node.children
        operands.append(right)
    return [node, *reversed(operands)] if len(operands) > _LONG_CHAIN else []


def _balanced(symbol: str, operands: list[n.Expression]) -> n.Expression:
    if len(operands) == 1:
        return operands[0]
    half = len(operands) // 2
    left, right = _balanced(symbol, operands[:half]), _balanced(symbol, operands[half:])
    return n.Binary(left.start, right.end, symbol, left, right)


class _Lowering:
    def __init__(self, code: str, masked: Mask, shift: int) -> None:
        self._code, self._mask, self._shift = code, masked, shift
        self._depth = 0
        self._false_casts: list[tuple[int, int]] = []  # the "type" of each that was misgrouped

    def hide_false_casts(self) -> bool:
        """Make those met so far parse as operands. Says whether there were any."""
        found, self._false_casts = self._false_casts, []
        for start, end in found:
            self._mask.hide_operand(start, end)
        return bool(found)

    def _span(self, node: Node) -> tuple[int, int]:
        return node.start_byte + self._shift, node.end_byte + self._shift

    def _text(self, node: Node) -> str:
        return text_of(node, self._code)

    def _hidden(self, start: int, end: int) -> n.Expression:
        return parse_expression(self._code[start:end], start + self._shift)

    def _hidden_list(self, start: int, end: int) -> list[n.Expression]:
        ranges = argument_ranges(self._code, start, end, angles=False)
        return [self._hidden(*part) for part in ranges]

    # Statements

    def block(self, node: Node, scoped: bool = True) -> n.Block:
        return n.Block(*self._span(node), self._statements(node.named_children), scoped)

    def _statements(self, nodes: list[Node]) -> list[n.Statement]:
        return [statement for node in nodes for statement in self._statement(node)]

    def _body(self, node: Node, field: str, scoped: bool = True) -> n.Block:
        body = node.child_by_field_name(field) or node.named_children[-1]
        if body.type == "compound_statement":
            return self.block(body, scoped)
        return n.Block(*self._span(body), self._statement(body), scoped)

    def _statement(self, node: Node) -> list[n.Statement]:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise Unanalysable(TOO_DEEP)
        lowered = self._statement_by_kind(node)
        self._depth -= 1
        type = node.child_by_field_name("type") or node
        if type.type in _CLASSES and type.child_by_field_name("body"):
            lowered.insert(0, n.DeclareClass(*self._span(type)))
        return lowered

    def _statement_by_kind(self, node: Node) -> list[n.Statement]:
        span, parts = self._span(node), node.named_children
        match node.type:
            case "expression_statement" if declared := self._misread_declaration(node):
                return [declared]
            case "expression_statement" if parts:
                return [n.Evaluate(*span, self._expression(parts[0])), *self._exits(parts[0])]
            case "compound_statement":
                return [self.block(node)]
            case "declaration" | "init_statement" if node.child_by_field_name("type"):
                return list(self._declarations(node))
            case "init_statement" | "attributed_statement" | "case_statement":
                return self._statements(parts)
            case "alias_declaration":
                return [n.DeclareAlias(*span, self._text(parts[0]), self._text(parts[-1]))]
            case "type_definition":
                return [n.DeclareAlias(*span, d.name, d.type) for d in self._declarations(node)]
            case "if_statement":
                return self._chain(node)
            case "while_statement" | "do_statement" | "for_statement" | "for_range_loop":
                return [self._loop(node)]
            case "switch_statement":
                return [self._switch(node)]
            case "return_statement":
                return [n.Return(*span, self._expression(parts[0]) if parts else None)]
            case "throw_statement":
                return [n.Return(*span, None)]
            case "break_statement":
                return [n.Break(*span)]
            case "continue_statement":
                return [n.Continue(*span)]
            case "goto_statement":
                return [n.Goto(*span, self._text(parts[0]))]
            case "labeled_statement":
                return [n.Label(*span, self._text(parts[0])), *self._statements(parts[1:])]
            case "try_statement":
                return [self._body(node, "body")]
            case "function_definition":  # `MACRO(x) { ... }`, which may run any number of times
                return [n.Loop(*span, n.Unknown(*span, []), None, self._body(node, "body"))]
        return []

    def _misread_declaration(self, node: Node) -> n.Declare | None:
        """`Op<Types<a, b, f(c)>> op;` can parse as comparisons and a shift."""
        found = _TEMPLATE_VARIABLE.fullmatch(self._code, node.start_byte, node.end_byte)
        if not found or not parse_name(found[1]):
            return None
        start, end = (offset + self._shift for offset in found.span(2))
        return n.Declare(start, end, found[2], squeeze(found[1]), (), None)

    def _exits(self, call: Node) -> list[n.Statement]:
        """`CHECK(condition, return 1)` may leave the function."""
        hidden = self._mask.macro_arguments.get(call.start_byte)
        exits: list[n.Statement] = []
        for start, end in argument_ranges(self._code, *hidden, angles=False) if hidden else ():
            if _EXIT.match(self._code, skip_space(self._code, start)):
                body = parse_statements(self._code[start:end], start + self._shift)
                span = self._span(call)
                exits.append(n.If(*span, [n.Branch(*span, n.Unknown(*span, []), body)]))
        return exits

    def _declarations(self, node: Node) -> list[n.Declare]:
        base, words = type_text(node, self._code), specifiers(node, self._code)
        declared = []
        children: list[Node | None] = [*node.children_by_field_name("declarator")]
        for child in children or [None]:  # a parameter may have no name
            declarator = unwrap(child, self._code)
            given = (
                declarator.value
                or node.child_by_field_name("value")
                or node.child_by_field_name("default_value")
            )
            value = self._expression(given) if given else None
            if arguments := declarator.parameters:  # `Op op(pipe);` is a variable
                items = self._hidden_list(arguments.start_byte + 1, arguments.end_byte - 1)
                value = n.Braces(*self._span(arguments), "", items)
            name = declarator.name
            declared.append(
                n.Declare(
                    *self._span(name or node),
                    self._text(name) if name else "",
                    base + declarator.marks,
                    declarator.dimensions,
                    value,
                    constant=bool(words & {"const", "constexpr"}),
                    static="static" in words,
                )
            )
        return declared

    def _condition(self, node: Node, before: list[n.Statement]) -> n.Expression:
        """The test of an `if`, `while` or `switch`. Its declarations are added to `before`."""
        clause = node.child_by_field_name("condition") or node
        *setup, test = clause.named_children
        before += self._statements(setup)
        if test.type != "declaration":
            return self._expression(test)
        variable = self._declarations(test)[0]
        before.append(
            n.Declare(variable.start, variable.end, variable.name, variable.type, (), None)
        )
        name = parse_expression(variable.name, variable.start)
        return n.Assign(*self._span(test), "", name, variable.value or name)

    def _chain(self, first: Node) -> list[n.Statement]:
        before: list[n.Statement] = []
        branches = []
        node, keyword = first, first
        while True:
            condition = self._condition(node, before)
            scoped = not isinstance(condition, n.BuildCondition)
            body = self._body(node, "consequence", scoped)
            forgot = keyword.start_byte in self._mask.forgotten_ifs
            branches.append(n.Branch(self._span(keyword)[0], body.end, condition, body, forgot))
            clause = node.child_by_field_name("alternative")
            if clause is None:
                break
            node, keyword = clause.named_children[-1], clause
            if node.type != "if_statement":
                branches.append(n.Branch(*self._span(clause), None, self._body(clause, "", scoped)))
                break
        chain = n.If(*self._span(first), branches)
        return [n.Block(chain.start, chain.end, [*before, chain])] if before else [chain]

    def _loop(self, node: Node) -> n.Block:
        span = self._span(node)
        before: list[n.Statement] = []
        condition: n.Expression | None = None
        step: n.Expression | None = None
        if node.type == "for_range_loop":
            items = self._field(node, "right")
            element = self._declarations(node)[0]
            element.value = n.Index(items.start, items.end, items, n.Unknown(*span, []))
            body = self._body(node, "body")
            body.statements.insert(0, element)
            return n.Block(*span, [n.Loop(*span, n.Unknown(*span, []), None, body)])
        if node.type != "for_statement":
            condition = self._condition(node, before)
        else:
            if setup := node.child_by_field_name("initializer"):
                before = self._statement(setup) or [n.Evaluate(*span, self._expression(setup))]
            if node.child_by_field_name("condition"):
                condition = self._field(node, "condition")
            if node.child_by_field_name("update"):
                step = self._field(node, "update")
        loop = n.Loop(*span, condition, step, self._body(node, "body"), node.type == "do_statement")
        return n.Block(*span, [*before, loop])

    def _switch(self, node: Node) -> n.Block:
        before: list[n.Statement] = []
        subject = self._condition(node, before)
        cases: list[n.Case] = []
        for child in node.named_children[-1].named_children:
            if child.type == "case_statement":
                value = self._field(child, "value") if child.child_by_field_name("value") else None
                body = n.Block(*self._span(child), [], scoped=False)
                cases.append(n.Case(body.start, body.end, value, body))
            (cases[-1].body.statements if cases else before).extend(self._statement(child))
        return n.Block(*self._span(node), [*before, n.Switch(*self._span(node), subject, cases)])

    # Expressions

    def _field(self, node: Node, field: str) -> n.Expression:
        child = node.child_by_field_name(field)
        return self._expression(child) if child else n.Unknown(*self._span(node), [])

    def _field_text(self, node: Node, field: str) -> str:
        child = node.child_by_field_name(field)
        return self._text(child) if child else ""

    def _operator(self, node: Node) -> str:
        operator = self._field_text(node, "operator")
        return _SPELLED_OUT.get(operator, operator)

    def _expressions(self, node: Node | None) -> list[n.Expression]:
        return [self._expression(child) for child in node.named_children] if node else []

    def _expression(self, node: Node) -> n.Expression:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise Unanalysable(TOO_DEEP)
        lowered = self._expression_by_kind(node)
        self._depth -= 1
        return lowered

    def _expression_by_kind(self, node: Node) -> n.Expression:
        span, kind = self._span(node), node.type
        match kind:
            case "identifier" if node.start_byte in self._mask.conditions:
                return self._hidden(*self._mask.conditions[node.start_byte])
            case "identifier" | "this" | "qualified_identifier" | "template_function":
                name = parse_name(self._text(node))
                return n.Name(*span, name) if name else n.Unknown(*span, [])
            case "number_literal" if node.start_byte in self._mask.operands:
                return self._hidden(*self._mask.operands[node.start_byte])
            case "number_literal" if (text := self._text(node))[0] in "+-":
                return n.Unary(*span, text[0], n.Literal(span[0] + 1, span[1], text[1:]))
            case "field_expression":
                return self._member(node)
            case "call_expression":
                return self._call(node)
            case "binary_expression" if node.descendant_count > 3 * _LONG_CHAIN and (
                chain := _long_chain(node)
            ):
                # `&&` and `||` may be regrouped. Arithmetic may not, so its value is given up.
                symbol, parts = self._operator(node), list(map(self._expression, chain))
                if symbol not in ("&&", "||"):
                    return n.Unknown(*span, parts)
                whole = _balanced(symbol, parts)
                return replace(whole, start=span[0], end=span[1])
            case "binary_expression" | "comma_expression":
                left, right = self._field(node, "left"), self._field(node, "right")
                return n.Binary(*span, self._operator(node) or ",", left, right)
            case "parenthesized_expression" if node.named_children[0].type != "compound_statement":
                return self._expression(node.named_children[0])
            case "unary_expression" | "pointer_expression":
                return n.Unary(*span, self._operator(node), self._field(node, "argument"))
            case "assignment_expression":
                left, right = self._field(node, "left"), self._field(node, "right")
                return n.Assign(*span, self._operator(node)[:-1], left, right)
            case "update_expression":
                target, one = self._field(node, "argument"), n.Literal(*span, "1")
                postfix = node.children[0].is_named
                return n.Assign(*span, self._operator(node)[0], target, one, postfix)
            case "subscript_expression":
                indices = self._expressions(node.child_by_field_name("indices"))
                index = indices[0] if indices else n.Unknown(*span, [])
                return n.Index(*span, self._field(node, "argument"), index)
            case "conditional_expression":
                fields = ("condition", "consequence", "alternative")
                return n.Ternary(*span, *(self._field(node, field) for field in fields))
            case "cast_expression":
                return self._cast(node)
            case "sizeof_expression":
                operand = self._text(node).removeprefix("sizeof").strip()
                return n.SizeOf(*span, squeeze(operand[1:-1] if operand[0] == "(" else operand))
            case "initializer_list" | "argument_list":
                return n.Braces(*span, "", self._expressions(node))
            case "compound_literal_expression":
                items = self._expressions(node.child_by_field_name("value"))
                return n.Braces(*span, squeeze(self._field_text(node, "type")), items)
            case "lambda_expression":
                declarator = unwrap(node.child_by_field_name("declarator"), self._code)
                listed = declarator.parameters.named_children if declarator.parameters else []
                parameters = [self._declarations(parameter)[0] for parameter in listed]
                captures = self._field_text(node, "captures")
                return n.Lambda(*span, parameters, self._body(node, "body"), captures)
        if kind in _LITERALS:
            return n.Literal(*span, self._text(node))
        return n.Unknown(*span, self._expressions(node))

    def _cast(self, node: Node) -> n.Expression:
        type = node.child_by_field_name("type") or node
        span, target, operand = self._span(node), self._text(type), self._field(node, "value")
        # `(count) - 1`, typical of an expanded macro, parses as a cast of `-1` to `count`.
        is_and = self._code.startswith("&&", operand.start - self._shift)  # read as `& &`
        may_be_operand = is_and or not _SURELY_A_TYPE.search(target)
        if isinstance(operand, n.Unary) and operand.operator in "-+*&" and may_be_operand:
            # A cast binds tighter than its neighbours, so `(a) + b * c` has to be parsed again.
            if is_and or ((parent := node.parent) and parent.type in _OPERATIONS):
                self._false_casts.append((type.start_byte, type.end_byte))
            left = self._hidden(type.start_byte, type.end_byte)
            return n.Binary(*span, operand.operator, left, operand.operand)
        return n.Cast(*span, squeeze(target), operand)

    def _member(self, node: Node) -> n.Expression:
        field = node.child_by_field_name("field") or node
        start, end = self._span(node)
        stop = field.end_byte
        if hidden := self._mask.template_arguments.get(field.start_byte):
            stop = hidden[1] + 1
            end = stop + self._shift
        owner, name = self._field(node, "argument"), parse_name(self._code[field.start_byte : stop])
        # `object->*pointer` may be any member, whatever the pointer is called.
        if name and not self._code[node.start_byte : field.start_byte].rstrip().endswith("*"):
            return n.Member(start, end, owner, name)
        return n.Unknown(start, end, [owner])

    def _call(self, node: Node) -> n.Expression:
        start, end = self._span(node)
        function = node.child_by_field_name("function") or node
        last = function.child_by_field_name("name") or function.child_by_field_name("field")
        if hidden := self._mask.macro_arguments.get((last or function).start_byte):
            arguments, end = self._hidden_list(*hidden), hidden[1] + 1 + self._shift
        else:
            arguments = self._expressions(node.child_by_field_name("arguments"))
        if function.type == "primitive_type" and arguments:
            return n.Cast(start, end, self._text(function), arguments[0])
        call = n.Call(start, end, self._expression(function), arguments)
        if arguments and isinstance(call.callee, n.Name):
            if call.name in _CASTS and call.template_arguments:
                return n.Cast(start, end, call.template_arguments[0], arguments[0])
            if call.name in _HINTS:
                return arguments[0]
            if call.name == MAYBE_COMPILED and isinstance(arguments[0], n.Literal):
                return n.BuildCondition(start, end, arguments[0].text[1:-1])
        return call
