"""Real programs that meet a chosen fate, and real wrappers that hide it.

Each program prints "ready", opens the FIFO `go`, prints "saved", and meets the fate that its
argument names. So `cat go` sets it off, and ends once it has come through or died.
A wrapper takes the program's command line.
"""

import subprocess
import sys

from support.needs import need_program

NOISE = [
    "ERROR: HtmlSanitizer: dropped a tag",
    "retrying after a Segmentation fault in yesterday's report",
]

PYTHON = f"""
import os, sys, time
fate = sys.argv[1]
print("ready", flush=True)
go = open("go", "w")
print("saved", flush=True)
if fate == "noisy":
    import traceback
    os.system("sleep 0.05; exit 1")
    try: 1 / 0
    except ZeroDivisionError: traceback.print_exc()
    print(*{NOISE * 3!r}, sep="\\n", flush=True)
if fate == "exception": raise RuntimeError("boom")
if fate == "signal": os.kill(os.getpid(), 11)
if fate == "killed": os.kill(os.getpid(), 9)
if fate == "sanitizer": os.spawnl(os.P_WAIT, sys.argv[2], "helper", "sanitizer")
go.close()
time.sleep(60)
"""

NODE = f"""
const fs = require("fs"), {{spawnSync}} = require("child_process"), fate = process.argv[2];
console.log("ready");
fs.open("go", "w", (_, go) => {{
  console.log("saved");
  if (fate === "noisy") {{
    spawnSync("sh", ["-c", "sleep 0.05; exit 1"]);
    try {{ null.x }} catch (error) {{ console.error(error) }}
    console.log({NOISE * 3!r}.join("\\n"));
  }}
  if (fate === "exception") throw new Error("boom");
  if (fate === "signal") process.kill(process.pid, "SIGSEGV");
  if (fate === "killed") process.kill(process.pid, "SIGKILL");
  if (fate === "sanitizer") spawnSync(process.argv[3], ["sanitizer"], {{stdio: "inherit"}});
  fs.closeSync(go);
  setTimeout(() => {{}}, 60000);
}});
"""

# C has no exceptions: the nearest thing is a failed assertion.
C = f"""
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define FATE(name) (strcmp(argv[1], name) == 0)
int main(int argc, char **argv) {{
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc > 2) puts("ready");
    FILE *go = fopen("go", "w");
    puts("saved");
    if (FATE("noisy") && system("sleep 0.05; exit 1")) puts("{NOISE[0]}\\n{NOISE[1]}");
    assert(!FATE("exception"));
    if (FATE("signal")) *(volatile int *)0 = 1;
    if (FATE("killed")) raise(SIGKILL);
    if (FATE("sanitizer")) {{ volatile char *block = malloc(1); block[1] = 1; }}
    fclose(go);
    sleep(60);
}}
"""

# A shell's nearest thing is an unset variable under `set -u`.
SHELL = f"""
set -u
echo ready
exec 3> go
echo saved
case $1 in
  noisy) sh -c 'sleep 0.05; exit 1'; ls missing; yes | head -1; echo "{NOISE[0]}";;
  exception) echo "$never_set";;
  signal) kill -SEGV $$;;
  killed) kill -KILL $$;;
  sanitizer) "$2" sanitizer;;
esac
exec 3>&-
sleep 60
"""

# As reloaders do, it leaves a dead child unreaped until the next edit.
RELOADER = """
import os, subprocess, sys, time
while True:
    child = subprocess.Popen(sys.argv[1:])
    while not os.path.exists("edited"): time.sleep(0.05)
    os.remove("edited")
    child.terminate()
    child.wait()
"""

# As forking servers do, it reaps a worker at once, says nothing, and starts another.
FORKING = """
import os, sys, time
if os.fork() == 0: os.execv(sys.argv[1], sys.argv[1:])
os.wait()
if os.fork() == 0: os.execv(sys.argv[1], [*sys.argv[1:-2], "healthy", sys.argv[-1]])
time.sleep(60)
"""

WRAPPERS = {
    "none": [],
    "pipe": ["sh", "-c", '"$@" 2>&1 | tee app.log', "sh"],
    "reloader": [sys.executable, "-S", "-c", RELOADER],
    "forking": [sys.executable, "-S", "-c", FORKING],
}


def build_programs(folder):
    """Write and compile the programs. Returns a function that gives one's command line."""
    for name, source in (("app.py", PYTHON), ("app.js", NODE), ("app.c", C), ("app.sh", SHELL)):
        (folder / name).write_text(source)
    clang = need_program("clang", "clang-19")
    plain, sanitized = str(folder / "plain"), str(folder / "sanitized")
    for flags in (["-o", plain], ["-o", sanitized, "-fsanitize=address"]):
        subprocess.run([clang, "-g", *flags, "app.c"], cwd=folder, check=True)

    def command_line(language, fate):
        if language == "c":
            program = [sanitized if fate == "sanitizer" else plain]
        elif language == "python":
            program = [sys.executable, "-S", str(folder / "app.py")]
        elif language == "node":
            program = [need_program("node"), str(folder / "app.js")]
        else:
            program = [need_program("sh"), str(folder / "app.sh")]
        return [*program, fate, sanitized]

    return command_line
