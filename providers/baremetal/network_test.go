package baremetal_test

import (
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal"
	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
)

// connect is for tests on loopback, which use the real clock.
func (s *site) connect() providers.Provider {
	provider, err := baremetal.Connect(s.t.Context(), s.settings, "", "", s.cluster)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { assert.NoError(s.t, provider.(io.Closer).Close()) })
	return provider
}

// firstAnswer reads the only group, however long its BMC takes.
func firstAnswer(t *testing.T, provider providers.Provider) (providers.Group, error) {
	for {
		groups, err := provider.Groups(t.Context())
		if err == nil {
			return groups[0], nil
		}
		if !strings.Contains(err.Error(), "has answered yet") {
			return providers.Group{}, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func TestCertificatesAreChecked(t *testing.T) {
	sim := redfishsim.New()
	server := httptest.NewUnstartedServer(sim)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	bmc := sim.Add(redfishsim.Host{Name: "a", BMC: server.Listener.Addr().String(), Vendor: redfishsim.ILO4})
	own := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	other, _, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	var pin baremetal.Pin
	printed := strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(server.Certificate().Raw)), " ", ":")
	require.NoError(t, pin.UnmarshalText([]byte("sha256 Fingerprint="+printed)))
	require.ErrorContains(t, new(baremetal.Pin).UnmarshalText([]byte(printed[:59])), "64 hex digits")

	for name, c := range map[string]struct {
		tls    *baremetal.TLS
		reason string
	}{
		"by default":    {nil, "set tls.caFile or tls.sha256"},
		"another CA":    {&baremetal.TLS{CAFile: writeFile(t, string(other))}, "unknown authority"},
		"another pin":   {&baremetal.TLS{SHA256: baremetal.Pin(strings.Repeat("0", 64))}, "fingerprint is " + string(pin)},
		"its CA":        {&baremetal.TLS{CAFile: writeFile(t, "\ufeff"+strings.ReplaceAll(own, "\n", "\r\n"))}, ""},
		"its pin":       {&baremetal.TLS{SHA256: pin}, ""},
		"without check": {&baremetal.TLS{Insecure: true}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.list(rack, "a", bmc).TLS = c.tls
			before := sim.State("a").Requests
			group, err := firstAnswer(t, s.connect())
			if c.reason == "" {
				require.NoError(t, err)
				assert.Len(t, group.Shapes, 1)
				return
			}
			require.ErrorContains(t, err, c.reason)
			assert.Equal(t, before, sim.State("a").Requests, "the password was not sent")
		})
	}

	t.Run("a swapped CA file", func(t *testing.T) {
		s, file := newSite(t), writeFile(t, string(other))
		s.list(rack, "a", bmc).TLS = &baremetal.TLS{CAFile: file}
		provider := s.connect()
		require.NoError(t, os.WriteFile(file, []byte(own), 0o600))
		_, err := firstAnswer(t, provider)
		require.NoError(t, err)
	})
}

func TestOddRepliesLeaveAHostUnknown(t *testing.T) {
	var strayed atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	defer elsewhere.Close()
	text := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
	}
	for reason, system := range map[string]http.Handler{
		"not its configured address": http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect),
		"is not Redfish":             text("<html>Please log in</html>"),
		"neither on nor off":         text(`{"PowerState": null}`),
		"above 1 MiB":                text(strings.Repeat(" ", 2<<20) + `{"PowerState": "Off"}`),
	} {
		t.Run(reason, func(t *testing.T) {
			routes := http.NewServeMux()
			routes.Handle("/redfish/v1/{$}", text("{}"))
			routes.Handle("/redfish/v1/Systems/1", system)
			server := httptest.NewServer(routes)
			defer server.Close()
			s := newSite(t)
			s.list(rack, "a", "redfish+"+server.URL+"/redfish/v1/Systems/1")
			_, err := firstAnswer(t, s.connect())
			require.ErrorContains(t, err, reason)
			require.ErrorIs(t, err, providers.ErrUnavailable)
			assert.False(t, strayed.Load())
		})
	}
}

func TestRecordedReplies(t *testing.T) {
	const data = "../../../shared/data/redfish/"
	if _, err := os.Stat(data); errors.Is(err, os.ErrNotExist) {
		t.Skip("needs ../shared/data")
	}
	for folder, want := range map[string]struct{ uuid, shape, system string }{
		"bmclib-dell-r6515":      {dellUUID, "PowerEdge R6515, 48 threads, 64Gi", "System.Embedded.1"},
		"dmtf-public-rackmount1": {"38947555-7742-3448-3784-823347823834", "3500, 16 threads, 96Gi", "437XR1138R2"},
		// Its processors were not recorded, so its size is unknown.
		"bmclib-supermicro-1.14": {"b11cc600-6d10-11ec-8000-3cecefc846f8", id("a"), "1"},
	} {
		t.Run(folder, func(t *testing.T) {
			resets := make(chan string, 10)
			server := httptest.NewServer(http.StripPrefix("/redfish/v1", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost {
					resets <- r.URL.Path + " " + string(body)
					return
				}
				http.ServeFile(w, r, data+folder+r.URL.Path+"/index.json")
			})))
			defer server.Close()
			s := newSite(t)
			s.list(rack, "a", "redfish+"+server.URL)
			s.nodes.Put(node("known-by-uuid", "", want.uuid))
			provider := s.connect()
			group, err := firstAnswer(t, provider)
			require.NoError(t, err)
			assert.Equal(t, []providers.Machine{{ID: "a", ProviderID: id("a"), NodeName: "known-by-uuid", State: providers.Running, Shape: want.shape}}, group.Machines)

			require.NoError(t, provider.Remove(t.Context(), rack, []string{"a"}))
			assert.Equal(t, "/Systems/"+want.system+`/Actions/ComputerSystem.Reset {"ResetType":"GracefulShutdown"}`, <-resets)
		})
	}
}
