package providerid

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var plainName = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)

func FuzzSpellings(f *testing.F) {
	f.Add("aws:///us-east-1a/i-1", "I-1")
	f.Add("ovirt://5B5BF1DA", "5b5bf1da")
	f.Add("://", "/")
	f.Add("metal3://ns/host/machine/", "host")
	f.Fuzz(func(t *testing.T, a, b string) {
		x, y := Parse(a), Parse(b)
		require.Equal(t, x.Same(y), y.Same(x))
		require.Equal(t, x.Name != "", x.Same(x), "an id with no name is no machine")
		require.NotContains(t, x.Name, "/")
		require.Equal(t, x, Parse(" "+a+"\r\n"))
		if !plainName.MatchString(a) || !plainName.MatchString(b) {
			return
		}
		for _, spelling := range []string{"%", "aws://%", "AWS:////%", "aws:///us-east-1a/%/"} {
			other := Parse(strings.Replace(spelling, "%", b, 1))
			require.Equal(t, strings.EqualFold(a, b), Parse("aws:///zone/"+a).Same(other), spelling)
		}
		require.False(t, Parse("aws://"+a).Same(Parse("ovirt://"+a)))
	})
}
