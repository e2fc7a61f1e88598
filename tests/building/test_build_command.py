"""`build` with a shell line, and the errors that its exit code hides."""

import pytest

from support.needs import need_program


def test_build_runs_the_calls_command_or_else_the_setting(agent, project):
    agent.configure(build_command="touch from-setting")
    assert agent.ok("build", build_command="touch from-call")["succeeded"]
    assert [file.name for file in project.glob("from-*")] == ["from-call"]
    agent.ok("build")
    assert (project / "from-setting").exists()
    agent.fails("invalid_input", "build", build_command="true", scheme="App")
    agent.configure(allow_shell=False)
    agent.fails("denied", "build", build_command="true")


@pytest.mark.parametrize("ending", ["", " 2>&1 | cat", "; seq 100"])
def test_a_compilers_errors_fail_the_build_whatever_the_exit_code(agent, project, ending):
    need_program("cc")
    (project / "a.c").write_text("int main() {\n  return missing;\n}\n")
    reply = agent.fails("build_failed", "build", build_command=f"cc a.c -o a{ending}")
    assert (reply["errors"][0]["file"], reply["errors"][0]["line"]) == ("a.c", 2)


def test_only_whole_error_lines_count(agent, project):
    harmless = [
        "cc -c error.c -Werror -o error.o",
        "a.c:3:1: warning: error: is an odd label",
        '    3 |   puts("a.c:1:1: error: text");',
        "0 errors, 0 FAILED",
        "checking for zlib: not found",
        "make: [clean] Error 1 (ignored)",
    ]
    errors = [
        "src/a.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'.",
        "./main.go:5:2: undefined: x",
        "make: *** [Makefile:2: a] Error 1",
        'error: could not compile `app` (bin "app") due to 1 previous error',
        "/bin/sh: 1: gcc: not found",
    ]
    (project / "out").write_text("\n".join(harmless))
    agent.ok("build", build_command="cat out")
    (project / "out").write_text("\n".join(harmless + errors))
    assert len(agent.fails("build_failed", "build", build_command="cat out")["errors"]) == 5
