package host

// Confine lets a test process confine itself as a host does.
func Confine(memoryBytes int) error { return confine(memoryBytes) }
