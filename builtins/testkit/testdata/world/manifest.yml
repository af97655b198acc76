name: world
version: 1.0.0
description: Does with ctx whatever a test says, under wide permissions
plugin: {file: plugin.js}
scripts: {tool.sh: ""}
guardrails: {rules.yml: ""}
permissions:
  read: ["/**"]
  write: ["/**"]
  run: [git, server, "{bundle_dir}/scripts/tool.sh"]
  net: [api.test, "{settings.host}"]
  env: [API_TOKEN]
  model: true
