# chi bundle try plays these steps when no model is named.
- call: my_bundle_greet
  args: {name: world}
- say: "The tool said: {{result}}"
