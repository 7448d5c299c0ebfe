package baremetal

import (
	"net"
	"net/url"
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// An address that is taken leads to the host and path that it names, and means the same when it is spelled in full.
func FuzzAddress(f *testing.F) {
	for _, text := range []string{
		"10.0.0.5", "ipmi://::%25\xf4:", "fd00::5", "fe80::1%eth0", "ipmi://[fe80::1%25eth0]:6230?privilegelevel=operator", "redfish://BMC_1.example.com./Redfish/v1/Systems/1/",
		"idrac-virtualmedia+http://[fd00::5]:8000/redfish/v1/Systems/System.Embedded.1", "redfish://root:secret@bmc", "redfish://bmc/redfish/v1/../a%2Fb",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var a Address
		if err := a.UnmarshalText([]byte(text)); err != nil {
			if login, _, has := strings.Cut(text, "@"); has && strings.Contains(login, ":secret") {
				require.NotContains(t, err.Error(), "secret")
			}
			return
		}
		require.True(t, 1 <= a.port && a.port <= 65535)
		require.True(t, a.system == "" || strings.HasPrefix(a.system, serviceRoot+"/") && path.Clean(a.system) == a.system, a.system)
		full := url.URL{Scheme: "redfish+" + a.protocol, Host: net.JoinHostPort(a.host, strconv.Itoa(a.port))}
		if a.protocol == ipmi {
			full.Scheme = ipmi
		}
		var again Address
		require.NoError(t, again.UnmarshalText([]byte(full.String()+a.system)))
		again.privilege = a.privilege
		require.Equal(t, a, again)
	})
}
