"""Voted triplicates for the registers in which one upset would do lasting harm.

Those are the registers that have a reset: what needs a known value at power-up does not find its
way back to one after an upset either. `protect` and `leave_plain` mark the exceptions.
"""

import json
import re
from typing import Any

from amaranth import Fragment, Module, Signal, Value
from amaranth.hdl._xfrm import StatementTransformer

# Synthesis would merge the copies. In order, these stop Yosys, Vivado, Quartus and Synplify.
_KEEP = {"keep": 1, "dont_touch": "true", "preserve": 1, "syn_preserve": 1}
# Yosys heeds `keep` on a flip-flop's cell, and Amaranth can put it only on the wire.
KEEP_COPIES = "setattr -set keep 1 a:syn_preserve %ci1:+[Q] t:* %i"


def protect(*registers: Signal) -> None:
    for register in registers:
        register.protected = True


def leave_plain(*registers: Signal) -> None:
    for register in registers:
        register.protected = False


def hardened(m: Module, platform: None) -> Fragment:
    """`m` and all below it, with each protected register replaced by the vote of three."""
    fragment = Fragment.get(m, platform)
    _triplicate(fragment)
    return fragment


def with_keep_attributes(verilog: str) -> str:
    """Mark the copies' declarations and, for Yosys, their `always` blocks."""
    attributes = ", ".join(f"{key} = {json.dumps(value)}" for key, value in _KEEP.items())
    copy = r"\w+_copy\d\w*"
    verilog = re.sub(rf"(?m)^  (?=reg .*\b{copy};)", f"  (* {attributes} *)\n  ", verilog)
    return re.sub(rf"(?m)^  (?=always .*\n.*\b{copy}\S* <= )", "  (* keep = 1 *)\n  ", verilog)


def _triplicate(fragment: Fragment) -> None:
    for child, *_ in fragment.subfragments:
        _triplicate(child)
    if "sync" not in fragment.statements:
        return
    redirect = _ToCopies()
    statements = redirect.on_statement(fragment.statements.pop("sync"))
    for register, (a, b, c) in redirect.copies.values():
        # A copy holds the vote, not its own value, so an upset is gone after one clock edge.
        fragment.add_statements("sync", [copy.eq(register) for copy in (a, b, c)])
        fragment.add_statements("comb", register.eq((a & b) | (c & (a | b))))
    fragment.add_statements("sync", statements)


class _ToCopies(StatementTransformer):
    """Turns each assignment to a protected register into one to each of its copies."""

    def __init__(self) -> None:
        self.copies: dict[int, tuple[Signal, list[Signal]]] = {}

    def on_Assign(self, assignment: Any) -> Any:
        register = assignment.lhs
        if not _is_protected(register):
            return assignment
        if id(register) not in self.copies:
            stem = register.name.strip("$")
            names = (f"{stem}_copy{number}" for number in range(3))
            copies = [Signal.like(register, name=name, attrs=_KEEP) for name in names]
            self.copies[id(register)] = register, copies
        return [copy.eq(assignment.rhs) for copy in self.copies[id(register)][1]]


def _is_protected(target: Value) -> bool:
    return isinstance(target, Signal) and getattr(target, "protected", not target.reset_less)
