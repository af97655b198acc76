package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// By settling, a session has set up its watches and made its one search for expired tasks. It is then observed for idling.
const settling, idling = 6 * time.Second, 5 * time.Second

// idleCPUTime lets the processes settle, and returns the CPU time that they use while idling.
func idleCPUTime(pids []int) (time.Duration, error) {
	time.Sleep(settling)
	before, beforeErr := cpuTime(pids)
	time.Sleep(idling)
	after, err := cpuTime(pids)
	return after - before, cmp.Or(beforeErr, err)
}

// cpuTime sums what the scheduler has given all threads of the processes.
func cpuTime(pids []int) (total time.Duration, _ error) {
	for _, pid := range pids {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
		if len(threads) == 0 {
			return 0, errors.ErrUnsupported
		}
		for _, path := range threads {
			var spent time.Duration
			text, err := os.ReadFile(path)
			if err == nil {
				_, err = fmt.Sscan(string(text), &spent)
			}
			if err != nil {
				return 0, err
			}
			total += spent
		}
	}
	return total, nil
}
