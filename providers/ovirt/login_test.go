package ovirt_test

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/outrigger-autoscaler/outrigger/providers/ovirt"
	"github.com/outrigger-autoscaler/outrigger/providers/ovirt/ovirtsim"
)

func TestARefusedPasswordRestsAndANewOneIsTriedAtOnce(t *testing.T) {
	inSite(t, func(t *testing.T, e *site) {
		e.settings.Password, e.settings.PasswordFile = "", writeFile(t, "\ufeff"+ovirtsim.Password+"\r\n")
		s := e.serve()
		require.Zero(t, s.Target(workers))
		e.SetPassword("p&ss= wörd")
		e.ExpireTokens()
		s.Pass(time.Hour)
		assert.LessOrEqual(t, e.Calls(ovirtsim.Login), 8)
		shown := fmt.Sprint(s.Status(), s.Logs.All())
		assert.Contains(t, shown, "access_denied")
		assert.NotContains(t, shown, ovirtsim.Password)

		require.NoError(t, os.WriteFile(e.settings.PasswordFile, []byte("p&ss= wörd \n"), 0o600))
		s.Pass(40 * time.Second)
		assert.NoError(t, s.Increase(workers, 1))
	})
}

func TestTLSIsVerifiedWithTheCAFileOfTheMoment(t *testing.T) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	pair, err := tls.X509KeyPair(certificate, key)
	require.NoError(t, err)
	e := newSite(t, ovirt.GroupConfig{Name: workers, Max: 1})
	engine, other := httptest.NewUnstartedServer(e), httptest.NewTLSServer(e)
	engine.TLS, engine.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{pair}}, log.New(io.Discard, "", 0)
	engine.StartTLS()
	defer engine.Close()
	defer other.Close()

	t.Setenv("ENGINE_PASSWORD", ovirtsim.Password)
	e.settings = ovirt.Config{URL: ovirt.Address(engine.URL), Username: ovirtsim.Username, PasswordEnv: "ENGINE_PASSWORD", Groups: e.settings.Groups}
	_, err = e.Backend().Provider.Groups(t.Context())
	require.ErrorContains(t, err, "certificate")

	e.settings.CAFile = writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: other.Certificate().Raw})))
	provider := e.Backend().Provider
	_, err = provider.Groups(t.Context())
	require.ErrorContains(t, err, "certificate")
	require.Zero(t, e.Calls(), "the password went nowhere")

	require.NoError(t, os.WriteFile(e.settings.CAFile, certificate, 0o600))
	groups, err := provider.Groups(t.Context())
	require.NoError(t, err)
	assert.NoError(t, groups[0].NoGrowth)
}
