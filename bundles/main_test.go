package bundles_test

import (
	"testing"

	"chi/builtins/sessiontest"
)

func TestMain(m *testing.M) { sessiontest.Main(m) }
