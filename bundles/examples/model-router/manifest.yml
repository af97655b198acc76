name: model-router
version: 0.1.0
description: Has a small model judge each prompt, and sends the hard ones to a large model
plugin: {file: plugin.js}
session_settings: [small, large]
permissions:
  model: any
