from support.sshd import mac  # noqa: F401
