package tool

import (
	"context"
	"os"
	"strings"
	"testing"

	"chi/engine/secret"
)

type masking struct{ secret.Masker }

func (m masking) Text(_ context.Context, _ Origin, text string) string { return m.Mask(text) }

// The text is one line with no space, so only Settled can keep a piece from ending inside the secret.
func TestCollectorCutsNoSecretInTwo(t *testing.T) {
	t.Parallel()
	value := strings.Repeat("QZ", 200) + "1"
	for _, before := range []int{0, maxSaved + MaxWhole} {
		outputs := NewOutputs(t.TempDir())
		outputs.Screen = masking{secret.Masker{}.With(secret.Secret{Name: "LONG_ENOUGH_NAME", Value: value})}
		collector, chunk := outputs.Collect(t.Context(), "", nil), strings.Repeat(value+"é", 101)
		collector.Add(strings.Repeat("y\n", before/2))
		for range 2 * MaxWhole / len(chunk) {
			collector.Add(chunk)
		}
		result := collector.Finish()
		saved, err := os.ReadFile(savedPath(t, result))
		if err != nil || strings.Contains(result+string(saved), "QZ") || !strings.HasSuffix(result, "NAME]é") {
			t.Errorf("after %d bytes, a part of the secret is left, or the end is lost (%v)", before, err)
		}
	}
}
