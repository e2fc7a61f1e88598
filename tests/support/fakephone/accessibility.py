"""The accessibility inspector: one focus that steps through the captions, and an audit."""

import itertools

from support.fakephone import dtx
from support.fakephone.archive import Instance

_SPRINGBOARD_PID = 40


def _object(kind, **fields):
    plain = {name: {"ObjectType": "passthrough", "Value": value} for name, value in fields.items()}
    return {"ObjectType": kind, "Value": {"ObjectType": "passthrough", "Value": plain}}


def serve(phone, wire):
    steps = itertools.count()

    def move(channel, options):
        if captions := phone.captions:
            index = next(steps) % len(captions)
            in_front = [] if phone.shows_home_screen else phone.running()
            owner = in_front[-1].pid if in_front else _SPRINGBOARD_PID
            focus = _object(
                "AXAuditInspectorFocus_v1",
                CaptionTextValue_v1=captions[index],
                SpokenDescriptionValue_v1=captions[index],
                ElementValue_v1=_object(
                    "AXAuditElement_v1",
                    PlatformElementValue_v1=owner.to_bytes(4, "little") + b"%16d" % index,
                ),
            )
            channel.call("hostInspectorCurrentElementChanged:", focus)

    def audit(channel, kinds):
        issues = [
            _object(
                "AXAuditIssue_v1",
                IssueClassificationValue_v1=code,
                ElementRectValue_v1=Instance("NSValue", {"NS.rectval": rectangle}),
            )
            for code, rectangle in phone.audit_issues
        ]
        channel.call("hostDeviceDidCompleteAuditCategoriesWithAuditIssues:", issues)

    def greet(control):
        control.call("_notifyOfPublishedCapabilities:", {})
        for _ in range(2):
            control.call("hostAppStateChanged:", {})

    methods = {
        "deviceSetAppMonitoringEnabled:": lambda channel, is_on: None,
        "deviceInspectorSetMonitoredEventType:": lambda channel, kind: None,
        "deviceInspectorMoveWithOptions:": move,
        "deviceAllSupportedAuditTypes": lambda channel: ["testTypeContrast", "testTypeHitRegion"],
        "deviceBeginAuditTypes:": audit,
    }
    dtx.serve(wire, methods, greet)
