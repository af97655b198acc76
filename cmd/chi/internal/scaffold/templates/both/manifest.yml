name: "my-bundle"
version: 0.1.0
description: Greets people
plugin: {file: plugin.js}

# What chi --set my-bundle.KEY=VALUE may set. The code finds it in ctx.settings.
session_settings: [greeting]

# A bundle may do only what it asks for here, and the user grants at install.
# permissions:
#   read: ["{project}/**"]
#   run: ["git log"]
#   net: [api.github.com]
