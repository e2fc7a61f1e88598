from support.agent import texts
from support.swift import compile_swift


def test_a_swift_program_is_captured(agent, project):
    program = compile_swift(project, 'print("total", [1, 2, 3].reduce(0, +))')
    assert texts(agent.ok("launch", program=str(program), ready="total")) == ["total 6"]
