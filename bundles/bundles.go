// Package bundles holds the bundles that ship inside chi.
package bundles

import (
	"embed"
	"io/fs"
)

//go:embed cost-cap guardrails
var shipped embed.FS

// Shipped returns the shipped bundles, a folder each.
func Shipped() fs.FS { return shipped }
