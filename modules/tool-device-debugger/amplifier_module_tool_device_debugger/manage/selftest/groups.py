"""The groups of checks, in running order, and the assumptions that no run can check."""

from typing import Literal, get_args

from .assumptions import AssumptionResult

Group = Literal[
    "simctl", "output", "log", "capture", "stores", "images", "screen", "settings", "crash", "build"
]
GROUPS: tuple[Group, ...] = get_args(Group)

BEYOND_REACH = [
    AssumptionResult(name, "not checked", statement, why)
    for name, statement, why in (
        (
            "log.loss",
            "What log stream drops under load is announced, or is still there for log show.",
            "A loss cannot be provoked at will.",
        ),
        (
            "log.system_messages",
            "Auto Layout and hang messages reach the capture without Xcode attached.",
            "The probe app causes neither.",
        ),
        (
            "log.requests",
            "CFNetwork logs each request's summary and error, and an app may use http://127.0.0.1.",
            "The probe app makes no request.",
        ),
        (
            "capture.local_mode",
            "mitmproxy's local mode intercepts one simulator app, and nothing else.",
            "A person must approve its system extension.",
        ),
        (
            "stores.honoured",
            "An app is given a permission that is on record, other than location.",
            "The probe app uses only location.",
        ),
        (
            "stores.restored",
            "An app's UserDefaults follow the files that prove puts back in its container.",
            "selftest restores no container.",
        ),
        (
            "images.landscape",
            "A landscape screenshot is turned the right way, and an iPad window lines up.",
            "Only a person can tell which way is up.",
        ),
        (
            "screen.system_alerts",
            "The system's own alerts, such as a request for permission, are read as an app's are.",
            "The probe app asks for no permission.",
        ),
        (
            "screen.focus",
            "The trait IsEditing, where a driver gives it, follows the keyboard's focus.",
            "No check reads the trait.",
        ),
        (
            "screen.wedged_bridge",
            "Stopping the accessibility bridge cures a simulator that gives no tree.",
            "That fault cannot be provoked at will.",
        ),
        (
            "screen.details",
            "What only idb's in-app reader lists, in a row or a web view, is really shown.",
            "The probe app has no web view, and only a person can tell what is drawn.",
        ),
        (
            "screen.edit_menu",
            "A long press on an empty field offers Paste, and the tree lists it.",
            "It is used only where no hardware keyboard can be attached.",
        ),
        (
            "build.settings",
            "-showBuildSettings takes any build_args, and entitlements are left in an .xcent file.",
            "selftest adds no arguments, and your app may have no entitlements.",
        ),
        (
            "react_native",
            "A React Native app logs its exceptions, obeys -RCT_jsLocation and shows its LogBox.",
            "The probe app has no JavaScript.",
        ),
        (
            "build.project_files",
            "Our reading of .xcconfig files and nested projects agrees with xcodebuild's.",
            "Your project may have neither.",
        ),
        (
            "build.failures",
            "Result bundles count lines from zero, and rare failures are worded as we expect.",
            "It needs a project that is broken in those ways.",
        ),
        (
            "build.jobs",
            "SIGTERM ends the build service's work, and -enumerate-tests lists enabledTests.",
            "selftest neither interrupts your build nor builds your tests.",
        ),
        (
            "build.packages",
            "xcodebuild takes a package's folder as -workspace, and names its scheme as we expect.",
            "selftest builds no Swift package.",
        ),
        (
            "mac_apps",
            "A Mac app runs from its executable, and log stream shows its records by that path.",
            "selftest launches no Mac app.",
        ),
        (
            "coverage",
            "Our settings add counters to a plain build, which an app saves while it runs.",
            "selftest does not build your project a second time.",
        ),
        (
            "processes",
            "kqueue gives the exit status of a process that a host program started.",
            "selftest launches no host program.",
        ),
        (
            "build.prerequisites",
            "A build needs Xcode's own iOS runtime and, for a phone, a profile of its team.",
            "It needs a Mac that lacks them.",
        ),
        (
            "debugger",
            "Xcode's lldb-dap attaches after simctl launch -w, and prints Swift values.",
            "Attaching can wait on a password dialog, which DevToolsSecurity should foretell.",
        ),
        (
            "debugger.console",
            "Xcode's console shows a coding agent's answer as it comes, and can interrupt it.",
            "It needs a person in Xcode.",
        ),
        (
            "remote",
            "The Mac's rsync takes our file list, and simulators work in an SSH session.",
            "selftest runs on the Mac itself.",
        ),
        (
            "phones",
            "devicectl, pymobiledevice3 and WebDriverAgent behave as their stand-ins do.",
            "selftest touches no phone.",
        ),
    )
]
