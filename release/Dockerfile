# `make.py image` builds this, with the wheel's executables as its context.
ARG BASE=debian:bookworm-slim
FROM $BASE
# Anyone may write to /cache and /work, so that `--user` can name the owner of a mounted folder.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home reviewbox \
    && install -d -m 1777 /cache /work
COPY reviewbox reviewbox-board /usr/local/bin/
COPY LICENSE /usr/local/share/doc/reviewbox/
USER reviewbox
WORKDIR /work
ENV REVIEWBOX_CACHE_DIR=/cache HF_HOME=/cache/huggingface
ENTRYPOINT ["reviewbox"]
