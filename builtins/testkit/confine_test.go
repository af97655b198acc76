package testkit

import (
	"context"
	"testing"

	"chi/engine/script"
)

func TestAMethodThatTheKitDoesNotKnowIsRefused(t *testing.T) {
	t.Parallel()
	method := script.Method{Run: func(context.Context, *script.Request) (any, error) { return "ran", nil }}
	for name, known := range map[string]bool{"fs.read": true, "process.spawn#write": true, "fs.chmod": false, "mail.send": false} {
		methods, faulted := map[string]script.Method{name: method}, false
		refuseUnknown(methods, func(error) { faulted = true })
		if result, err := methods[name].Run(t.Context(), nil); (result == "ran") != known || (err == nil) != known || faulted == known {
			t.Errorf("%s gave %v, %v; the test was failed: %v", name, result, err, faulted)
		}
	}
}
