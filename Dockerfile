# No container engine has built this file yet. It runs the same build as `make dist`.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags=-s -tags grpcnotrace -o /out/ ./cmd/...

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ /usr/bin/
COPY LICENSE /
ENV PATH=/usr/bin
# A number, so that the kubelet can tell that it is not root. Any other user works too.
USER 65532:65532
ENTRYPOINT ["outrigger"]
