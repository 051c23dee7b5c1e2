# Storylens with PostgreSQL, Redis and workers. See docs/deployment.md.
name: storylens

x-storylens: &storylens
  build: .
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgresql://storylens:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}@postgres:5432/storylens
    CELERY_BROKER_URL: redis://redis:6379/0
  volumes: [home:/data]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *storylens
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]

  api-worker:
    <<: *storylens
    command: [worker, --queues, api]

  analysis-worker:
    <<: *storylens
    # Merging concepts loads a model, so COMPOSE_PROFILES=local gives this worker torch too.
    build: {context: ., args: {EXTRAS: "${COMPOSE_PROFILES:+[local]}"}}
    command: [worker, --queues, analysis]

  model-worker:
    <<: *storylens
    profiles: [local]
    build: {context: ., args: {EXTRAS: "[local]"}}
    command: [worker, --queues, gpu]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: storylens
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, storylens]
      interval: 3s
      retries: 20

  redis:
    image: redis:7
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 3s
      retries: 20

volumes:
  home:
  database:
