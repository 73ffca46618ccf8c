# See "Containers" in docs/setup.md.
services:
  laneway:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        AGENTS: "@openai/codex"
    restart: unless-stopped
    stop_grace_period: 60s
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ${LANEWAY_SETTINGS:?Name the folder that holds laneway.yml, .env and the key}:/etc/laneway:ro
      - data:/var/lib/laneway
    # bubblewrap makes user namespaces and mounts /proc, which Docker's default profiles forbid.
    security_opt:
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
      - no-new-privileges=true
    cap_drop:
      - ALL

volumes:
  data:
