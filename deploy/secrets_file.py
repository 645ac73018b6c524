"""Write the secrets that docker-compose.yml needs into a new file that only you can read."""

import base64
import os
import secrets
import sys

NAMES = [
    "POSTGRES_PASSWORD",
    "REDIS_PASSWORD",
    "S3_ACCESS_KEY",
    "S3_SECRET_KEY",
    "AIRFLOW_PASSWORD",
]

values = {name: secrets.token_hex(16) for name in NAMES}
values["AIRFLOW_JWT_SECRET"] = secrets.token_hex(48)
values["AIRFLOW_SECRET_KEY"] = secrets.token_hex(32)
values["AIRFLOW_FERNET_KEY"] = base64.urlsafe_b64encode(os.urandom(32)).decode()
with os.fdopen(os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
    file.writelines(f"{name}={value}\n" for name, value in values.items())
