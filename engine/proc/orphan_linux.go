package proc

import (
	"bytes"
	"os"
	"strconv"
)

// birth returns the boot, and the tick of it, in which pid started, or "".
func birth(pid int) string {
	const startTime = 19 // counted from the field after the name
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if err != nil || len(fields) <= startTime {
		return ""
	}
	return string(bytes.TrimSpace(boot)) + "+" + string(fields[startTime])
}
