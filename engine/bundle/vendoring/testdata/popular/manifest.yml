name: popular
version: 1.0.0
plugin: {file: plugin.js}
