package baremetal_test

import (
	"context"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bougou/go-ipmi/pkg/bmc"
	"github.com/bougou/go-ipmi/pkg/hal/mock"
	"github.com/bougou/go-ipmi/pkg/server"
	"github.com/bougou/go-ipmi/pkg/transport/udp"
	"github.com/bougou/go-ipmi/pkg/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
)

// ipmiBMC is go-ipmi's own BMC on loopback. It gives no system GUID, and takes a soft shutdown for a warm reset.
type ipmiBMC struct {
	*bmc.BMC
	chassis *mock.Chassis
	address string
	stop    func()
}

func startIPMI(t *testing.T, suites ...types.CipherSuiteID) *ipmiBMC {
	hardware := mock.New()
	b := &ipmiBMC{chassis: hardware.Chassis().(*mock.Chassis)}
	b.BMC = bmc.New(bmc.DeviceInfo{IPMIVersion: 0x20}, [16]byte{1}, hardware, bmc.WithCipherSuites(suites))
	user, err := b.Users.Add(2, redfishsim.Username)
	require.NoError(t, err)
	user.SetPassword([]byte(redfishsim.Password))
	user.Enabled, user.ChannelAccess[1] = true, bmc.UserChannelAccess{MaxPrivilege: bmc.PrivilegeLevelOperator, Enabled: true}

	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	b.address = "ipmi://" + socket.LocalAddr().String() + "?privilegelevel=OPERATOR"
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.NewServer(b.BMC, udp.Wrap(socket)).Serve(ctx) })
	b.stop = func() {
		cancel()
		_ = socket.Close()
		serving.Wait()
	}
	t.Cleanup(b.stop)
	return b
}

// drive does the server's part until a condition holds.
func drive(t *testing.T, provider providers.Provider, done func(providers.Group) bool) {
	t.Helper()
	require.Eventually(t, func() bool {
		groups, err := provider.Groups(t.Context())
		return err == nil && provider.Settle(t.Context(), rack) == nil && done(groups[0])
	}, 2*time.Minute, 50*time.Millisecond)
}

func TestIPMIPowersOnAndOff(t *testing.T) {
	for name, suite := range map[string]types.CipherSuiteID{"suite 17": types.CipherSuiteID17, "suite 3": types.CipherSuiteID3} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, b := newSite(t), startIPMI(t, suite)
			s.list(rack, "a", b.address)
			s.settings.Timeouts.Shutdown = providers.Duration(time.Second)
			provider := s.connect()
			drive(t, provider, func(group providers.Group) bool { return group.Max == 1 })
			require.NoError(t, provider.Resize(t.Context(), rack, 0, 1))
			drive(t, provider, func(group providers.Group) bool {
				return len(group.Machines) == 1 && group.Machines[0].State == providers.Running
			})
			on, _ := b.chassis.PowerState(t.Context())
			require.True(t, on)

			joined := redfishsim.State{Host: redfishsim.Host{Name: "a", Threads: 8, MemoryGiB: 32}}.Node()
			s.nodes.Put(joined)
			drive(t, provider, func(providers.Group) bool { return s.nodes.Node(joined.Name).Spec.ProviderID == id("a") })

			require.NoError(t, provider.Remove(t.Context(), rack, []string{"a"}))
			drive(t, provider, func(group providers.Group) bool { return len(group.Machines) == 0 })
			on, _ = b.chassis.PowerState(t.Context())
			assert.False(t, on)
			assert.Equal(t, 1, b.chassis.WarmResets, "one soft shutdown came first")
			assert.Nil(t, s.nodes.Node(joined.Name))

			group, err := firstAnswer(t, s.connect())
			require.NoError(t, err)
			require.Len(t, group.Shapes, 1)
			assert.True(t, providers.ReportOf(joined).Equal(group.Shapes[0].Reported), "its size is remembered")
			assert.Zero(t, b.Sessions.Count())
		})
	}
}

func TestIPMIFaultsAreNamed(t *testing.T) {
	login := func(username, password string) func(*baremetal.HostConfig, *ipmiBMC) {
		return func(host *baremetal.HostConfig, _ *ipmiBMC) {
			host.Credentials = &baremetal.Credentials{Fixed: &baremetal.Login{Username: username, Password: password}}
		}
	}
	for name, c := range map[string]struct {
		spoil  func(*baremetal.HostConfig, *ipmiBMC)
		reason string
	}{
		"a wrong password": {login(redfishsim.Username, "mistyped"), "turned down the credentials"},
		"an unknown user":  {login("nobody", redfishsim.Password), "turned down the credentials"},
		"a long password":  {login(redfishsim.Username, strings.Repeat("x", 21)), "at most 20"},
		"too high a privilege": {func(host *baremetal.HostConfig, b *ipmiBMC) {
			host.BMC = address(t, strings.TrimSuffix(b.address, "?privilegelevel=OPERATOR"))
		}, "privilegelevel=OPERATOR"},
		"no answer": {func(_ *baremetal.HostConfig, b *ipmiBMC) { b.stop() }, "does not answer IPMI"},
	} {
		t.Run(name, func(t *testing.T) {
			s, b := newSite(t), startIPMI(t, types.CipherSuiteID17, types.CipherSuiteID3)
			c.spoil(s.list(rack, "a", b.address), b)
			_, err := firstAnswer(t, s.connect())
			require.ErrorContains(t, err, c.reason)
			assert.LessOrEqual(t, b.Sessions.Count(), 1, "a login is tried once")
		})
	}
}
