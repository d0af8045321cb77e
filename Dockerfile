# Two images: `server` (the default) and the thin `camera`, which has no faiss and no scikit-learn.

FROM python:3.13-slim AS source
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY shared shared
COPY client client
COPY server server
RUN python -m venv --without-pip /opt/rehue

FROM source AS camera-packages
RUN python -m pip --python /opt/rehue install --no-cache-dir --constraint constraints.txt ".[ui]"

FROM source AS server-packages
RUN python -m pip --python /opt/rehue install --no-cache-dir --constraint constraints.txt ".[opensearch]"

FROM python:3.13-slim AS runtime
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 1000 --create-home rehue && install -d -o rehue -g rehue /data /secrets /pictures
ENV PATH=/opt/rehue/bin:$PATH PYTHONUNBUFFERED=1
USER 1000

FROM runtime AS camera
COPY --from=camera-packages /opt/rehue /opt/rehue
COPY --chmod=755 docker/demo-camera /opt/rehue/bin/
EXPOSE 8471
HEALTHCHECK --interval=10s --start-period=120s \
    CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:8471/healthz', trust_env=False, timeout=30).raise_for_status()"]
CMD ["rehue", "ui", "--host", "0.0.0.0"]

FROM runtime AS server
COPY --from=server-packages /opt/rehue /opt/rehue
COPY --chmod=755 docker/demo-server /opt/rehue/bin/
ENV REHUE_DATA=/data REHUE_HOST=0.0.0.0 REHUE_PORT=8470
VOLUME /data
EXPOSE 8470
HEALTHCHECK --interval=5s --start-period=60s CMD ["python", "-m", "rehue_server.api.probe"]
CMD ["rehue-server", "run"]
