rule_files: [rules.yml]
scrape_configs:
  - job_name: driftgate
    scrape_interval: 1m
    static_configs:
      - targets: ["127.0.0.1:3001"]
