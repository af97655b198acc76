package rail

import (
	"fmt"
	"testing"
	"time"

	"chi/cmd/chi/internal/tui/golden"
	"chi/engine/event"
)

func TestRail(t *testing.T) {
	t.Parallel()
	now := time.Unix(1e6, 0)
	var r Rail
	r.Apply(event.Task{ID: "a", Name: "build", Status: "completed", Started: now.Add(-52 * time.Second), Ended: now.Add(-10 * time.Second), LastLine: "ok"})
	r.Apply(event.Task{ID: "b", Name: "サーバー", Status: "running", Started: now.Add(-184 * time.Second), LastLine: "listening\x1b[2J on a port, and more"})
	r.Apply(event.Task{ID: "c", Name: "soak", Bundle: "ci", Status: "running", Started: now.Add(-62 * time.Minute)})
	r.Apply(event.Task{ID: "d", Name: "later", Status: "pending"})
	lines := append(r.View(60, 20, now), "")
	for i := range 8 {
		r.Apply(event.Task{ID: fmt.Sprint(i), Name: fmt.Sprint("job ", i), Status: "pending"})
	}
	golden.Want(t, "rail", append(lines, r.View(40, 20, now)...))
	golden.WantWithin(t, r.View(40, 20, now), 40, maxRows)
}

func TestAFinishedTaskLingersAndThenNothingTicks(t *testing.T) {
	t.Parallel()
	ended := time.Unix(1e6, 0)
	var r Rail
	r.Apply(event.Task{ID: "a", Status: "failed", Ended: ended})
	if now := ended.Add(29 * time.Second); r.Advance(now) != time.Second || len(r.View(40, 10, now)) != 1 {
		t.Error("it did not linger")
	}
	if now := ended.Add(linger); r.Advance(now) != 0 || len(r.View(40, 10, now)) != 0 {
		t.Error("it did not go")
	}
}
