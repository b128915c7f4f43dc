# From the repository's root: docker build -f deploy/Dockerfile -t picket .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /picket ./cmd/picket && mkdir /state

FROM scratch
# Only a judge behind HTTPS needs the certificates.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /picket /picket
COPY --from=build --chown=65532:65532 /state /state
ENV HOME=/home/picket PICKET_STATE_DIR=/state
USER 65532:65532
EXPOSE 8737
ENTRYPOINT ["/picket"]
CMD ["serve", "--listen", ":8737"]
