# `docker compose up` starts a server and a thin camera. The camera runs the demo against the server, leaves its
# pictures in ./camera-pictures, and then serves the page: open the link in its log.
#
# To keep the library in OpenSearch:
#   REHUE_OPENSEARCH_URL=http://opensearch:9200 docker compose --profile opensearch up

name: rehue

x-confined: &confined
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  server:
    <<: *confined
    build: { context: ., target: server }
    command: [demo-server, /secrets/token]
    environment:
      REHUE_OPENSEARCH_URL: ${REHUE_OPENSEARCH_URL:-}
    ports: ["127.0.0.1:8470:8470"]
    volumes: ["data:/data", "secrets:/secrets"]
    stop_grace_period: 30s
    depends_on:
      opensearch: { condition: service_healthy, required: false }

  camera:
    <<: *confined
    build: { context: ., target: camera }
    command: [demo-camera, /secrets/token, /pictures, --host, 0.0.0.0]
    environment:
      REHUE_SERVER: http://server:8470
    ports: ["127.0.0.1:8471:8471"]
    volumes: ["secrets:/secrets:ro", "./camera-pictures:/pictures"]
    depends_on:
      server: { condition: service_healthy }
      pictures: { condition: service_completed_successfully }

  # Docker creates a missing host folder as root's. This hands it to the camera's user, and exits.
  pictures:
    image: python:3.13-slim
    command: [chown, "1000", /pictures]
    network_mode: none
    volumes: ["./camera-pictures:/pictures"]

  # Without a password, and so without a port on the host.
  opensearch:
    profiles: [opensearch]
    image: opensearchproject/opensearch:3
    environment:
      discovery.type: single-node
      DISABLE_SECURITY_PLUGIN: "true"
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      OPENSEARCH_JAVA_OPTS: -Xms1g -Xmx1g
    volumes: ["opensearch:/usr/share/opensearch/data"]
    healthcheck:
      test: [CMD, curl, -fs, "localhost:9200/_cluster/health?wait_for_status=yellow"]
      interval: 5s
      start_period: 120s

volumes:
  data:
  secrets:
  opensearch:
