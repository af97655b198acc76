//go:build !linux

package script

// CheckFilter returns nil, since no filter is promised here. Sandbox lists it as unsupported.
func CheckFilter() error { return nil }
