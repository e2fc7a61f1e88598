"""One C program with a way to go wrong for each first argument, built for real lldb."""

import subprocess

from support.needs import need_program

SOURCE = r"""#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct customer { const char *name; };
struct order { int id; struct customer *customer; int items[3]; };
int total;

int initial(struct order *order) {
    int attempts = 2;
    return order->customer->name[0] + attempts; // fault
}
int label(struct order *order, int width) { return initial(order) + width; }
int print_order(int id) {
    struct order order = {id, NULL, {4, 5, 6}};
    return label(&order, 40);
}

int twice(int n) {
    return n * 2; // in twice
}
int count(void) {
    for (int i = 0; i < 50; i++) {
        int doubled = twice(i); // call
        total += doubled; // add
    }
    return total; // counted
}
int descend(int depth) { return depth < 100000 ? descend(depth + 1) + 1 : print_order(depth); }
int leave_mark(void) { return fclose(fopen("mark", "w")); }
void *work(void *unused) { print_order(9); return NULL; }

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "null";
    const char *token = getenv("API_TOKEN");
    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGPIPE, SIG_IGN);
    printf("ready for %s\n", mode);
    if (!strcmp(mode, "null")) return print_order(7);
    if (!strcmp(mode, "count")) return count() != 2450;
    if (!strcmp(mode, "deep")) return descend(0);
    if (!strcmp(mode, "assert")) assert(argc == 99); // assertion
    if (!strcmp(mode, "thread")) {
        pthread_t worker;
        pthread_create(&worker, NULL, work, NULL);
        pthread_join(worker, NULL);
    }
    for (int beat = 0; !strcmp(mode, "serve"); beat++) {
        if (!unlink("crash")) print_order(8);
        if (!unlink("count")) printf("counted %d\n", count());
        if (!unlink("ping")) { raise(SIGPIPE); raise(SIGWINCH); puts("pong"); }
        if (!unlink("reload")) { signal(SIGHUP, SIG_IGN); raise(SIGHUP); sleep(2); return SIGHUP; }
        usleep(10000);
    }
    return atoi(mode);
}
"""


def line_of(mark):
    return next(n for n, text in enumerate(SOURCE.split("\n"), 1) if text.endswith(f"// {mark}"))


def at(mark):
    return f"orders.c:{line_of(mark)}"


def build(folder, *flags):
    need_program("lldb-dap", "lldb-dap-19")
    (folder / "orders.c").write_text(SOURCE)
    compiler = need_program("clang", "clang-19")
    flags = flags or ("-g",)
    subprocess.run(
        [compiler, *flags, "-pthread", "orders.c", "-o", "orders"], cwd=folder, check=True
    )
    return folder / "orders"
