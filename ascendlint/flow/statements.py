"""Lower the statements of one call into the graph."""

from __future__ import annotations

from collections import defaultdict

from msgspec.structs import replace

from ascendlint.flow import construction, expressions, gaps, loops, sampling, variables, widths
from ascendlint.flow.frame import Frame
from ascendlint.flow.graph import Region, Step
from ascendlint.flow.objects import Object
from ascendlint.flow.terms import Term
from ascendlint.project.scope import Bound
from ascendlint.syntax import nodes as n

_JUMPS = (n.Return, n.Break, n.Continue, n.Goto)


def lower_body(frame: Frame, body: n.Statement) -> list[tuple[Step, Term]]:
    """Gives each way out of the body, with the value that is returned there."""
    lowering, nesting = _Statements(frame), frame.run.nesting
    lowering.statement(body)
    frame.run.nesting = nesting
    if any(value is not None for _, value in lowering.returns):
        return lowering.returns  # a function that returns values never runs off its end
    return [*lowering.returns, (frame.graph.tail, None)]


class _Statements:
    def __init__(self, frame: Frame) -> None:
        self._frame, self._graph, self._run = frame, frame.graph, frame.run
        self._breaks: list[Step] = []
        self._continues: list[Step] = []
        self._labels: dict[str, Step] = defaultdict(Step)
        self._jumps = 0
        self._ending: list[tuple[Object, n.Declare]] = []  # the variables with destructors
        self._outliving: dict[Step, int] = {}  # how many of those a `break` or `continue` leaves
        self.returns: list[tuple[Step, Term]] = []

    def statement(self, statement: n.Statement) -> None:
        frame, graph = self._frame, self._graph
        self._jumps += type(statement) in _JUMPS
        match statement:
            case n.Evaluate():
                expressions.evaluate(frame, statement.expression, used=False)
                gaps.leave_out_macro(frame, statement.expression)
            case n.Declare():
                variables.declare(frame, statement)
                made = frame.locals[statement.name]
                if isinstance(made, Object) and construction.needs_destroying(frame, made):
                    self._ending.append((made, statement))
            case n.Block():
                self._block(statement)
            case n.DeclareAlias(name=name, type=aliased):
                frame.scope = frame.scope.binding_of(name, Bound(aliased, frame.scope))
            case n.DeclareClass():
                gaps.leave_out(frame, statement, "a class inside a function is not followed")
            case n.If():
                self._chain(statement)
            case n.Loop():
                self._loop(statement)
            case n.Switch():
                self._switch(statement)
            case n.Return(value=value):
                result = expressions.evaluate(frame, value) if value else None
                self._destroy(0)
                self.returns.append((graph.tail, result))
                graph.tail = Step()
            case n.Break() if self._breaks:
                self._destroy(self._outliving[self._breaks[-1]])
                graph.jump(self._breaks[-1])
            case n.Continue() if self._continues:
                self._destroy(self._outliving[self._continues[-1]])
                graph.jump(self._continues[-1])
            case n.Goto(label=label):
                graph.jump(self._labels[label])
            case n.Label(name=label):
                graph.continue_at(self._labels[label])

    def _destroy(self, outliving: int) -> None:
        for made, declaration in reversed(self._ending[outliving:]):
            construction.destroy(self._frame, made, declaration)

    def _block(self, block: n.Block) -> None:
        frame, run = self._frame, self._run
        outer = frame.scope, frame.locals, frame.outer_locals
        dealt, outliving = len(run.dealings), len(self._ending)
        if block.scoped:
            frame.locals, frame.outer_locals = dict(frame.locals), frame.locals
        for each in block.statements:
            self.statement(each)
        if block.scoped:
            self._destroy(outliving)
            del self._ending[outliving:]
            if len(run.dealings) > dealt:
                gone = set(map(frame.local_of_block, frame.locals))
                run.dealings[dealt:] = [
                    act for act in run.dealings[dealt:] if gone.isdisjoint(act.subject.lineage())
                ]
            frame.scope, frame.locals, frame.outer_locals = outer

    def _chain(self, chain: n.If) -> None:
        graph = self._graph
        ends: list[Step] = []
        settled, jumps = False, self._jumps
        may_end = self._run.results_end_loop and loops.may_end_loop(chain)
        for branch in chain.branches:
            if settled:
                self._frame.rule_out(branch)
                continue
            with self._run.ending_loop(may_end):
                verdict, taken, passed = expressions.decide(self._frame, branch.condition)
            settled = verdict is True
            is_left_out = verdict is None and sampling.leaves_out_branch(self._frame, branch)
            if verdict is False or is_left_out:
                self._frame.rule_out(branch.body)
            else:
                graph.tail = taken
                with self._run.branch(certain=settled and not ends):
                    self.statement(branch.body)
                ends.append(graph.tail)
            graph.tail = passed
        graph.join([*ends, graph.tail])
        if self._jumps > jumps:  # what follows may be jumped over
            self._run.nesting += (Region(),)

    def _loop(self, loop: n.Loop) -> None:
        graph, run = self._graph, self._run
        test, body, step, done = Step(), Step(), Step(), Step()
        before, acts, jumps = graph.tail, len(graph.acts) + len(graph.calls), self._jumps
        if counter := loops.counter_of(loop, before):
            counter.counts_up = True
        graph.jump(body if loop.tests_last or loops.is_over_array(loop) else test)

        graph.tail = test
        with run.ending_loop(True):
            verdict, again, leave = expressions.decide(self._frame, loop.condition)
        again.next.append(body)
        leave.next.append(done)

        runs_once = verdict is False  # `do { ... } while (0)` around a macro's statements
        may_end = run.results_end_loop if runs_once else not loops.only_counts(loop)
        self._breaks.append(done)
        self._continues.append(step)
        self._outliving[done] = self._outliving[step] = len(self._ending)
        graph.tail = body
        with run.branch(certain=runs_once, is_loop=True) as region, run.ending_loop(may_end):
            self.statement(loop.body)
            if self._jumps == jumps and graph.calls:
                region.trips = loops.trips(self._frame, loop, before)
            graph.continue_at(step)
            # Following a counter costs guards, so it is done only around actions.
            has_acted = len(graph.acts) + len(graph.calls) > acts
            counted = has_acted and loops.advance(self._frame, loop, before)
            if loop.step and not counted:
                expressions.evaluate(self._frame, loop.step, used=False)
        graph.jump(test)
        self._breaks.pop()
        self._continues.pop()
        graph.tail = done

    def _switch(self, switch: n.Switch) -> None:
        frame, graph = self._frame, self._graph
        subject = expressions.evaluate(frame, switch.subject)
        entries, done = [Step() for _ in switch.cases], Step()
        default = done
        for case, entry in zip(switch.cases, entries, strict=True):
            if case.value is None:
                default = entry
            else:
                matches = widths.operate("==", subject, expressions.evaluate(frame, case.value))
                label = frame.site(replace(case, end=case.value.end))
                taken, graph.tail = graph.fork(matches, label)
                taken.next.append(entry)
        graph.jump(default)
        self._outliving[done] = len(self._ending)
        self._breaks.append(done)
        for case, entry in zip(switch.cases, entries, strict=True):
            graph.continue_at(entry)
            with self._run.branch():
                self.statement(case.body)
        self._breaks.pop()
        graph.continue_at(done)
