from support.screens import screen  # noqa: F401
from support.sshd import mac  # noqa: F401
