"""What counts as a secret, and where secrets must not appear."""

import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote, quote_plus

import pytest

from amplifier_module_tool_device_debugger.core.redaction import Redactor, is_secret_name
from support.agent import store_root, texts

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


@pytest.mark.parametrize("secret", ['p@ss"word99', "a b/c&d%41", "naïve🔑\\x", "\\" * 40 + "!"])
def test_a_secret_is_redacted_when_it_is_json_escaped_or_url_encoded(secret):
    redact = Redactor({"OTHER": "something else", "DB_PASSWORD": secret})
    escaped = json.dumps(secret)[1:-1]
    for form in (
        secret,
        escaped,
        escaped.replace("/", "\\/").replace("&", "\\u0026"),
        json.dumps(secret, ensure_ascii=False)[1:-1],
        quote(secret),
        quote(secret, safe="").lower(),
        quote_plus(secret),
    ):
        assert redact(f"is {form}.") == "is <env:DB_PASSWORD>."
        assert redact(f"is {form[:-3]}.") == f"is {form[:-3]}."


def test_cookies_and_passwords_stay_out_of_flows_runs_and_reports(agent):
    lines = [
        'true -H "Authorization: Bearer HUSH1bearer" -H "Cookie: theme=dark; session=HUSH2"',
        "true curl -b 'id=HUSH3cookie' 'http://x/?a=1&b=2' -u ada:HUSH4",
        "true curl -su 'ada:two HUSH5'",
        "true curl \\\n --user=ada:HUSH6",
        "true curl -uada:HUSH7 'http://x/?p=HUSH8%40%22x'",
        "true curl x; true docker run -u 1000:1000",
    ]
    agent.ok(
        "verify",
        program="sh",
        args=["-c", "echo HUSH8%40%22x; exec sleep 600", "--api-key=HUSH9"],
        env={"DB_PASSWORD": 'HUSH8@"x'},
        command="; ".join(lines),
        expect=[{"no_log": "error"}],
        settle_s=0,
    )
    flow, report = agent.ok("save_flow", path="a"), agent.ok("report")
    runs = list(store_root().glob("runs/*/run.json"))
    assert runs
    for file in (flow["path"], report["path"], report["markdown_path"], *runs):
        assert "HUSH" not in Path(file).read_text()
    assert "theme=dark; session=${SESSION_COOKIE}" in Path(flow["path"]).read_text()
    assert "-u 1000:1000" in Path(flow["path"]).read_text()
    assert "DB_PASSWORD_ENCODED" in flow["variables"]
