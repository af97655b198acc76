name: tasks
version: 1.0.0
description: Starts whatever task a test says, and tells of each end
plugin: {file: plugin.js}
permissions: {shell: true}
