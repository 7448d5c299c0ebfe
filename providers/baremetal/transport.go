package baremetal

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/stmcginnis/gofish"
)

const (
	requestTimeout = 15 * time.Second
	maxReplyBytes  = 1 << 20
)

// redfishDriver uses Basic authentication, so it holds none of a BMC's few sessions, even after a crash.
type redfishDriver struct {
	address Address
	tls     *TLS
	// transport replaces the network, if it is set.
	transport http.RoundTripper

	client    *gofish.APIClient
	inventory inventory
}

type redfishSession struct {
	*redfishDriver
	ctx   context.Context
	login Login
	// network obeys no proxy variable, and keeps its connection for this conversation only.
	network *http.Transport
	http    *http.Client

	path   string
	system system
}

func (d *redfishDriver) open(ctx context.Context, login Login) (session, error) {
	checks, err := d.tls.config()
	if err != nil {
		return nil, err
	}
	s := &redfishSession{redfishDriver: d, ctx: ctx, login: login, http: &http.Client{}, network: &http.Transport{
		DialContext: (&net.Dialer{Timeout: requestTimeout}).DialContext, DisableCompression: true,
		DialTLSContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			return dialTLS(ctx, network, address, checks)
		},
	}}
	s.use(ctx)
	if d.client == nil {
		endpoint := url.URL{Scheme: d.address.protocol, Host: d.address.device()}
		// gofish keeps this context for good, so each request gets its own from the transport.
		d.client, err = gofish.ConnectContext(context.Background(), gofish.ClientConfig{Endpoint: endpoint.String(), HTTPClient: s.http})
		if err != nil {
			s.close()
			return nil, translate("reading "+serviceRoot, err)
		}
	}
	d.client.HTTPClient = s.http
	return s, nil
}

func (s *redfishSession) use(ctx context.Context) { s.http.Transport = &requests{s, ctx} }

func (s *redfishSession) close() { s.network.CloseIdleConnections() }

// requests sends a session's requests, within a context and with its login.
type requests struct {
	session *redfishSession
	ctx     context.Context
}

func (r *requests) RoundTrip(request *http.Request) (*http.Response, error) {
	s, to := r.session, request.URL
	port := cmp.Or(to.Port(), strconv.Itoa(defaultPorts[to.Scheme]))
	if to.Scheme != s.address.protocol || !strings.EqualFold(to.Hostname(), s.address.host) || port != strconv.Itoa(s.address.port) {
		return nil, fmt.Errorf("the BMC points to %s://%.100s, which is not its configured address", to.Scheme, to.Host)
	}
	ctx, cancel := context.WithTimeout(r.ctx, requestTimeout)
	defer cancel()
	request = request.Clone(ctx)
	request.Close = false
	request.SetBasicAuth(s.login.Username, s.login.Password)
	reply, err := cmp.Or[http.RoundTripper](s.transport, s.network).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, reply.Body, maxReplyBytes))
	if err != nil {
		return nil, fmt.Errorf("the reply broke off, or is above 1 MiB: %w", err)
	}
	reply.Body = io.NopCloser(bytes.NewReader(body))
	return reply, nil
}
