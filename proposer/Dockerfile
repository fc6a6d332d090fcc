# The proposer alone: no store, no web server, no embedding model.
# Up to the first COPY this equals proxy/Dockerfile, so that the two images share those layers.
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
COPY requirements.lock proposer/requirements.txt ./
RUN pip install --constraint requirements.lock --requirement requirements.txt
COPY . .
RUN pip install --no-deps . \
    && cd /opt/venv/lib/*/site-packages && rm -r contextdef hotwords memproxy memstore */tests \
    && cd /opt/venv/bin && rm contextdef hotwords memstore qwen-memchat qwen-memproxy qwen-stage \
    && install /src/proposer/start /opt/start

FROM base
COPY --from=build /opt /opt
# A new volume takes its owner and mode from these folders.
RUN install -d -o memstore -g memstore -m 770 /proposals /chats /state
USER 1000:1000
ENTRYPOINT ["/opt/start"]
