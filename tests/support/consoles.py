"""What runtimes print, in the real shapes. Each has its kind, severity, message, place."""

SAMPLES = {
    "address": (
        """\
==71==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x5020 at pc 0x56 bp 0x7f sp 0x7f
WRITE of size 9 at 0x5020 thread T0
    #0 0x5640 in strcpy (/src/jar+0xb2f59) (BuildId: ae9b)
    #1 0x5641 in fill /src/my jars/jar.c:8:38

allocated by thread T0 here:
    #0 0x5642 in main /src/jar.c:7:27

SUMMARY: AddressSanitizer: heap-buffer-overflow (/src/jar+0xb2f59) in strcpy
Shadow byte legend (one shadow byte represents 8 application bytes):
==71==ABORTING""",
        "sanitizer",
        "FAULT",
        "AddressSanitizer: heap-buffer-overflow on address 0x5020",
        "/src/my jars/jar.c:8",
    ),
    "race": (
        """\
WARNING: ThreadSanitizer: Swift access race (pid=41)
  Modifying access of Swift variable at 0x0001 by thread T3:
    #0 closure #1 in Cache.store(_:) Cache.swift:19 (Larder.debug.dylib:arm64+0x41a8)

SUMMARY: ThreadSanitizer: Swift access race Cache.swift:19 in Cache.store(_:)""",
        "sanitizer",
        "FAULT",
        "ThreadSanitizer: Swift access race",
        "Cache.swift:19",
    ),
    "undefined": (
        "jar.c:12:39: runtime error: division by zero",
        "sanitizer",
        "FAULT",
        "UndefinedBehaviorSanitizer: division by zero",
        "jar.c:12",
    ),
    "undefined with a stack": (
        "jar.c:3:1: runtime error: load of null pointer\n    #0 0x56 in main /src/jar.c:3:1",
        "sanitizer",
        "FAULT",
        "UndefinedBehaviorSanitizer: load of null pointer",
        "/src/jar.c:3",
    ),
    "unowned": (
        "Fatal error: Attempted to read an unowned reference but the object was deallocated",
        "swift_runtime",
        "FAULT",
        "Fatal error: Attempted to read an unowned reference but the object was deallocated",
        None,
    ),
    "swift": (
        """\
Swift/ContiguousArrayBuffer.swift:675: Fatal error: Index out of range

*** Signal 4: Backtracing from 0x7f71... done ***

*** Program crashed: Illegal instruction at 0x00007f71 ***

Thread 0 "Shelf":

0 0x00007f74 wait() + 4 in Shelf at /src/Other.swift:2:1

Thread 1 crashed:

0      0x00007f71 <unknown> in libswiftCore.so
1 [ra] 0x00005574 closure #1 in Shelf.jar(at:) + 966 in Shelf at /src/Shelf.swift:18:24

Registers:

rax 0x0000000000000001  1

Backtrace took 0.00s""",
        "swift_runtime",
        "FAULT",
        "Fatal error: Index out of range",
        "/src/Shelf.swift:18",
    ),
    "swift at its prompt": (
        """\
💣 Swift runtime failure: arithmetic overflow

Thread 0 "Shelf" crashed:

0 total() + 57 in Shelf at /src/Shelf.swift:20:23

    19│ func total() -> Int {
    20│   Int.max + one
      │           ▲

Press space to interact, D to debug, or any other key to quit (30s)""",
        "swift_runtime",
        "FAULT",
        "Swift runtime failure: arithmetic overflow",
        "/src/Shelf.swift:20",
    ),
    "rust": (
        """\
thread 'main' (18235) panicked at src/main.rs:4:5:
assertion `left == right` failed
  left: 1
 right: 2
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace""",
        "panic",
        "FAULT",
        "panicked: assertion `left == right` failed left: 1 right: 2",
        "src/main.rs:4",
    ),
    "rust in its library": (
        """\
thread 'main' panicked at /rustc/5980/library/alloc/src/vec/mod.rs:1491:13:
insertion index is 3
stack backtrace:
   0: core::panicking::panic_fmt
             at /rustc/5980/library/core/src/panicking.rs:80:14
   1: jars::main
             at ./src/main.rs:9:7""",
        "panic",
        "FAULT",
        "panicked: insertion index is 3",
        "src/main.rs:9",
    ),
    "older rust": (
        "thread 'main' panicked at 'no jar', src/main.rs:2:5",
        "panic",
        "FAULT",
        "panicked: no jar",
        "src/main.rs:2",
    ),
    "go": (
        "panic: no jar\n\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:4 +0x25",
        "panic",
        "FAULT",
        "panic: no jar",
        "/src/main.go:4",
    ),
    "python": (
        """\
Traceback (most recent call last):
  File "/src/app.py", line 3, in <module>
    json.loads("{")
  File "/usr/lib/python3.11/json/decoder.py", line 353, in raw_decode
json.decoder.JSONDecodeError: Expecting a name""",
        "exception",
        "WARNING",
        "json.decoder.JSONDecodeError: Expecting a name",
        "/src/app.py:3",
    ),
    "python chain in a thread": (
        """\
Exception in thread Thread-1 (f):
Traceback (most recent call last):
  File "/src/app.py", line 3, in f
KeyError: 'a'

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "/src/app.py", line 5, in f
ValueError: bad""",
        "thread_exception",
        "WARNING",
        "ValueError: bad",
        "/src/app.py:5",
    ),
    "node, handled": (
        """\
could not save TypeError: jar is null
    at parse (/src/node_modules/jars/index.js:1:20)
    at async save (file:///src/my%20app.mjs:7:3)""",
        "exception",
        "WARNING",
        "TypeError: jar is null",
        "/src/my app.mjs:7",
    ),
    "node": (
        """\
/src/app.js:1
  jar.lid
      ^

TypeError: jar is null
    at Timeout.f [as _onTimeout] (/src/app.js:1:20)
    at listOnTimeout (node:internal/timers:581:17)

Node.js v20.20.2""",
        "uncaught_exception",
        "DOUBT",
        "TypeError: jar is null",
        "/src/app.js:1",
    ),
    "java": (
        """\
Exception in thread "main" java.lang.NumberFormatException: For input string: "x"
\tat java.base/java.lang.Integer.parseInt(Integer.java:668)
\tat Jars.main(Jars.java:3)""",
        "uncaught_exception",
        "DOUBT",
        'java.lang.NumberFormatException: For input string: "x"',
        "Jars.java:3",
    ),
    "own handler": (
        """\
41:M 02 Mar 2026 10:15:00.000 # Redis 7.0.15 crashed by signal: 11, si_code: 1

------ STACK TRACE ------
redis-server *:6379(debugCommand+0x24d)[0x55d1]
redis-server *:6379(call+0xdb)[0x55d2]""",
        "crash",
        "DOUBT",
        "Redis 7.0.15 crashed by signal: 11, si_code: 1",
        None,
    ),
    "flutter": (
        """\
[ERROR:flutter/runtime/dart_vm_initializer.cc(41)] Unhandled Exception: Bad state: No element
#0      List.first (dart:core-patch/growable_array.dart:343:5)
#1      _ShelfState.open (package:larder/shelf.dart:2:28)
<asynchronous suspension>""",
        "flutter_exception",
        "WARNING",
        "Unhandled Exception: Bad state: No element",
        "package:larder/shelf.dart:2",
    ),
    "flutter's framework": (
        """\
flutter: ══╡ EXCEPTION CAUGHT BY RENDERING LIBRARY ╞══════════════════════════
flutter: The following assertion was thrown during
flutter: layout:
flutter: A RenderFlex overflowed by 42 pixels on the right.
flutter:
flutter: The relevant error-causing widget was:
flutter:   Row Row:file:///src/lib/shelf.dart:7:5
flutter: ══════════════════════════════════════════════════════════════════""",
        "flutter_exception",
        "WARNING",
        "A RenderFlex overflowed by 42 pixels on the right.",
        "/src/lib/shelf.dart:7",
    ),
    "main thread": (
        """\
Main Thread Checker: UI API called on a background thread: -[UILabel setText:]
PID: 16, TID: 313, Thread name: (none), Queue name: com.apple.NSURLSession-delegate, QoS: 0
Backtrace:
4   Larder                              0x000000010313910c $s6Larder6reloadyyF + 72""",
        "main_thread_checker",
        "WARNING",
        "Main Thread Checker: UI API called on a background thread: -[UILabel setText:]",
        None,
    ),
    "swiftui": (
        "[SwiftUI] Modifying state during view update, this will cause undefined behavior.",
        "swiftui",
        "WARNING",
        "Modifying state during view update, this will cause undefined behavior.",
        None,
    ),
    "layout": (
        """\
[LayoutConstraints] Unable to simultaneously satisfy constraints.
(
    "<NSLayoutConstraint:0x60 UIView:0x7f.width == 10   (active)>",
    "<NSLayoutConstraint:0x61 UIView:0x7f.width == 20   (active)>"
)

Will attempt to recover by breaking constraint
<NSLayoutConstraint:0x61 UIView:0x7f.width == 20   (active)>""",
        "auto_layout",
        "WARNING",
        "Unable to simultaneously satisfy constraints; "
        "breaking <NSLayoutConstraint:0x61 UIView:0x7f.width == 20   (active)>",
        None,
    ),
    "cleartext": (
        "App Transport Security has blocked a cleartext HTTP connection since it is insecure.",
        "blocked_connection",
        "WARNING",
        "App Transport Security has blocked a cleartext HTTP connection since it is insecure.",
        None,
    ),
}
