"""testmanagerd, as far as starting a UI test that never ends."""

from support.fakephone import dtx

_DRIVER = "dtxproxy:XCTestDriverInterface:XCTestManager_IDEInterface"


def serve(phone, wire):
    control = None

    def greet(channel):
        nonlocal control
        control = channel
        channel.call("_notifyOfPublishedCapabilities:", {})

    def begin(channel, *_):
        phone.test_session = control, channel
        return 36

    def authorize(channel, pid):
        main_control, session = phone.test_session
        if phone.automation_error:
            error = dtx.Refusal(phone.automation_error).as_error()
            session.call("_XCT_initializationForUITestingDidFailWithError:", error)
        main_control.call("_requestChannelWithCode:identifier:", 7, _DRIVER)
        return True

    def execute(channel, version):
        if not phone.automation_error:
            phone.test_session[1].call("_XCT_logMessage:", "Test Suite 'All tests' started")
            phone.on_test()

    methods = {
        "_IDE_initiateControlSessionWithCapabilities:": lambda channel, capabilities: 36,
        "_IDE_initiateControlSessionWithProtocolVersion:": lambda channel, version: 36,
        "_IDE_initiateSessionWithIdentifier:capabilities:": begin,
        "_IDE_initiateSessionWithIdentifier:forClient:atPath:protocolVersion:": begin,
        "_IDE_authorizeTestSessionWithProcessID:": authorize,
        "_IDE_startExecutingTestPlanWithProtocolVersion:": execute,
        "_channelCanceled:": lambda channel, code: None,
    }
    dtx.serve(wire, methods, greet)
