FROM rust:1.95-bookworm AS build
COPY . /source
RUN cargo install --locked --path /source --root /installed

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git postgresql-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --create-home reviewbox \
    && install -d -o reviewbox -m 700 /data /cache
COPY --from=build /installed/bin/ /usr/local/bin/
USER reviewbox
WORKDIR /home/reviewbox
ENV REVIEWBOX_BOARD_DATA=/data REVIEWBOX_CACHE_DIR=/cache HF_HOME=/cache/huggingface REVIEWBOX_LOG_FORMAT=json
ENTRYPOINT ["reviewbox-board"]
