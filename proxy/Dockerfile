# The proxy, the stages and every command but the proposer.
# Up to the first COPY this equals proposer/Dockerfile, so that the two images share those layers.
ARG DEBIAN_IMAGE=debian:trixie-slim
FROM ${DEBIAN_IMAGE} AS base
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --user-group --home-dir /tmp memstore
ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1

FROM base AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3-pip \
    && python3 -m venv --without-pip /opt/venv
ENV PIP_PYTHON=/opt/venv PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /src
COPY requirements.lock ./
RUN pip install --requirement requirements.lock
COPY . .
ARG HF_ENDPOINT
# Xet would pass by a mirror, and is known to hang.
ENV HF_HUB_DISABLE_XET=1
# Only this step downloads a model, so the image need not keep the hub's client.
RUN pip install --no-deps . \
    && python -m memcommon.embedding_model /opt/embedding-model \
    && pip uninstall --yes huggingface-hub hf-xet fsspec \
    && rm -r /opt/venv/bin/qwen-propose /opt/venv/lib/*/site-packages/memproposer \
    && find /opt/venv/lib -type d -name tests -prune -exec rm -r {} +

FROM base
COPY --from=build /opt /opt
# A new volume takes its owner and mode from these folders.
RUN install -d -o memstore -g memstore -m 770 /data /proposals /chats
ENV MEMDIR=/data MEMSTORE_PROPOSALS=/proposals MEMPROXY_RECORD_DIR=/chats MEMSTORE_EMBEDDING_MODEL=/opt/embedding-model
# With an arena for each thread, what a large upload freed would not be reused, and would count against the limit.
ENV MALLOC_ARENA_MAX=1
USER 1000:1000
CMD ["qwen-memproxy"]
