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

x-llama: &llama
  <<: *confined
  build: { context: ., dockerfile: llama/Dockerfile }
  command: ${LLAMA_ARGS:-}
  restart: unless-stopped
  healthcheck:
    test: [CMD, curl, --fail, --silent, --noproxy, "*", http://127.0.0.1:8080/health]
    interval: 10s
    start_period: 24h # the first start downloads the model

x-llama-settings: &llama-settings
  LLAMA_API_KEY:
  LLAMA_ARG_HOST: 0.0.0.0
  LLAMA_ARG_N_PARALLEL: 1
  LLAMA_ARG_BATCH: ${LLAMA_BATCH:-32}
  # In a long chat, short steps are quicker without flash attention. They then take memory by the token, hence the cap.
  LLAMA_ARG_FLASH_ATTN: "off"
  LLAMA_ARG_UBATCH: 64
  LLAMA_ARG_REASONING: ${LLAMA_REASONING:-off}
  LLAMA_ARG_THREADS: ${LLAMA_THREADS:--1}

# A mount cannot be optional, so ./llama stands in when the operator names no file.
x-own-model: &own-model { type: bind, target: /own-model, read_only: true, bind: { create_host_path: false } }

x-proxy: &proxy
  <<: *python
  image: ${COMPOSE_PROJECT_NAME}-proxy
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
  volumes:
    - memstore:/data
    - proposals:/proposals
    - chats:/chats
    - ./stages:/stages:ro

x-shared-settings: &shared-settings
  TZ:
  LLAMA_API_KEY:
  MEMPROXY_LIMIT:
  MEMPROXY_RECALL_CHARS:
  MEMPROXY_STAGES: ${MEMPROXY_STAGES:-/stages}
  MEMPROXY_HOME: /stages
  MEMPROXY_CONTROL:
  MEMPROXY_STAGE_TIMEOUT:
  CONTEXTDEF_URL: http://llama-05b:8080

x-proxy-settings: &proxy-settings
  <<: *shared-settings
  MEMPROXY_HOST: 0.0.0.0
  MEMPROXY_UPSTREAM_PORT: 8080
  MEMPROXY_KEY:
  MEMPROXY_ALLOW_HOSTS:
  MEMPROXY_ALLOW_ORIGINS:
  MEMPROXY_PLACE:
  MEMPROXY_DROP_TOOLS:
  MEMPROXY_REFRESH:
  MEMPROXY_READ_AHEAD:
  MEMPROXY_RECORD:
  MEMPROXY_QUIET:

x-command: &command
  <<: *python
  image: ${COMPOSE_PROJECT_NAME}-proxy
  environment: *shared-settings
  volumes:
    - memstore:/data
    - proposals:/proposals
    - ./stages:/stages:ro

services:
  llama-4b:
    <<: *llama
    profiles: [4b]
    ports: ["${LLAMA_ADDRESS:-127.0.0.1}:${LLAMA_4B_PORT:-8080}:8080"]
    mem_limit: ${LLAMA_4B_MEMORY:-6400m}
    memswap_limit: ${LLAMA_4B_MEMORY:-6400m}
    environment:
      <<: *llama-settings
      OWN_MODEL: ${LLAMA_4B_MODEL:-}
      MODEL_URL: ${HF_ENDPOINT:-https://huggingface.co}/Qwen/Qwen3-4B-GGUF/resolve/main/Qwen3-4B-Q4_K_M.gguf
      LLAMA_ARG_CTX_SIZE: ${LLAMA_4B_CONTEXT:-8192}
      LLAMA_ARG_CACHE_RAM: ${LLAMA_4B_CACHE:-1296}
    volumes:
      - models:/models
      - { <<: *own-model, source: "${LLAMA_4B_MODEL:-./llama}" }

  llama-05b:
    <<: *llama
    profiles: [05b]
    ports: ["${LLAMA_ADDRESS:-127.0.0.1}:${LLAMA_05B_PORT:-8081}:8080"]
    mem_limit: ${LLAMA_05B_MEMORY:-1200m}
    memswap_limit: ${LLAMA_05B_MEMORY:-1200m}
    environment:
      <<: *llama-settings
      OWN_MODEL: ${LLAMA_05B_MODEL:-}
      MODEL_URL: ${HF_ENDPOINT:-https://huggingface.co}/Qwen/Qwen2.5-0.5B-Instruct-GGUF/resolve/main/qwen2.5-0.5b-instruct-q4_k_m.gguf
      LLAMA_ARG_CTX_SIZE: ${LLAMA_05B_CONTEXT:-8192}
      LLAMA_ARG_CACHE_RAM: ${LLAMA_05B_CACHE:-108}
    volumes:
      - models:/models
      - { <<: *own-model, source: "${LLAMA_05B_MODEL:-./llama}" }

  # A proxy starts while its model loads, to show a waiting page, and stops before it.
  proxy-4b:
    <<: *proxy
    profiles: [4b]
    depends_on: [llama-4b]
    ports: ["${MEMPROXY_ADDRESS:-127.0.0.1}:${MEMPROXY_4B_PORT:-8090}:8090"]
    environment:
      <<: *proxy-settings
      MEMPROXY_PROFILE: 4b
      MEMPROXY_LISTEN_PORT: 8090
      MEMPROXY_UPSTREAM_HOST: llama-4b
      MEMPROXY_PUBLISHED_ON: ${MEMPROXY_ADDRESS:-127.0.0.1}:${MEMPROXY_4B_PORT:-8090}

  proxy-05b:
    <<: *proxy
    profiles: [05b]
    depends_on: [llama-05b]
    ports: ["${MEMPROXY_ADDRESS:-127.0.0.1}:${MEMPROXY_05B_PORT:-8091}:8091"]
    environment:
      <<: *proxy-settings
      MEMPROXY_PROFILE: 05b
      MEMPROXY_LISTEN_PORT: 8091
      MEMPROXY_UPSTREAM_HOST: llama-05b
      MEMPROXY_PUBLISHED_ON: ${MEMPROXY_ADDRESS:-127.0.0.1}:${MEMPROXY_05B_PORT:-8091}

  # The rest are commands, for `docker compose run --rm NAME`. With a scale of 0, `up` builds the image and starts
  # nothing. Only memstore builds the proxy's image: two services that build one tag collide.
  memstore:
    <<: *command
    build:
      context: .
      dockerfile: proxy/Dockerfile
      args: { HF_ENDPOINT: "${HF_ENDPOINT:-https://huggingface.co}" }
    scale: 0
    entrypoint: [memstore]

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
    build: { context: ., dockerfile: proposer/Dockerfile }
    scale: 0
    working_dir: /transcripts
    environment:
      TZ:
      LLAMA_API_KEY:
      PROPOSE_PROFILE:
      PROPOSE_MODEL:
      PROPOSE_CHUNK_CHARS:
      PROPOSE_TIMEOUT:
      PROPOSE_SERVERS: 4b=http://llama-4b:8080,05b=http://llama-05b:8080
      PROPOSE_INPUTS: /transcripts:/chats
      PROPOSE_OUT: /proposals
      PROPOSE_STATE: /state/state.json
    volumes:
      - ./transcripts:/transcripts:ro
      - chats:/chats:ro
      - proposals:/proposals
      - proposer:/state

volumes:
  memstore: # the entries and the hot words
  proposals: # the proposer's files, until they are loaded
  proposer: # what the proposer has read
  chats: # chats that the proxy recorded
  models:
