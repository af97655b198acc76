package event

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
)

// fill gives every field of value, however deep, something other than zero.
func fill(value reflect.Value) {
	switch value.Interface().(type) {
	case json.RawMessage:
		value.SetBytes([]byte(`{"a":1}`))
		return
	case List:
		value.Set(reflect.ValueOf(List{Text{"within"}}))
		return
	case time.Time:
		value.Set(reflect.ValueOf(time.Unix(1, 0).UTC()))
		return
	}
	switch kind := value.Kind(); {
	case kind == reflect.Struct:
		for i := range value.NumField() {
			if field := value.Type().Field(i); field.IsExported() && field.Tag.Get("json") != "-" {
				fill(value.Field(i))
			}
		}
	case kind == reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem())
	case kind == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0))
	case kind == reflect.String:
		value.SetString("two\nlines \x1b<é>")
	case kind == reflect.Bool:
		value.SetBool(true)
	case value.CanInt(), value.CanUint(), value.CanFloat():
		value.Set(reflect.ValueOf(7).Convert(value.Type()))
	}
}

func TestEveryEventSurvivesJSON(t *testing.T) {
	t.Parallel()
	for _, kind := range kinds() {
		filled := reflect.New(reflect.TypeOf(kind)).Elem()
		fill(filled)
		for _, want := range []Event{filled.Interface().(Event), kind} {
			data, err := Marshal(want)
			if err != nil || strings.Contains(string(data), "\n") {
				t.Fatalf("%T: %s, %v", want, data, err)
			}
			got, err := Unmarshal(data)
			if err != nil || reflect.TypeOf(got) != reflect.TypeOf(want) || !reflect.ValueOf(want).IsZero() && !reflect.DeepEqual(got, want) {
				t.Errorf("%s came back as %#v, %v", data, got, err)
			}
		}
	}
	if got, err := Unmarshal([]byte(`{"type":"of_a_later_release"}`)); got != nil || err != nil {
		t.Errorf("an unknown type gave %v, %v", got, err)
	}
}

func TestEveryEventIsAmongTheKinds(t *testing.T) {
	t.Parallel()
	listed := map[string]bool{}
	for _, kind := range kinds() {
		listed[reflect.TypeOf(kind).Name()] = true
	}
	paths, _ := filepath.Glob("*.go")
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, method := range regexp.MustCompile(`(?m)^func \((?:\w+ )?(\w+)\) Type\(\)`).FindAllStringSubmatch(string(source), -1) {
			if !listed[method[1]] {
				t.Errorf("%s would never reach an attached client; add it to kinds", method[1])
			}
			delete(listed, method[1])
		}
	}
	if len(listed) > 0 {
		t.Errorf("not found in the source: %v", listed)
	}
}
