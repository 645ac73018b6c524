# Lacre on Airflow's CeleryExecutor. `make up` writes the secrets into .env and starts it.
# tests/cluster runs these very commands and settings as plain processes.
name: lacre

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:?run make up}
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run make up}

x-s3-client: &s3-client
  <<: *s3-keys
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_DEFAULT_REGION: us-east-1
  AWS_EC2_METADATA_DISABLED: "true"
  MLFLOW_DISABLE_TELEMETRY: "true"
  MLFLOW_MODEL_CATALOG_URI: ""

x-mlflow-store: &mlflow-store
  MLFLOW_BACKEND_STORE_URI: postgresql+psycopg2://lacre:${POSTGRES_PASSWORD:?run make up}@postgres:5432/mlflow

x-airflow-settings: &airflow-settings
  <<: *s3-client
  LACRE_HOME: /var/lacre/home
  LACRE_STORAGE: s3://lacre/studies
  LACRE_STUDIES: /opt/lacre/studies
  LACRE_MLFLOW_URL: ${LACRE_MLFLOW_URL:-http://127.0.0.1:${LACRE_MLFLOW_PORT:-5000}}
  LACRE_RETRY_SECONDS: ${LACRE_RETRY_SECONDS:-60}
  LACRE_CORES: ${LACRE_CORES:-2}
  MLFLOW_TRACKING_URI: http://mlflow:5000
  AIRFLOW_HOME: /var/lacre/airflow
  AIRFLOW__API__BASE_URL: ${LACRE_AIRFLOW_URL:-http://127.0.0.1:${LACRE_AIRFLOW_PORT:-8080}}
  AIRFLOW__API__SECRET_KEY: ${AIRFLOW_SECRET_KEY:?run make up}
  AIRFLOW__API_AUTH__JWT_SECRET: ${AIRFLOW_JWT_SECRET:?run make up}
  AIRFLOW__CELERY__BROKER_URL: redis://:${REDIS_PASSWORD:?run make up}@redis:6379/0
  AIRFLOW__CELERY__RESULT_BACKEND: db+postgresql+psycopg2://lacre:${POSTGRES_PASSWORD}@postgres:5432/airflow
  AIRFLOW__CELERY__WORKER_CONCURRENCY: ${LACRE_WORKER_SLOTS:-2}
  AIRFLOW__CORE__DAGBAG_IMPORT_ERROR_TRACEBACKS: "False"
  AIRFLOW__CORE__DAGS_FOLDER: /opt/lacre/dags
  AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
  AIRFLOW__CORE__EXECUTOR: CeleryExecutor
  AIRFLOW__CORE__FERNET_KEY: ${AIRFLOW_FERNET_KEY:?run make up}
  AIRFLOW__CORE__LOAD_EXAMPLES: "False"
  # A task that is sent with no slot free would time out in the queue. compose.sh sets this.
  AIRFLOW__CORE__PARALLELISM: ${LACRE_TOTAL_SLOTS:-4}
  AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://lacre:${POSTGRES_PASSWORD}@postgres:5432/airflow
  AIRFLOW__LOGGING__BASE_LOG_FOLDER: /var/lacre/logs
  AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME: "0.3"
  AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT: ${LACRE_LOST_AFTER_SECONDS:-120}

x-health: &health
  interval: 15s
  timeout: 30s
  retries: 10
  start_period: 60s

# Only `init` builds the image, since Compose refuses to build one tag several times at once.
x-lacre: &lacre
  image: lacre-local:0.3.0
  pull_policy: never
  user: "50000"
  init: true
  restart: unless-stopped

x-airflow: &airflow
  <<: *lacre
  environment: *airflow-settings
  volumes:
    - ./studies:/opt/lacre/studies:ro
    - task-logs:/var/lacre/logs
    - dag-outlines:/var/lacre/airflow/lacre_dags
  depends_on:
    init: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
    mlflow: {condition: service_healthy}

services:
  postgres:
    image: postgres:15.14-bookworm
    user: postgres
    restart: unless-stopped
    command: [postgres, -p, "5432", -c, listen_addresses=0.0.0.0, -c, max_connections=200]
    environment:
      POSTGRES_USER: lacre
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
      POSTGRES_DB: airflow
      PGDATA: /var/lib/postgresql/data
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, lacre, -d, airflow]

  redis:
    image: redis:7.2.11-bookworm
    user: redis
    restart: unless-stopped
    command: [redis-server, --bind, 0.0.0.0, --port, "6379", --dir, /data, --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes: [redis:/data]
    healthcheck:
      <<: *health
      test: [CMD-SHELL, redis-cli -p 6379 ping | grep PONG]

  s3:
    image: chrislusf/seaweedfs:4.18
    user: "1000:1000"
    restart: unless-stopped
    entrypoint: []
    command:
      - weed
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.port=9333
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.port=9340
      - -volume.max=0
      - -filer.port=8888
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
    environment: *s3-keys
    volumes: [objects:/data]
    healthcheck:
      <<: *health
      test: [CMD, curl, --silent, --fail, "http://127.0.0.1:8333/healthz"]

  init:
    <<: *lacre
    build: .
    pull_policy: build
    restart: "no"
    command:
      - bash
      - -c
      - >-
        python /opt/lacre/deploy/provision.py &&
        mlflow db upgrade "$$MLFLOW_BACKEND_STORE_URI" &&
        airflow db migrate
    environment:
      <<: [*airflow-settings, *mlflow-store]
    depends_on:
      postgres: {condition: service_healthy}
      s3: {condition: service_healthy}

  mlflow:
    <<: *lacre
    command:
      - mlflow
      - server
      - --host=0.0.0.0
      - --port=5000
      - --workers=1
      - --artifacts-destination=s3://lacre/mlflow
      # On any port, since an SSH tunnel or another published port changes the one that is asked for.
      - --allowed-hosts=mlflow:5000,localhost,localhost:*,127.0.0.1,127.0.0.1:*${LACRE_MLFLOW_HOST:+,${LACRE_MLFLOW_HOST},${LACRE_MLFLOW_HOST}:*}
    working_dir: /var/lacre
    environment:
      <<: [*s3-client, *mlflow-store]
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
      # Even the UI's searches are POSTs, which MLflow refuses from an origin that is not listed.
      MLFLOW_SERVER_CORS_ALLOWED_ORIGINS: ${LACRE_MLFLOW_HOST:+http*://${LACRE_MLFLOW_HOST},http*://${LACRE_MLFLOW_HOST}:*}
    ports: ["127.0.0.1:${LACRE_MLFLOW_PORT:-5000}:5000"]
    depends_on:
      init: {condition: service_completed_successfully}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:5000/health').raise_for_status()"]

  api-server:
    <<: *airflow
    command:
      - bash
      - -c
      - >-
        umask 077 &&
        printf '{"admin": "%s"}' "$$AIRFLOW_PASSWORD" > /var/lacre/passwords.json &&
        exec airflow api-server --host 0.0.0.0 --port 8080 --workers 1
    environment:
      <<: *airflow-settings
      AIRFLOW_PASSWORD: ${AIRFLOW_PASSWORD:?run make up}
      AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: admin:admin
      AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: /var/lacre/passwords.json
    ports: ["127.0.0.1:${LACRE_AIRFLOW_PORT:-8080}:8080"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8080/api/v2/version').raise_for_status()"]

  scheduler:
    <<: *airflow
    command: [python, -m, lacre.orchestration.warm, scheduler, --skip-serve-logs]
    environment:
      <<: *airflow-settings
      LACRE_PRELOAD: "0"
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --job-type, SchedulerJob]

  dag-processor:
    <<: *airflow
    command: [python, -m, lacre.orchestration.warm, dag-processor]
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --job-type, DagProcessorJob]

  triggerer:
    <<: *airflow
    command: [airflow, triggerer, --skip-serve-logs]
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --job-type, TriggererJob]

  worker:
    <<: *airflow
    command:
      - bash
      - -c
      - >-
        rm -f /var/lacre/worker.pid &&
        exec python -m lacre.orchestration.warm celery worker --skip-serve-logs
        --celery-hostname "celery@$$HOSTNAME" --pid /var/lacre/worker.pid
    deploy:
      replicas: ${LACRE_WORKERS:-2}
    stop_grace_period: 2m
    healthcheck:
      <<: *health
      test:
        - CMD-SHELL
        - celery --broker "$$AIRFLOW__CELERY__BROKER_URL" inspect ping --timeout 10 --destination "celery@$$HOSTNAME"

volumes:
  postgres:
  redis:
  objects:
  task-logs:
  dag-outlines:
