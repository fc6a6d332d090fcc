# The proxy, the stages and every command but the proposer.
# It begins as proposer/Dockerfile does, so that the two images share the libraries and the embedding model.
ARG DEBIAN_IMAGE=debian:trixie-slim
FROM ${DEBIAN_IMAGE} AS base
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --user-group --home-dir /tmp memstore
ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1 MEMSTORE_EMBEDDING_MODEL=/opt/embedding-model

FROM base AS libraries
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3-pip \
    && python3 -m venv --without-pip /opt/venv
ENV PIP_PYTHON=/opt/venv PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /src
COPY requirements.lock ./
RUN pip install --requirement requirements.lock
COPY llama/memcommon/embedding_model.py ./
ARG HF_ENDPOINT
# Xet would pass by a mirror, and is known to hang. Nothing else is downloaded, so the hub's client can then go.
RUN HF_HUB_DISABLE_XET=1 python embedding_model.py /opt/embedding-model \
    && pip uninstall --yes huggingface-hub hf-xet fsspec \
    && find /opt/venv/lib -type d -name tests -prune -exec rm -r {} +

FROM libraries AS project
COPY . .
RUN pip install --no-deps --prefix /project/venv .
RUN cd /project/venv && rm -r bin/qwen-propose lib/*/site-packages/memproposer \
    && install /src/proxy/backup /src/proxy/keep-name /project

FROM base
COPY --from=libraries /opt /opt
COPY --from=project /project /opt
# A new volume takes its owner and mode from these folders.
RUN install -d -o memstore -g memstore -m 770 /data /data/snapshots /proposals /chats
ENV MEMDIR=/data MEMSTORE_PROPOSALS=/proposals MEMPROXY_RECORD_DIR=/chats
# With an arena for each thread, what a large upload freed would not be reused, and would count against the limit.
ENV MALLOC_ARENA_MAX=1
USER 1000:1000
CMD ["qwen-memproxy"]
