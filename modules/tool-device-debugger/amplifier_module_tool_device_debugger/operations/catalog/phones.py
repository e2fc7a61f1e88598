"""Real iPhones and iPads."""

from ...core.call import Call
from ...core.models import TargetRequest
from ...manage.models import DeviceInfoReply, EnableDeveloperMode, SetupReply
from ...targets.abilities.system import PhoneSetup
from ..registry import Risk, operation


@operation(Risk.READ_ONLY, example={"target": "My iPhone"}, timeout_s=120, positional="target")
def device_info(call: Call, request: TargetRequest, phone: PhoneSetup) -> DeviceInfoReply:
    """Describe a phone, and say whether it is locked or lacks Developer Mode or its disk image.

    A phone that is not paired shows its Trust dialog.
    """
    from ...manage import phones

    return phones.device_info(phone)


@operation(
    Risk.DESTRUCTIVE, example={"confirm": True}, timeout_s=300, takes_turn=True, idempotent=True
)
def enable_developer_mode(
    call: Call, request: EnableDeveloperMode, phone: PhoneSetup
) -> SetupReply:
    """Turn on a phone's Developer Mode, which restarts the phone.

    If the phone has a passcode, only the user can do that. The call then makes the switch appear
    in Settings.
    """
    from ...manage import phones

    return phones.enable_developer_mode(phone)


@operation(Risk.CHANGES_STATE, example={}, timeout_s=900, takes_turn=True, idempotent=True)
def mount_ddi(call: Call, request: TargetRequest, phone: PhoneSetup) -> SetupReply:
    """Mount the developer disk image, which launch, screenshot and metrics need on a phone.

    The first mount downloads the image. Every restart of the phone unmounts it.
    """
    from ...manage import phones

    return phones.mount_ddi(phone)
