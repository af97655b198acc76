//go:build !linux || !(amd64 || arm64)

package host

// confineOS has nothing to add here to the process boundary and the watchdog.
func confineOS(int) error { return nil }
