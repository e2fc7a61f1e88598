"""What counts as a secret, and where secrets must not appear."""

import subprocess
import sys

from amplifier_module_tool_device_debugger.core.redaction import is_secret_name
from support.agent import texts

SECRET_NAMES = """
    OTP TOTP CVV card_cvv2 COOKIE APIKEY apiKey api-key dbPassword PASSPHRASE PGPASSWORD DBPASS
    SSHPASS PASSKEY ACCESSKEY PRIVATEKEY KEY2 API_KEYS KEYPAIR PIN PINCODE simPin USERPIN AUTH OAUTH
    BASICAUTH AUTHCODE AUTHENTICATION Authorization GITHUBTOKEN clientsecret CREDENTIALS
    KEY_FOR_THE_STAGING_MAIL_SERVER
"""
PLAIN_NAMES = "AUTHOR GIT_AUTHOR_NAME GROUPING SHIPPING PING SPIN KEYBOARD MONKEY BYPASS PASSENGER"


def test_a_name_is_secret_by_its_words_and_not_by_letters_inside_them():
    assert [name for name in SECRET_NAMES.split() if not is_secret_name(name)] == []
    assert [name for name in PLAIN_NAMES.split() if is_secret_name(name)] == []


def test_logs_redact_short_secrets_and_leave_other_short_values(agent):
    env = {"OTP": "4821", "CVV": "737", "AUTHOR": "Ada", "GROUPING": "day"}
    line = 'echo "otp $OTP cvv $CVV by $AUTHOR today"; exec sleep 600'
    agent.ok("launch", program="sh", args=["-c", line], env=env, ready="otp")
    assert "otp <env:OTP> cvv <env:CVV> by Ada today" in texts(agent.ok("logs", since=0))


def test_a_supervisor_can_import_it_without_pydantic():
    code = f"import sys, {is_secret_name.__module__}; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
