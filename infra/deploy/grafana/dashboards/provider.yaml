# scripts/reference.py writes tidecrawl.json from infra/store/reports/panels.py.
apiVersion: 1
providers:
  - name: tidecrawl
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
