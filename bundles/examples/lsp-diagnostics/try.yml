- call: write
  args: {path: total.ts, content: "export const total: number = \"three\";\n"}
- say: "{{result}}"
