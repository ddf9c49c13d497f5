"""The steps of a run, and what starts and watches its workers."""

import os
from urllib.request import getproxies

HEARTBEAT_S = 30
os.environ.setdefault("PREFECT_FLOWS_HEARTBEAT_FREQUENCY", str(HEARTBEAT_S))

# Turn off Prefect's and DVC's telemetry, and the cloud clients' probes of metadata addresses.
for _name, _value in {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "DVC_NO_ANALYTICS": "1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
}.items():
    os.environ.setdefault(_name, _value)

# Bypass any proxy for loopback, where Prefect's server listens: a proxy cannot reach it, and should not see
# its traffic.
_proxies = getproxies()
if (_exempt := _proxies.pop("no", "")) != "*" and _proxies:
    _hosts = dict.fromkeys([*filter(None, _exempt.split(",")), "127.0.0.1", "localhost", "::1"])
    # Setting any proxy variable hides macOS's system proxy settings, so export those too.
    for _scheme, _address in _proxies.items():
        # GNOME writes socks://, a scheme on which httpx fails before it looks at `no_proxy`.
        os.environ[f"{_scheme}_proxy"] = _address.replace("socks://", "socks5://")
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(_hosts)
