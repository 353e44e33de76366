# The plugin's sidecar. Build it from the repository's root:
#   docker build -f integrations/argocd/Dockerfile -t dryrig-argocd .
# Add `--build-arg PLUGIN=plugin-helm.yaml` for the Helm plugin; a sidecar serves one plugin.

# Argo CD's own image supplies Helm, bash and user 999. Use the release that you run.
ARG ARGOCD_VERSION=v3.1.0

FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin dryrig

FROM quay.io/argoproj/argocd:${ARGOCD_VERSION}
ARG PLUGIN=plugin.yaml
COPY --from=build /source/target/release/dryrig /usr/local/bin/dryrig
COPY integrations/argocd/${PLUGIN} /home/argocd/cmp-server/config/plugin.yaml
USER 999
ENTRYPOINT ["/var/run/argocd/argocd-cmp-server"]
