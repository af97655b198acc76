package task

// LatestOutput returns up to limit bytes from the end of a listed task's output,
// without escape sequences, or else why it cannot be read. It needs no session.
func LatestOutput(task Task, limit int) string { return task.tail(limit).Text }
