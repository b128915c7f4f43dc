# Scrape each replica, not the load balancer: every one counts only its own decisions.
scrape_configs:
  - job_name: picket
    scrape_interval: 15s
    authorization:
      credentials_file: token # beside this file
    static_configs:
      - targets: ["127.0.0.1:8741", "127.0.0.1:8742"]
