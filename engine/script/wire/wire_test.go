package wire

import (
	"bufio"
	"bytes"
	"errors"
	"reflect"
	"testing"
	"time"
)

func TestRoundTrip(t *testing.T) {
	t.Parallel()
	want := Message{Kind: Tell, ID: 7, Target: 1 << 31, Method: "notify", Site: "plugin.js:3", Body: []byte(`["hi"]`)}
	reader := bufio.NewReader(bytes.NewReader(bytes.Repeat(want.Frame(), 2)))
	if got, err := Read(reader, len(want.Body)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := Read(reader, len(want.Body)-1); !errors.Is(err, ErrTooLarge) {
		t.Errorf("past the limit: got %v", err)
	}
}

func TestLaunchRoundTrip(t *testing.T) {
	t.Parallel()
	want := Launch{Bundle: "b", MemoryBytes: 1, MessageBytes: 2, Unattended: time.Second}
	if got, err := ParseLaunch(want.Args()); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := ParseLaunch([]string{HostCommand}); err == nil {
		t.Error("a host started by hand was accepted")
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte("\x20\x00\x00\x00\x01\x00\x00\x00\x00\x01\x01\x00\x00\x00\x02ms[]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		message, err := Read(bufio.NewReader(bytes.NewReader(data)), 1<<10)
		if err != nil {
			return
		}
		if !bytes.HasPrefix(data, message.Frame()) {
			t.Errorf("%q was read as %+v", data, message)
		}
	})
}
