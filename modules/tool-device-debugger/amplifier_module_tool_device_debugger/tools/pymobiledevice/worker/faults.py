"""The library's exceptions as causes. They are told by name, so this does not import it."""

import traceback

# The cause for each of the library's exceptions, by class name; the most derived class decides.
# The client holds the remedy for each cause.
CAUSES = {
    "ConnectionFailedToUsbmuxdError": "no_usbmuxd",
    "NoDeviceConnectedError": "absent",
    "DeviceNotFoundError": "absent",
    "BadDevError": "absent",
    "ConnectionFailedError": "dropped",
    "ConnectionTerminatedError": "dropped",
    "ChannelClosedError": "dropped",
    "InvalidConnectionError": "dropped",
    "ConnectionError": "dropped",
    "IncompleteReadError": "dropped",
    "QueueShutDown": "dropped",
    "IncorrectModeError": "recovery",
    "NotPairedError": "unpaired",
    "NotTrustedError": "untrusted",
    "InvalidHostIDError": "unpaired",
    "FatalPairingError": "unpaired",
    "PairingDialogResponsePendingError": "untrusted",
    "UserDeniedPairingError": "trust_denied",
    "MCProtectedError": "managed",
    "PasswordRequiredError": "locked",
    "PasscodeRequiredError": "locked",
    "DeviceHasPasscodeSetError": "passcode_set",
    "DeveloperModeIsNotEnabledError": "developer_mode_off",
    "NotMountedError": "no_image",
    "UserspaceTunnelUnavailableError": "no_tunnel",
    "RSDRequiredError": "no_tunnel",
    "RemoteXPCHandshakeTimeoutError": "tunnel_stuck",
    "AppNotInstalledError": "not_installed",
    "NotEnoughDiskSpaceError": "no_space",
}
# With these, the library's own words add something.
CAUSES_WITH_DETAIL = {
    "InvalidServiceError": "no_service",
    "DeviceFeatureNotSupportedError": "no_service",
    "UnrecognizedSelectorError": "no_service",
    "DeveloperDiskImageNotFoundError": "image_unavailable",
    "NoSuchBuildIdentityError": "image_unavailable",
    "TSSError": "image_unavailable",
    "RequestException": "image_unavailable",
    "DeveloperDiskImageException": "image_unavailable",
    "AfcFileNotFoundError": "no_file",
    "AppInstallError": "failed",
    "DTXNsError": "failed",
}


class Fault(Exception):
    def __init__(self, cause: str, detail: str = "") -> None:
        self.cause = cause
        self.detail = detail


def as_fault(error: BaseException) -> Fault:
    if isinstance(error, Fault):
        return error
    said = words_in(getattr(error, "error", None)) or str(error).partition("\nPlease report it")[0]
    # requests has a ConnectionError of its own, which is about the internet and not the phone.
    for kind in sorted(type(error).__mro__, key=lambda kind: kind.__name__ != "RequestException"):
        if kind.__name__ in CAUSES:
            return Fault(CAUSES[kind.__name__])
        if kind.__name__ in CAUSES_WITH_DETAIL:
            return Fault(CAUSES_WITH_DETAIL[kind.__name__], said)
    traceback.print_exception(error)
    return Fault("failed", f"{type(error).__name__}: {said}")


def words_in(link: object) -> str:
    """Join the descriptions of an NSError and its underlying errors, which hold the cause."""
    said = []
    while isinstance(facts := getattr(link, "user_info", None), dict):
        said += [facts.get(key) for key in ("NSLocalizedDescription", "NSLocalizedFailureReason")]
        link = facts.get("NSUnderlyingError")
    return " ".join(dict.fromkeys(text for text in said if isinstance(text, str)))
