name: todo-scan
version: 0.1.0
description: Finds the TODO, FIXME and HACK comments in a project
plugin: {file: plugin.js}
scripts:
  scan.js: ""
session_settings: [markers]
permissions:
  read: ["{project}/**"]
