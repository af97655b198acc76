package remote

import (
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func collect(body io.Reader) (events []string, err error) {
	for event, err := range Events(body) {
		if err != nil {
			return events, err
		}
		events = append(events, event.Name+"|"+string(event.Data))
	}
	return events, nil
}

type eventsCase struct {
	body string
	want []string
	err  error
}

func eventsCases() map[string]eventsCase {
	return map[string]eventsCase{
		"names and comments":   {": hi\nid: 1\nevent: a\ndata: 1\n\nretry: 5\ndata:2\n\n", []string{"a|1", "|2"}, nil},
		"CRLF and a BOM":       {"\uFEFFdata: a\r\ndata: b\r\n\r\ndata: c\r\n\r\n", []string{"|a\nb", "|c"}, nil},
		"CR alone":             {"data: a\r\rdata: b\r\r", []string{"|a", "|b"}, nil},
		"JSON over two lines":  {"data: {\"a\":\ndata: 1}\n\n", []string{"|{\"a\":\n1}"}, nil},
		"no blank lines":       {"data: {}\ndata: {}\ndata: [DONE]", []string{"|{}", "|{}", "|[DONE]"}, nil},
		"an error field":       {"error: {}\n\n", []string{"error|{}"}, nil},
		"a line with no frame": {"data: 1\n\n{\"error\":1}\n", []string{"|1", `|{"error":1}`}, nil},
		"plain JSON":           {"\n {\n\"a\": 1}\n{}", []string{"|{\n\"a\": 1}", "|{}"}, nil},
		"nothing":              {" \n", nil, nil},
		"half an event":        {"data: 1\n\ndata: {\"a", []string{"|1"}, ErrCutShort},
		"half a value":         {`{"a`, nil, io.ErrUnexpectedEOF},
	}
}

func TestEvents(t *testing.T) {
	t.Parallel()
	for name, test := range eventsCases() {
		if got, err := collect(strings.NewReader(test.body)); !slices.Equal(got, test.want) || !errors.Is(err, test.err) {
			t.Errorf("%s: got %q, %v; want %q, %v", name, got, err, test.want, test.err)
		}
	}
}

// repeat is an endless reader.
type repeat string

func (r repeat) Read(p []byte) (int, error) { return copy(p, r), nil }

func TestEventsAreBounded(t *testing.T) {
	t.Parallel()
	block := strings.Repeat("x", 1000)
	for name, body := range map[string]io.Reader{
		"a line":   io.MultiReader(strings.NewReader("data: "), repeat(block)),
		"an event": repeat("data: " + block + "\n"),
		"a value":  io.MultiReader(strings.NewReader(`{"a":"`), repeat(block)),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := collect(body); !errors.Is(err, ErrTooLarge) {
				t.Errorf("error = %v", err)
			}
		})
	}
}

// FuzzEvents holds that the events do not depend on how the bytes arrive.
func FuzzEvents(f *testing.F) {
	for _, test := range eventsCases() {
		f.Add(test.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		whole, wholeErr := collect(strings.NewReader(body))
		slow, slowErr := collect(iotest.DataErrReader(iotest.OneByteReader(strings.NewReader(body))))
		if !slices.Equal(whole, slow) || !reflect.DeepEqual(wholeErr, slowErr) {
			t.Errorf("at once: %q, %v; byte by byte: %q, %v", whole, wholeErr, slow, slowErr)
		}
	})
}
