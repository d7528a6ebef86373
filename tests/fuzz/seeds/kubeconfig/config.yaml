apiVersion: v1
kind: Config
current-context: plugin
contexts:
- {name: plugin, context: {cluster: main, user: plugin, namespace: ml}}
- {name: static, context: {cluster: main, user: static}}
clusters:
- name: main
  cluster:
    server: https://api.test/prefix
    certificate-authority-data: LS0tLS1CRUdJTiBY
    tls-server-name: inner.test
    proxy-url: socks5://proxy.test
    extensions: [{name: client.authentication.k8s.io/exec, extension: {audience: a}}]
users:
- name: plugin
  user:
    as: ada
    as-groups: [admins]
    as-user-extra: {example.test/team: [ml]}
    exec:
      apiVersion: client.authentication.k8s.io/v1
      interactiveMode: Never
      provideClusterInfo: true
      command: bin/login
      args: [token]
      env: [{name: REGION, value: north}]
- name: static
  user: {token: t, tokenFile: token, client-certificate: user.crt, client-key: user.key}
