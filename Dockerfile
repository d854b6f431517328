ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY deploy/install-packages deploy/
RUN deploy/install-packages build deb
COPY . .
RUN make deb

FROM ${BASE}
COPY --from=build /src/build/fitd_*.deb /tmp/
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /tmp/fitd_*.deb \
    && apt-get clean \
    && rm -rf /tmp/fitd_*.deb /var/lib/apt/lists/* \
    && install -d -o 65532 -g 65532 -m 700 /data
COPY deploy/healthcheck /usr/local/bin/fitd-healthcheck

# fitd writes only to /data, so the root can be read-only. It refuses to start without a token.
ENV FITD_LISTEN=:8080 FITD_DATA=/data OPENBLAS_NUM_THREADS=1
USER 65532:65532
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=3s CMD ["fitd-healthcheck"]
ENTRYPOINT ["fitd"]
