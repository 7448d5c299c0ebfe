package ovirt

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// The engine locks an account after a few bad logins, so a refused password waits ever longer. A new one does not.
const minLoginRest, maxLoginRest = time.Minute, 30 * time.Minute

// session is one login.
type session struct {
	http  *http.Client
	token string
}

// refusal is the last password that the engine would not take.
type refusal struct {
	password string
	rest     time.Duration
	until    time.Time
	err      error
}

// session logs in if need be, once for all who are waiting.
func (c *client) session(ctx context.Context) (*session, error) {
	select {
	case c.loginTurn <- struct{}{}:
		defer func() { <-c.loginTurn }()
	case <-ctx.Done():
		return nil, providers.Errorf(providers.ErrUnavailable, "waiting to log in to the engine: %w", ctx.Err())
	}
	if current := c.current.Load(); current != nil {
		return current, nil
	}
	fresh, err := c.logIn(ctx)
	c.current.Store(fresh)
	return fresh, err
}

func (c *client) logIn(ctx context.Context) (*session, error) {
	password, passwordErr := c.settings.password()
	transport, caErr := c.settings.transport()
	if err := cmp.Or(passwordErr, caErr); err != nil {
		return nil, providers.Errorf(providers.ErrUnavailable, "%w", err)
	}
	if password != c.refused.password {
		c.refused = refusal{}
	} else if time.Now().Before(c.refused.until) {
		return nil, c.refused.err
	}
	// A redirect would take the password elsewhere, or turn a write into a read that succeeds.
	s := &session{http: &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
	form := url.Values{"grant_type": {"password"}, "scope": {"ovirt-app-api"}, "username": {c.settings.Username}, "password": {password}}
	status, body, err := s.exchange(ctx, http.MethodPost, string(c.settings.URL)+"/ovirt-engine/sso/oauth/token", form.Encode(),
		http.Header{"Accept": {"application/json"}, "Content-Type": {"application/x-www-form-urlencoded"}})
	if err != nil {
		return nil, providers.Errorf(providers.ErrUnavailable, "logging in to the engine: %w", err)
	}
	var reply struct {
		Token       string `json:"access_token"`
		Code        string `json:"error_code"`
		Error       string `json:"error"`
		Description string `json:"error_description"`
	}
	_ = json.Unmarshal(body, &reply) // an error page leaves it empty
	reason := strings.ReplaceAll(strings.TrimSpace(reply.Code+" "+reply.Error+" "+reply.Description), password, "[password]")
	switch {
	case status == http.StatusOK && reply.Token != "":
		s.token, c.refused = reply.Token, refusal{}
		return s, nil
	case status == http.StatusUnauthorized || status < http.StatusInternalServerError && reason != "" && !strings.Contains(reason, "server_error"):
		rest := min(max(2*c.refused.rest, minLoginRest), maxLoginRest)
		err := providers.Errorf(providers.ErrDenied, "the engine refused the login of %s (HTTP %d): %.300s", c.settings.Username, status, reason)
		c.refused = refusal{password, rest, time.Now().Add(rest), err}
		return nil, err
	}
	return nil, providers.Errorf(providers.ErrUnavailable, "logging in to the engine: HTTP %d, and no token", status)
}
