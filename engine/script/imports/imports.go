// Package imports says what the text of an import means to a bundle. The
// compiler and chi bundle vendor must agree on it.
package imports

import (
	"path"
	"slices"
	"strings"
)

// VendorFolder holds the packages of a bundle.
const VendorFolder = "vendor/"

// IsRelative reports whether specifier names a file from the one that imports it.
func IsRelative(specifier string) bool {
	return strings.HasPrefix(specifier, "./") || strings.HasPrefix(specifier, "../")
}

// IsPackage reports whether specifier can name an npm package, or a module in one.
func IsPackage(specifier string) bool {
	return specifier != "" && !strings.ContainsAny(specifier[:1], "./#_") && !strings.Contains(specifier, ":") &&
		path.Clean(specifier) == specifier && Package(specifier) != "chi"
}

// Package returns the name of the package that specifier is, or lies in.
func Package(specifier string) string {
	parts := strings.SplitN(specifier, "/", 3)
	if strings.HasPrefix(specifier, "@") && len(parts) > 1 {
		return parts[0] + "/" + parts[1]
	}
	return parts[0]
}

// Vendored returns the file that stands for a package's specifier.
func Vendored(specifier string) string { return VendorFolder + specifier + ".js" }

// Candidates returns the files that a relative import may mean, best first.
// TypeScript names a .ts file by the .js file that it would become.
func Candidates(specifier, importer string) []string {
	file := path.Join(path.Dir(importer), specifier)
	return []string{file, file + ".ts", file + ".js", strings.TrimSuffix(file, ".js") + ".ts", file + "/index.ts", file + "/index.js"}
}

// IsNode reports whether specifier names one of Node's own modules.
func IsNode(specifier string) bool {
	return strings.HasPrefix(specifier, "node:") || slices.Contains(strings.Fields(`assert async_hooks buffer child_process cluster
		console constants crypto dgram diagnostics_channel dns domain events fs http http2 https inspector module net os path
		perf_hooks process punycode querystring readline repl stream string_decoder timers tls tty url util v8 vm worker_threads zlib`),
		Package(specifier))
}

// Instead says what a bundle uses in place of an import that it cannot have.
func Instead(specifier string) string {
	switch specifier {
	case "chi/test", "node:test", "node:assert", "node:assert/strict", "assert", "vitest", "@jest/globals":
		return `tests belong in test/*.test.js, and import { test, assert, load } from "chi/test"`
	}
	switch Package(strings.TrimPrefix(specifier, "node:")) {
	case "fs":
		return "use ctx.fs, with the read or write permission"
	case "child_process":
		return "use ctx.process, with the run permission"
	case "http", "https", "net":
		return "use ctx.fetch, with the net permission"
	case "process", "os":
		return "use ctx.cwd, or ctx.env.get with the env permission"
	case "crypto":
		return "use the global crypto, which has randomUUID, getRandomValues and subtle.digest"
	case "chi":
		return `"chi" holds only types: write import type, or import("chi") in a JSDoc comment`
	}
	switch {
	case IsNode(specifier):
		return "a bundle has none of Node's modules; use a package that runs in a browser, and run chi bundle vendor"
	case IsPackage(specifier):
		return "in the bundle's folder, run npm install " + Package(specifier) + ", and then chi bundle vendor"
	}
	return "import a file of the bundle by a relative path, or an npm package by its name"
}
