package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheStoryIsToldToItsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		began := time.Now()
		err := tell(&out)
		t.Log(out.String())
		require.NoError(t, err)
		assert.Less(t, time.Since(began), 45*time.Second, "on the simulated clock")
		assert.Regexp(t, `(?s)group rack size set to 3.*Failed adding nodes to group aws-spot.*group aws-on-demand size set to 2`+
			`.*checkout-\d+: deleting pod.*checkout-\d+: deleting pod`, out.String())
		assert.Contains(t, out.String(), "4 machines were given up, with 0 pods still on them. The checkout never had fewer than 1 serving.")
	})
}
