from support.agent import ROOT


def test_the_quick_list_names_tests_that_exist():
    """pytest-xdist would say only that no tests ran."""
    lines = (ROOT / "tests/quick.txt").read_text().splitlines()
    assert lines
    for line in lines:
        path, _, name = line.partition("::")
        assert (ROOT / path).exists(), line
        assert not name or f"def {name}(" in (ROOT / path).read_text(), line
