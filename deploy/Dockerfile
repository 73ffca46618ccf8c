# Build from the top of a checkout: docker build --file deploy/Dockerfile --tag laneway .
FROM node:22-bookworm AS build
WORKDIR /opt/laneway
COPY package.json package-lock.json tsconfig.json app.yml ./
COPY src src
COPY assets assets
COPY schemas schemas
RUN npm ci && npm prune --omit=dev && rm -r src

FROM node:22-bookworm-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git git-lfs openssh-client socat tini \
 && rm -r /var/lib/apt/lists/*

# The agent CLIs that your lanes use, as npm packages with spaces between.
ARG AGENTS="@openai/codex"
RUN if [ -n "$AGENTS" ]; then npm install --global $AGENTS; fi

COPY --from=build /opt/laneway /opt/laneway
RUN chmod +x /opt/laneway/dist/cli/main.js \
 && ln -s /opt/laneway/dist/cli/main.js /usr/local/bin/laneway \
 && install -d -o node -g node -m 700 /var/lib/laneway

USER node
WORKDIR /etc/laneway
ENV HOST=0.0.0.0 XDG_DATA_HOME=/var/lib
VOLUME /var/lib/laneway
EXPOSE 3000
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:3000/healthz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["tini", "--", "laneway"]
CMD ["start"]
