# psacast with PostgreSQL. See docs/deployment.md.
name: psacast

services:
  psacast:
    build: .
    environment:
      PSACAST_DATABASE_URL: postgresql://psacast@database/psacast
      # Apart from the URL, so that it may hold any character.
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a password for the database}
      PSACAST_REQUIRE_CLIENT_TOKEN:
      PSACAST_SEED_REFERENCE_MODEL:
      PSACAST_LOG_LEVEL:
      PSACAST_CORS_ORIGINS:
      PSACAST_CDS_BASE_URL:
      PSACAST_CDS_ISSUERS: # A path in the container: add a volume for the file.
      # The port is open only to this host, so whatever connects is taken to be its TLS proxy.
      FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-172.16.0.0/12,192.168.0.0/16}
    ports:
      - 127.0.0.1:${PSACAST_PORT:-8000}:8000
    depends_on:
      database:
        condition: service_healthy
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    init: true
    stop_grace_period: 30s
    restart: unless-stopped

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: psacast
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, psacast]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  database:
