# Untested: this file has not been run with a Docker engine. docs/deployment.md says how to use it.
services:
  sluice:
    build: .
    restart: unless-stopped
    # Loopback only. Put a TLS proxy in front of it.
    ports: ["127.0.0.1:4000:4000"]
    environment:
      DATABASE_URL: postgresql://sluice:${POSTGRES_PASSWORD:?set it in .env}@postgres/sluice
      SLUICE_ADMIN_TOKEN: ${SLUICE_ADMIN_TOKEN:?set it in .env}
      SLUICE_SECRET_KEY: ${SLUICE_SECRET_KEY:?set it in .env}
      SLUICE_PUBLIC_URL: ${SLUICE_PUBLIC_URL:-http://127.0.0.1:4000}
      SLUICE_ALLOW_NETWORKS: ${SLUICE_ALLOW_NETWORKS:-}
      SLUICE_RETENTION_DAYS: ${SLUICE_RETENTION_DAYS:-}
    # A drain takes up to 20 seconds, and Docker's default allows 10.
    stop_grace_period: 30s
    ulimits:
      nofile: 65536
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: sluice
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the temporary server of the first start listens on a socket only.
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "sluice"]
      interval: 2s
      retries: 30

volumes:
  postgres:
