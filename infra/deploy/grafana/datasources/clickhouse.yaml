apiVersion: 1
datasources:
  - name: tidecrawl
    uid: tidecrawl
    type: grafana-clickhouse-datasource
    jsonData:
      host: clickhouse
      port: 8123
      protocol: http
      username: tidecrawl
      defaultDatabase: crawl
    secureJsonData:
      password: $CLICKHOUSE_PASSWORD
