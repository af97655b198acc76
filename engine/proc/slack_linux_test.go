package proc

import (
	"sync"
	"testing"
	"time"
)

func TestTimerSlackReachesOnlyTheCommandThatAsksForIt(t *testing.T) {
	t.Parallel()
	group := newGroup(t)
	plain := script("cat /proc/self/timerslack_ns")
	usual, exit := run(t, group, plain)
	if exit.Code != 0 {
		t.Skip("this kernel does not show the slack")
	}
	slack := plain
	slack.TimerSlack = 7 * time.Millisecond

	var starting sync.WaitGroup
	for range 4 { // at once, so that threads are made and reused meanwhile
		starting.Go(func() {
			for range 5 {
				with, _ := run(t, group, slack)
				if without, _ := run(t, group, plain); with != "7000000\n" || without != usual {
					t.Errorf("the slack is %q with and %q without, where %q is usual", with, without, usual)
				}
			}
		})
	}
	starting.Wait()
}
