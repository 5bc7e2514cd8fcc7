# Only the servers: an init container copies the runtime in.
FROM node:22-bookworm-slim
RUN apt-get update && apt-get install --yes --no-install-recommends python3-venv && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/venv && /opt/venv/bin/pip install --no-cache-dir 'fastmcp==3.1.*' \
    && npm install --global @modelcontextprotocol/server-everything @modelcontextprotocol/server-filesystem
ENV PATH=/opt/venv/bin:$PATH
WORKDIR /app
COPY crm.py scans.py ./
