package script

import (
	"context"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestADeadlineStandsStillWhileTheUserIsAsked(t *testing.T) {
	t.Parallel()
	silent, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	synctest.Test(t, func(t *testing.T) {
		vm := &VM{outbox: newOutbox(silent), calls: map[uint32]*Pending{}}
		vm.limits.MessageMB = 1
		vm.life, vm.doom = context.WithCancelCause(t.Context())
		began := time.Now()
		pending := vm.Begin(Call{What: "the call", Timeout: time.Minute})

		answered := (&Request{vm: vm}).AwaitUser()
		time.AfterFunc(time.Hour, answered)
		err := pending.Wait(t.Context(), nil)
		if took := time.Since(began); took != time.Hour+time.Minute+interruptGrace || !strings.Contains(err.Error(), "did not finish within 1m0s") {
			t.Errorf("after %s: %v", took, err)
		}
	})
}
