package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
)

// Not parallel: the setting is the process's.
func TestOnlyTheFirstCollectionIsDelayed(t *testing.T) {
	percent := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	defer debug.SetGCPercent(debug.SetGCPercent(50))
	if delayFirstCollection(); percent() != 50 {
		t.Errorf("the user's GOGC became %d", percent())
	}

	debug.SetGCPercent(100)
	runtime.GC() // so that none is due
	if delayFirstCollection(); percent() != 200 {
		t.Errorf("GOGC is %d before the first collection", percent())
	}
	// The cleanup runs on a goroutine of its own, for which each collection makes room.
	const maxCollections = 1000
	for i := 0; percent() != 100; i++ {
		if i == maxCollections {
			t.Fatalf("GOGC is still %d after %d collections", percent(), i)
		}
		runtime.GC()
	}
}
