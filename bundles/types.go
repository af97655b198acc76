package bundles

import _ "embed" // for the directive below

//go:embed chi.d.ts
var types string

// Types returns chi.d.ts, which declares the script API.
func Types() string { return types }
