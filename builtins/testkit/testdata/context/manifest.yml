name: context
version: 1.0.0
description: Has a provider of each kind, and attaches whatever a test says
plugin: {file: plugin.js}
scripts: {ticket.js: ""}
context_providers:
  - {match: '^https://tracker\.test/(\d+)', name: 'ticket-\1', script: ticket.js}
  - {match: '^plain://', name: plain, cmd: '{bundle_dir}/scripts/read --url={url}'}
  - {match: '^piped://', name: piped, cmd: 'touch {url} | head'}
  - {match: '^nested://', name: nested, cmd: 'echo "$(touch {url})"'}
permissions: {net: [tracker.test], shell: true, context: true}
