package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	"github.com/outrigger-autoscaler/outrigger/internal/textfile"
)

const (
	defaultTimeout = 5 * time.Second
	maxReplyBytes  = 64 << 20
)

// Config is the stock autoscaler's --cloud-config file for externalgrpc.
type Config struct {
	// Address is host:port, or unix:PATH.
	Address string `yaml:"address"`
	// Key, Cert and CACert name the PEM files for mutual TLS: all three, or none.
	Key    string `yaml:"key"`
	Cert   string `yaml:"cert"`
	CACert string `yaml:"cacert"`
	// Timeout bounds each call. Zero means 5 s.
	Timeout time.Duration `yaml:"grpc_timeout"`
}

// Validate checks all but the content of the PEM files.
func (c *Config) Validate() error {
	_, port, _ := net.SplitHostPort(c.Address)
	if number, err := strconv.ParseUint(port, 10, 16); !c.isSocket() && (err != nil || number == 0 || strings.ContainsAny(c.Address, " /@")) {
		return errors.New("address: must be host:port, with no scheme, or unix:PATH")
	}
	for _, file := range []struct{ name, path string }{{"key", c.Key}, {"cert", c.Cert}, {"cacert", c.CACert}} {
		switch {
		case file.path == "" && c.Key+c.Cert+c.CACert != "":
			return fmt.Errorf("%s: missing; mutual TLS needs key, cert and cacert", file.name)
		// An error from opening it would quote the key.
		case strings.Contains(file.path, "-----") || len(file.path) > 200 && !strings.HasPrefix(file.path, "/"):
			return fmt.Errorf("%s: must be the path of a file, not its content", file.name)
		}
	}
	if c.Timeout < 0 {
		return errors.New("grpc_timeout: must not be negative")
	}
	return nil
}

func (c *Config) isSocket() bool { return strings.HasPrefix(c.Address, "unix:") }

// Dial makes a Provider without waiting for its server. The connection is closed when its Run ends.
func Dial(config Config, log *zap.Logger, extra ...grpc.DialOption) (Provider, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	security := insecure.NewCredentials()
	if config.Cert != "" {
		current, err := config.loadTLS()
		if err != nil {
			return nil, err
		}
		security = rereadTLS{current, config}
	}
	target := config.Address
	if !config.isSocket() {
		target = "passthrough:///" + target // looked up anew for each connection
	}
	conn, err := grpc.NewClient(target, append([]grpc.DialOption{
		grpc.WithTransportCredentials(security),
		grpc.WithDisableRetry(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxReplyBytes)),
		// By default a dead connection is kept for a quarter of an hour, and a new one tried every two minutes.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 5 * time.Second}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 3 * time.Second},
			MinConnectTimeout: 5 * time.Second,
		}),
	}, extra...)...)
	if err != nil {
		return nil, fmt.Errorf("address: %w", err)
	}
	return newClient(config.Address, conn, cmp.Or(config.Timeout, defaultTimeout), log), nil
}

func (c *Config) loadTLS() (credentials.TransportCredentials, error) {
	certificate, err := textfile.KeyPair(c.Cert, c.Key)
	if err != nil {
		return nil, fmt.Errorf("cert and key: %w", err)
	}
	pool, err := textfile.CAs(c.CACert)
	if err != nil {
		return nil, fmt.Errorf("cacert: %w", err)
	}
	return credentials.NewTLS(&tls.Config{Certificates: []tls.Certificate{certificate}, RootCAs: pool, MinVersion: tls.VersionTLS12}), nil
}

// rereadTLS loads the files for each connection, since Kubernetes swaps them when they are renewed.
type rereadTLS struct {
	credentials.TransportCredentials
	config Config
}

func (r rereadTLS) Clone() credentials.TransportCredentials { return r }

func (r rereadTLS) ClientHandshake(ctx context.Context, authority string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	current, err := r.config.loadTLS()
	if err != nil {
		return nil, nil, err
	}
	return current.ClientHandshake(ctx, authority, conn)
}
