# Ships the journal with the OpenTelemetry Collector (the contrib distribution).
# PICKET_STATE_DIR is picket's state folder; OTLP_ENDPOINT is where the records go.
extensions:
  file_storage:
    directory: ${env:PICKET_STATE_DIR}/shipper
    create_directory: true

receivers:
  file_log:
    # A file is known by its first bytes, so a rotated one is not sent again.
    include: ["${env:PICKET_STATE_DIR}/log*.jsonl"]
    start_at: beginning
    storage: file_storage
    retry_on_failure: {enabled: true, max_elapsed_time: 0}
    operators:
      - type: json_parser
        timestamp: {parse_from: attributes.time, layout_type: gotime, layout: "2006-01-02T15:04:05.999Z07:00"}

exporters:
  otlp_http:
    endpoint: ${env:OTLP_ENDPOINT}
    retry_on_failure: {max_elapsed_time: 0}
    sending_queue: {storage: file_storage}

service:
  extensions: [file_storage]
  telemetry:
    metrics: {level: none}
  pipelines:
    logs: {receivers: [file_log], exporters: [otlp_http]}
