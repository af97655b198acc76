package store

import (
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"

	"chi/engine/disk"
)

func TestValuesRefuseMoreThanTheyHoldAndLoseNothing(t *testing.T) {
	t.Parallel()
	for name, fill := range map[string]func(*Values){
		"bytes": func(v *Values) { v.sizes["other"], v.total = maxValuesBytes-v.total, maxValuesBytes },
		"keys": func(v *Values) {
			for i := range maxValuesKeys - 1 {
				v.sizes[strconv.Itoa(i)] = 0
			}
		},
	} {
		values := OpenValues(t.TempDir())
		if err := values.Set("kept", json.RawMessage("1")); err != nil {
			t.Fatal(err)
		}
		fill(values)
		if err := values.Set("more", json.RawMessage("1")); err == nil || !strings.Contains(err.Error(), "the store is full") {
			t.Errorf("%s: one more gave %v", name, err)
		}
		if err := errors.Join(values.Set("kept", json.RawMessage("2")), values.Delete("kept"), values.Set("more", json.RawMessage("3"))); err != nil {
			t.Errorf("%s: replacing, or making room, gave %v", name, err)
		}
	}
}

func TestValuesCountWhatAnEarlierSessionLeft(t *testing.T) {
	t.Parallel()
	values := OpenValues(t.TempDir())
	if err := errors.Join(values.Set("old", json.RawMessage("1")), os.Truncate(values.path("old"), maxValuesBytes)); err != nil {
		t.Fatal(err)
	}
	if err := OpenValues(values.dir).Set("new", json.RawMessage("1")); err == nil {
		t.Error("a full store took more")
	}
}

func TestValuesLeaveANewerFormatAlone(t *testing.T) {
	t.Parallel()
	values := OpenValues(t.TempDir())
	if err := os.WriteFile(values.path("k"), []byte(`{"format": 2}`), disk.FileMode); err != nil {
		t.Fatal(err)
	}
	_, getErr := values.Get("k")
	for _, err := range []error{getErr, values.Set("k", json.RawMessage("1")), values.Delete("k")} {
		if !errors.Is(err, disk.ErrNewer) {
			t.Errorf("got %v, want a refusal", err)
		}
	}
}
