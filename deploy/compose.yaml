# FITD_TOKEN=$(openssl rand -hex 24) docker compose -f deploy/compose.yaml up
name: fitd
services:
  fitd:
    build: ..
    image: fitd
    environment:
      FITD_TOKEN: ${FITD_TOKEN:?Set FITD_TOKEN to the token that clients will send}
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - data:/data
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped
volumes:
  data:
