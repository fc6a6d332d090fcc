# The official llama-server, as a user other than root, behind a script that fetches the model once.
ARG LLAMA_IMAGE=ghcr.io/ggml-org/llama.cpp:server-b9294
FROM ${LLAMA_IMAGE}

COPY llama/start /usr/local/bin/start
# A new volume takes its owner and mode from its folder here.
RUN chmod 644 /usr/local/bin/start \
    && install -d -o 1000 -g 1000 -m 775 /models \
    && install -d -o 1000 -g 1000 -m 770 /snapshots

USER 1000:1000
ENTRYPOINT ["sh", "/usr/local/bin/start"]
