package baremetal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bougou/go-ipmi/pkg/client"
	"github.com/bougou/go-ipmi/pkg/command/chassis"
	"github.com/bougou/go-ipmi/pkg/types"
	"github.com/google/uuid"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet"
)

const (
	logoutTimeout                      = 2 * time.Second
	maxUsernameBytes, maxPasswordBytes = 16, 20
)

var errTooPrivileged = providers.Errorf(errBadLogin, "the account lacks the privilege level that was asked for; for an operator, end the address with ?privilegelevel=OPERATOR")

// The library resends a packet that gets no answer, so only commands that can be repeated are used.
var controls = map[command]chassis.ChassisControl{
	powerOn: chassis.ChassisControlPowerUp, shutDown: chassis.ChassisControlSoftShutdown, forceOff: chassis.ChassisControlPowerDown,
}

// ipmiDriver speaks IPMI 2.0, with a new session for each conversation: the library cannot reconnect.
type ipmiDriver struct {
	address Address
	// suites are the ciphers to try, with the last that worked first.
	suites []types.CipherSuiteID
	guid   string
}

type ipmiSession struct {
	*ipmiDriver
	ctx    context.Context
	client *client.Client
}

// open tries the ciphers itself. The library would go on after a bad password, and spend a try on each.
func (d *ipmiDriver) open(ctx context.Context, login Login) (session, error) {
	if len(login.Username) > maxUsernameBytes || len(login.Password) > maxPasswordBytes {
		return nil, fmt.Errorf("credentials: IPMI takes a user name of at most %d bytes and a password of at most %d", maxUsernameBytes, maxPasswordBytes)
	}
	if d.suites == nil {
		d.suites = []types.CipherSuiteID{types.CipherSuiteID17, types.CipherSuiteID3}
	}
	for range d.suites {
		connection, err := client.NewClient(d.address.bracketed(), d.address.port, login.Username, login.Password)
		if err != nil {
			return nil, err
		}
		if err = connection.WithCipherSuiteID(d.suites[0]).WithMaxPrivilegeLevel(d.address.privilege).Connect(ctx); err == nil {
			return &ipmiSession{d, ctx, connection}, nil
		}
		ended, cancel := context.WithCancel(ctx)
		cancel()
		_ = connection.Close(ended) // frees the socket, without waiting to log out of no session

		// The library flattens a handshake's errors to text.
		switch text := err.Error(); {
		case strings.Contains(text, "Unauthorized role"), strings.Contains(text, "SetSessionPrivilegeLevel") && strings.Contains(text, "exceeds"):
			return nil, errTooPrivileged
		case strings.Contains(text, client.ErrRAKPAuthentication.Error()), strings.Contains(text, "Unauthorized"):
			return nil, errBadLogin
		case strings.Contains(text, "Get Channel Authentication Capabilities failed"):
			return nil, fmt.Errorf("%s does not answer IPMI", d.address.device())
		case !strings.Contains(text, "Open Session failed"):
			return nil, fmt.Errorf("logging in: %s", strings.Join(strings.Fields(text), " "))
		}
		slices.Reverse(d.suites)
	}
	return nil, errors.New("the BMC has no session free, or offers neither cipher suite 17 nor 3")
}

func (s *ipmiSession) read() (status, error) {
	reply, err := s.client.GetChassisStatus(s.ctx)
	if err != nil {
		return status{}, fmt.Errorf("reading the power state: %w", err)
	}
	if s.guid == "" {
		// The command is optional. Its byte order varies, and Nodes are matched in any.
		if system, err := s.client.GetSystemGUID(s.ctx); err == nil {
			s.guid = uuid.UUID(system.GUID).String()
		}
	}
	if reply.PowerIsOn {
		return status{phase: fleet.On, uuid: s.guid}, nil
	}
	return status{phase: fleet.Off, uuid: s.guid}, nil
}

func (s *ipmiSession) send(c command) error {
	_, err := s.client.ChassisControl(s.ctx, controls[c])
	if err == nil {
		return nil
	}
	kind := providers.ErrUnavailable
	if answer, is := types.IsResponseError(err); is && answer.CompletionCode() == types.CodeInsufficientPrivilege {
		kind = providers.ErrDenied
	}
	return providers.Errorf(kind, "setting the power: %w", err)
}

func (s *ipmiSession) close() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), logoutTimeout)
	defer cancel()
	_ = s.client.Close(ctx) // the BMC ends a session that it hears no more of
}
