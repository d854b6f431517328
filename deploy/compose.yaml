# FITD_TOKEN=$(openssl rand -hex 24) docker compose -f deploy/compose.yaml up
# For NATS and workers, also set FITD_QUEUE=nats://nats:4222 and FITD_WORKER_TOKEN, and add --profile cluster.
name: fitd
x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  restart: unless-stopped
services:
  fitd:
    <<: *confined
    build: ..
    image: fitd
    environment:
      FITD_TOKEN: ${FITD_TOKEN:?Set FITD_TOKEN to the token that clients will send}
      FITD_WORKER_TOKEN: ${FITD_WORKER_TOKEN:-}
      FITD_QUEUE: ${FITD_QUEUE:-}
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - data:/data
  nats:
    <<: *confined
    profiles: [cluster]
    image: nats:2.9
    command: [-js, -sd, /data]
    volumes:
      - queue:/data
  worker:
    <<: *confined
    profiles: [cluster]
    image: fitd
    pull_policy: never
    depends_on: [fitd, nats]
    command: [work, --writer, "http://fitd:8080"]
    environment:
      FITD_WORKER_TOKEN: ${FITD_WORKER_TOKEN:-}
      FITD_QUEUE: ${FITD_QUEUE:-}
    healthcheck: {disable: true} # a worker listens on nothing
    deploy:
      replicas: 2
      resources:
        limits: {cpus: "2", memory: 4G} # fitd sizes its pool and its memory budget from these
volumes:
  data:
  queue:
