# The release's image, with curl for the health check and pg_dump for `backup`.
FROM reviewbox:1.1.0
USER root
RUN apt-get update \
    && apt-get install -y --no-install-recommends curl postgresql-client \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o reviewbox -m 700 /data /cache
USER reviewbox
ENV REVIEWBOX_BOARD_DATA=/data REVIEWBOX_LOG_FORMAT=json
ENTRYPOINT ["reviewbox-board"]
