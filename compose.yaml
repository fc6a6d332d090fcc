# docker compose --profile 4b up      Qwen3-4B with memory, on http://127.0.0.1:8090/
# docker compose --profile 05b up     Qwen2.5-0.5B with memory, on http://127.0.0.1:8091/
# docker compose --profile "*" down   stop everything; the memory stays
#
# Settings go in .env: see .env.example. A variable with no value here is passed on only when it is set there.

x-confined: &confined
  init: true
  user: ${HOST_UID:-1000}:1000 # the group lets any user write to a new volume
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  pull_policy: never # the images are built here
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: "3" }

x-python: &python
  <<: *confined
  # The name of a model that is not running then fails at once, and is never looked up outside Docker.
  dns_opt: [ndots:1]
  dns_search: [.]
  mem_limit: ${MEMPROXY_MEMORY:-1g}
  memswap_limit: ${MEMPROXY_MEMORY:-1g}

x-python-build: &python-build
  context: .
  args: { HF_ENDPOINT: "${HF_ENDPOINT:-https://huggingface.co}" }

x-llama: &llama
  <<: *confined
  build:
    context: .
    dockerfile: llama/Dockerfile
    args: { LLAMA_IMAGE: "${LLAMA_IMAGE:-ghcr.io/ggml-org/llama.cpp:server-b9294}" }
  command: ${LLAMA_ARGS:-}
  restart: unless-stopped
  healthcheck:
    test: [CMD, curl, --fail, --silent, --noproxy, "*", http://127.0.0.1:8080/health]
    interval: 10s
    start_period: 24h # the first start downloads the model

x-llama-settings: &llama-settings
  LLAMA_API_KEY:
  LLAMA_ARG_HOST: 0.0.0.0
  LLAMA_ARG_PORT: 8080 # newer builds have another default
  LLAMA_ARG_N_PARALLEL: 1
  LLAMA_ARG_BATCH: ${LLAMA_BATCH:-32}
  # In a long chat, short steps are quicker without flash attention. They then take memory by the token, hence the cap.
  LLAMA_ARG_FLASH_ATTN: "off"
  LLAMA_ARG_UBATCH: 64
  LLAMA_ARG_REASONING: ${LLAMA_REASONING:-off}
  LLAMA_ARG_CACHE_RAM: 0 # the proxy keeps other chats in snapshots
  LLAMA_ARG_CTX_CHECKPOINTS: 8 # only hybrid and sliding-window models make them, at about 50 MiB each
  THREADS: ${LLAMA_THREADS:-}

# A mount cannot be optional, so ./llama stands in when the operator names no file.
x-own-model: &own-model { type: bind, target: /own-model, read_only: true, bind: { create_host_path: false } }

# Whatever can forget needs every place that keeps the operator's text.
x-with-memory: &with-memory
  <<: *python
  image: ${COMPOSE_PROJECT_NAME}-proxy
  volumes:
    - memstore:/data
    - snapshots:/data/snapshots
    - proposals:/proposals
    - chats:/chats
    - ./stages:/stages:ro

x-proxy: &proxy
  <<: *with-memory
  restart: unless-stopped
  stop_grace_period: 3m # for after-reply stages; an idle proxy stops at once
  healthcheck:
    test:
      - CMD
      - bash
      - -c
      - exec 3<>/dev/tcp/127.0.0.1/$$MEMPROXY_LISTEN_PORT
        && printf 'GET /memproxy/health HTTP/1.0\r\nHost:localhost\r\n\r\n' >&3 && grep -q '^HTTP/1.. 200' <&3
    interval: 10s
    start_period: 1m

x-shared-settings: &shared-settings
  TZ:
  LLAMA_API_KEY:
  MEMSTORE_VOLUME: ${COMPOSE_PROJECT_NAME}_memstore
  MEMPROXY_STANDING_TOKENS:
  MEMPROXY_LIMIT:
  MEMPROXY_RECALL_CHARS:
  MEMPROXY_STAGES: ${MEMPROXY_STAGES:-/stages}
  MEMPROXY_HOME: /stages
  MEMPROXY_CONTROL:
  MEMPROXY_STAGE_TIMEOUT:
  CONTEXTDEF_URL: http://proxy-05b:8081

x-proxy-settings: &proxy-settings
  <<: *shared-settings
  MEMPROXY_HOST: 0.0.0.0
  MEMPROXY_UPSTREAM_PORT: 8080
  MEMPROXY_KEY:
  MEMPROXY_ALLOW_HOSTS: proxy-4b,proxy-05b,${MEMPROXY_ALLOW_HOSTS:-} # as the other containers call them
  MEMPROXY_ALLOW_ORIGINS:
  MEMPROXY_PAGE_ORIGINS:
  MEMPROXY_PLACE:
  MEMPROXY_DROP_TOOLS:
  MEMPROXY_REFRESH:
  MEMPROXY_READ_AHEAD:
  MEMPROXY_KEEP_THINK_BLOCK:
  MEMPROXY_SNAPSHOT_MB:
  MEMPROXY_SNAPSHOT_DAYS:
  MEMPROXY_PROPOSER_PAUSE:
  MEMPROXY_RECORD:
  MEMPROXY_QUIET:

x-command: &command
  <<: *with-memory
  environment: *shared-settings
  logging: &unlogged { driver: none } # what a command prints is the operator's text

# For the two short scripts that write a file on the host, whoever owns its folder.
x-host-writer: &host-writer
  <<: *confined
  image: ${COMPOSE_PROJECT_NAME}-proxy
  user: root
  network_mode: none

services:
  # The models publish nothing, since they would answer any website. Their usual ports belong to the proxies.
  llama-4b:
    <<: *llama
    profiles: [4b]
    mem_limit: ${LLAMA_4B_MEMORY:-4000m}
    memswap_limit: ${LLAMA_4B_MEMORY:-4000m}
    environment:
      <<: *llama-settings
      OWN_MODEL: ${LLAMA_4B_MODEL:-}
      MODEL_URL: ${HF_ENDPOINT:-https://huggingface.co}/Qwen/Qwen3-4B-GGUF/resolve/main/Qwen3-4B-Q4_K_M.gguf
      LLAMA_ARG_CTX_SIZE: ${LLAMA_4B_CONTEXT:-8192}
    volumes:
      - models:/models
      - snapshots:/snapshots
      - { <<: *own-model, source: "${LLAMA_4B_MODEL:-./llama}" }

  llama-05b:
    <<: *llama
    profiles: [05b]
    mem_limit: ${LLAMA_05B_MEMORY:-1000m}
    memswap_limit: ${LLAMA_05B_MEMORY:-1000m}
    environment:
      <<: *llama-settings
      OWN_MODEL: ${LLAMA_05B_MODEL:-}
      MODEL_URL: ${HF_ENDPOINT:-https://huggingface.co}/Qwen/Qwen2.5-0.5B-Instruct-GGUF/resolve/main/qwen2.5-0.5b-instruct-q4_k_m.gguf
      LLAMA_ARG_CTX_SIZE: ${LLAMA_05B_CONTEXT:-8192}
    volumes:
      - models:/models
      - snapshots:/snapshots
      - { <<: *own-model, source: "${LLAMA_05B_MODEL:-./llama}" }

  # A proxy starts while its model loads, to show a waiting page, and stops before it.
  proxy-4b:
    <<: *proxy
    profiles: [4b]
    depends_on:
      llama-4b: { condition: service_started }
      keep-name: { condition: service_completed_successfully }
    ports:
      - ${MEMPROXY_ADDRESS:-127.0.0.1}:${MEMPROXY_4B_PORT:-8090}:8090
      - ${LLAMA_ADDRESS:-127.0.0.1}:${LLAMA_4B_PORT:-8080}:8080
    environment:
      <<: *proxy-settings
      MEMPROXY_PROFILE: 4b
      MEMPROXY_LISTEN_PORT: 8090
      MEMPROXY_UPSTREAM_HOST: llama-4b
      MEMPROXY_PUBLISHED_ON: ${MEMPROXY_ADDRESS:-127.0.0.1}:${MEMPROXY_4B_PORT:-8090}
      MEMPROXY_DIRECT_PORT: 8080
      MEMPROXY_DIRECT_PUBLISHED_ON: ${LLAMA_ADDRESS:-127.0.0.1}:${LLAMA_4B_PORT:-8080}

  proxy-05b:
    <<: *proxy
    profiles: [05b]
    depends_on:
      llama-05b: { condition: service_started }
      keep-name: { condition: service_completed_successfully }
    ports:
      - ${MEMPROXY_ADDRESS:-127.0.0.1}:${MEMPROXY_05B_PORT:-8091}:8091
      - ${LLAMA_ADDRESS:-127.0.0.1}:${LLAMA_05B_PORT:-8081}:8081
    environment:
      <<: *proxy-settings
      MEMPROXY_PROFILE: 05b
      MEMPROXY_LISTEN_PORT: 8091
      MEMPROXY_UPSTREAM_HOST: llama-05b
      MEMPROXY_PUBLISHED_ON: ${MEMPROXY_ADDRESS:-127.0.0.1}:${MEMPROXY_05B_PORT:-8091}
      MEMPROXY_DIRECT_PORT: 8081
      MEMPROXY_DIRECT_PUBLISHED_ON: ${LLAMA_ADDRESS:-127.0.0.1}:${LLAMA_05B_PORT:-8081}

  # Notes the project's name in .env, so that a renamed checkout keeps its volumes.
  keep-name:
    <<: *host-writer
    profiles: [4b, 05b]
    cap_add: [CHOWN, DAC_OVERRIDE]
    entrypoint: [/opt/keep-name]
    environment: { PROJECT: "${COMPOSE_PROJECT_NAME}" }
    volumes: [.:/checkout]

  # The rest are commands, for `docker compose run --rm NAME`. With a scale of 0, `up` builds the image and starts
  # nothing. Only memstore builds the proxy's image: two services that build one tag collide.
  memstore:
    <<: *command
    build: { <<: *python-build, dockerfile: proxy/Dockerfile }
    scale: 0
    entrypoint: [memstore]

  backup:
    <<: *host-writer
    profiles: [commands]
    cap_add: [CHOWN, DAC_OVERRIDE, SETGID, SETUID]
    logging: *unlogged
    entrypoint: [/opt/backup]
    environment:
      TZ:
      STORE_UID: ${HOST_UID:-1000}
      MEMSTORE_VOLUME: ${COMPOSE_PROJECT_NAME}_memstore
    volumes:
      - memstore:/data
      - snapshots:/data/snapshots
      - proposals:/proposals
      - chats:/chats
      - ./stages:/stages:ro
      - ${BACKUP_FOLDER:-./backups}:/backups

  hotwords:
    <<: *command
    profiles: [commands]
    entrypoint: [hotwords]

  stage:
    <<: *command
    profiles: [commands]
    entrypoint: [qwen-stage]

  proposer:
    <<: *python
    build: { <<: *python-build, dockerfile: proposer/Dockerfile }
    scale: 0
    logging: *unlogged
    working_dir: /transcripts
    environment:
      TZ:
      LLAMA_API_KEY:
      MEMPROXY_KEY:
      PROPOSE_PROFILE:
      PROPOSE_MODEL:
      PROPOSE_CHUNK_CHARS:
      PROPOSE_TIMEOUT:
      PROPOSE_SERVERS: 4b=http://proxy-4b:8090,05b=http://proxy-05b:8091
      PROPOSE_INPUTS: /transcripts:/chats
      PROPOSE_OUT: /proposals
      PROPOSE_STATE: /state/state.json
    volumes:
      - ./transcripts:/transcripts:ro
      - chats:/chats:ro
      - proposals:/proposals
      - proposer:/state

volumes:
  memstore: # the entries, the hot words and the log
  snapshots: # the models' state for each chat, which is all that they see of the memory's folder
  proposals: # the proposer's files, until they are loaded
  proposer: # what the proposer has read
  chats: # chats that the proxy recorded
  models:
