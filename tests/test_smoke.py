from support.agent import python, texts


def test_a_launched_program_is_captured(agent):
    agent.ok("launch", **python("print('hello')"))
    assert texts(agent.ok("logs")) == ["hello"]
