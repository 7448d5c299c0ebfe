package baremetal

import (
	"context"
	"errors"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// A login that was turned down rests this long at first, and four times as long each time after.
const firstLoginRest, longestLoginRest = 5 * time.Minute, 6 * time.Hour

var errBadLogin = providers.Errorf(providers.ErrDenied,
	"the BMC turned down the credentials; so as not to lock the account, they are seldom tried again until they change")

// device is one BMC, which may have several hosts. It has one conversation at a time, since most manage no more.
type device struct {
	turn chan struct{}
	// turnedDown is guarded by turn.
	turnedDown map[Login]rejection
}

type rejection struct {
	at   time.Time
	rest time.Duration
	err  error
}

func newDevice() *device {
	return &device{turn: make(chan struct{}, 1), turnedDown: map[Login]rejection{}}
}

func (d *device) take(ctx context.Context) (release func(), err error) {
	select {
	case d.turn <- struct{}{}:
		return func() { <-d.turn }, nil
	case <-ctx.Done():
		return nil, errors.New("the BMC is still busy with earlier requests")
	}
}

// withLogin holds a conversation, unless its credentials are known to be bad. The caller has the turn.
func (d *device) withLogin(credentials *Credentials, converse func(Login) error) error {
	login, err := credentials.read()
	if err != nil {
		return err
	}
	last := d.turnedDown[login]
	if time.Since(last.at) < last.rest {
		return last.err
	}
	switch err = converse(login); {
	case errors.Is(err, errBadLogin):
		d.turnedDown[login] = rejection{time.Now(), min(max(4*last.rest, firstLoginRest), longestLoginRest), err}
	case err == nil:
		delete(d.turnedDown, login)
	}
	return err
}
