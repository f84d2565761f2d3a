# PostgreSQL, one running world and the viewer; with `--profile cluster`, Dask for studies too.
# docs/runs.md explains it. Put POSTGRES_PASSWORD and any keys in .env.
name: longtown

x-longtown: &longtown
  image: longtown:local
  pull_policy: never
  init: true
  env_file:
    - path: .env
      required: false
  environment:
    LONGTOWN_DB: postgresql://longtown@db:5432/longtown
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
  depends_on:
    db:
      condition: service_healthy

services:
  db:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: longtown
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    ports:
      - "127.0.0.1:5432:5432"
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "longtown"]
      interval: 5s
      retries: 12

  # The one service that builds the image. Several builds of one tag at once can fail.
  world:
    <<: *longtown
    build: .
    pull_policy: build
    restart: on-failure:5
    stop_grace_period: 15s
    # The first start makes the run, and every later one resumes it.
    command:
      - sh
      - -c
      - >-
        if longtown show town --json >/dev/null 2>&1; then exec longtown resume town;
        else exec longtown run --name town --realtime 60 ${LONGTOWN_RUN_FLAGS:-}; fi
    volumes:
      - home:/home/longtown
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import longtown; assert longtown.open_run("town").status == "running"
      interval: 30s
      start_period: 60s

  viewer:
    <<: *longtown
    restart: unless-stopped
    command: ["longtown", "view", "--host", "0.0.0.0", "--port", "8765", "--no-open"]
    ports:
      - "127.0.0.1:8765:8765"
    healthcheck:
      test: ["CMD", "python", "-c", "import socket; socket.create_connection(('127.0.0.1', 8765))"]
      interval: 30s

  # Dask runs any code that it is sent, so its port stays inside the compose network.
  scheduler:
    <<: *longtown
    profiles: [cluster]
    command: ["dask", "scheduler", "--host", "0.0.0.0", "--no-dashboard"]
    healthcheck:
      test: ["CMD", "python", "-c", "import socket; socket.create_connection(('127.0.0.1', 8786))"]
      interval: 10s

  worker:
    <<: *longtown
    profiles: [cluster]
    restart: unless-stopped
    command: ["dask", "worker", "tcp://scheduler:8786", "--nworkers", "1", "--nthreads", "1"]
    deploy:
      replicas: 2
    depends_on:
      db:
        condition: service_healthy
      scheduler:
        condition: service_healthy

volumes:
  database:
  home:
