"""Running every call on another Mac, through OpenSSH."""
