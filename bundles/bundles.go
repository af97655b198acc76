// Package bundles holds the bundles that ship inside chi.
package bundles

import (
	"embed"
	"io/fs"
)

// The top files of each bundle, and the folders that manifests list files in; no tests.
//
//go:embed */*.* */guardrails */scripts
var shipped embed.FS

// Shipped returns the shipped bundles, a folder each.
func Shipped() fs.FS { return shipped }
