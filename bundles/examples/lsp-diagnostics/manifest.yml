name: lsp-diagnostics
version: 0.1.0
description: Tells the model of a language server's errors in each file that it changes
plugin: {file: plugin.js}
scripts:
  rpc.js: ""
  server.js: ""
permissions:
  # The setting "tools" names the folder that the servers are installed in, if the sandbox does not read it.
  read: ["{project}/**", "{settings.tools}/**"]
  run: ["tsc --lsp --stdio", "pyright-langserver --stdio"]
