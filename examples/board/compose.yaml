name: reviewbox

x-board: &board
  build: .
  env_file: .env
  environment:
    REVIEWBOX_BOARD_DATABASE: postgres://board:${POSTGRES_PASSWORD:?}@database/board
  volumes:
    - data:/data
    - cache:/cache
    - ./dataset:/srv/reviewbox/dataset:ro
    - ./board.toml:/etc/reviewbox/board.toml:ro
  depends_on:
    database:
      condition: service_healthy
  init: true
  restart: unless-stopped
  stop_grace_period: 30s

services:
  server:
    <<: *board
    command: serve --config /etc/reviewbox/board.toml --listen 0.0.0.0:8080 --workers 0
    healthcheck:
      test: curl --fail --silent http://127.0.0.1:8080/healthz
      start_period: 10m

  worker:
    <<: *board
    command: worker
    deploy:
      replicas: 2

  database:
    # The version of the image's pg_dump, which `backup` runs.
    image: postgres:15
    environment:
      POSTGRES_USER: board
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username board
      interval: 5s
    restart: unless-stopped

  proxy:
    image: caddy:2
    environment:
      BOARD_DOMAIN: ${BOARD_DOMAIN:?}
      BOARD_SERVER: server:8080
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    restart: unless-stopped

volumes:
  cache:
  certificates:
  data:
  database:
