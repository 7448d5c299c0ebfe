package baremetal

import (
	"context"
	"crypto/tls"
	"net"
	"sync"
)

// computing lets one handshake at a time use the processor. A thousand at once fill
// the scheduler's queues, and the server's reads would wait behind them.
var computing sync.Mutex

// dialTLS is tls.Dialer's DialContext, with handshakes that take turns.
func dialTLS(ctx context.Context, network, address string, checks *tls.Config) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	raw, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	checks = checks.Clone()
	checks.ServerName, _, _ = net.SplitHostPort(address)
	turns := &turnTaker{Conn: raw, handshaking: true}
	secured := tls.Client(turns, checks)
	computing.Lock()
	err = secured.HandshakeContext(ctx)
	computing.Unlock()
	if turns.handshaking = false; err != nil {
		_ = raw.Close()
		return nil, err
	}
	return secured, nil
}

// turnTaker gives up its turn while it waits, so that a BMC that hangs holds up no other.
type turnTaker struct {
	net.Conn
	handshaking bool
}

func (c *turnTaker) Read(p []byte) (int, error) {
	if c.handshaking {
		computing.Unlock()
		defer computing.Lock()
	}
	return c.Conn.Read(p)
}
