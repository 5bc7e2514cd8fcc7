# Builds the same two images as `make images`:
#   docker build --target operator -t REGISTRY/operator:VERSION .
#   docker build --target runtime -t REGISTRY/runtime:VERSION .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -tags grpcnotrace -trimpath -ldflags '-s -w' -o /out/ ./cmd/operator ./cmd/runtime

FROM gcr.io/distroless/static-debian12:nonroot AS base
USER 65532:65532
WORKDIR /

FROM base AS operator
COPY --from=build /out/operator /operator
ENTRYPOINT ["/operator"]

FROM base AS runtime
COPY --from=build /out/runtime /runtime
ENTRYPOINT ["/runtime"]
