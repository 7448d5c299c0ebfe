package ovirt

import (
	"strings"
	"testing"

	sdk "github.com/ovirt/go-ovirt"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/fleet"
)

// A comment that makes a VM ours names that VM and no copy of it, and still does when its goal is changed.
func FuzzMark(f *testing.F) {
	f.Add("outrigger/v1 cluster=prod group=web vm=ab goal=running")
	f.Add("Ask Sam.\r\nGOAL=Starting\u00a0VM=AB Outrigger/V1\tgroup=a=b cluster=c subgoal=x")
	f.Add("outrigger/v1 cluster=prod group=web vm=ab\vgoal=running")
	f.Add("outrigger/v1 cluster=prod group=web vm=ab\u0085goal=RUNNİNG")
	read := func(id, comment string) (mark, error) {
		return markOf(sdk.NewVmBuilder().Id(id).Comment(comment).MustBuild())
	}
	f.Fuzz(func(t *testing.T, comment string) {
		m, err := read("ab", comment)
		if err != nil {
			return
		}
		_, err = read("abc", comment)
		require.Error(t, err)
		again, err := read("ab", m.String())
		require.NoError(t, err)
		require.Equal(t, m, again)

		for _, m.goal = range []fleet.Goal{fleet.Starting, fleet.Running, fleet.Stopping} {
			changed := withGoal(comment, m.goal)
			again, err := read("ab", changed)
			require.NoError(t, err)
			require.Equal(t, m, again)
			require.Len(t, strings.Fields(changed), len(strings.Fields(comment)))
		}
	})
}
