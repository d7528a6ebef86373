# From the top of the checkout:
#
#   docker build -f tools/deploy/Dockerfile -t tephra:0.1.0 .

FROM debian:12-slim AS build
WORKDIR /source
COPY tools/setup tools/
RUN tools/setup build package
COPY . .
RUN tools/build all package

FROM debian:12-slim
# 1000 is the user that Volcano's chart runs its scheduler as.
RUN --mount=from=build,source=/source/build,target=/build \
    apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates /build/tephra_*.deb \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 1000 -g 0 -m 770 /var/lib/tephra
USER 1000
# The chart passes no --journal. Without a volume here, history lasts as long as the container.
ENV TEPHRA_JOURNAL=/var/lib/tephra/journal
EXPOSE 8080 11251
ENTRYPOINT ["tephra"]
