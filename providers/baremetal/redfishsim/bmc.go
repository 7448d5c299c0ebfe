package redfishsim

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"
	"time"
)

const (
	maxSessions = 4
	// The account is locked for lockTime once lockAfter logins have failed within that time.
	lockAfter = 3
	lockTime  = 10 * time.Minute
)

type bmc struct {
	systems  []*host
	password string
	sessions map[string]bool

	requests, failedLogins int
	failedAt               []time.Time
}

// reply is an answer. A lost one is never sent.
type reply struct {
	status int
	header map[string]string
	body   object
	lost   bool
}

var unauthorized = failure(http.StatusUnauthorized, "NoValidSession", "The credentials are missing or invalid.")

func (b *bmc) answer(r *http.Request, body []byte) reply {
	path, slash := strings.CutSuffix(r.URL.Path, "/")
	username, password, hasBasic := r.BasicAuth()
	switch {
	case r.Method == http.MethodGet && path == rootPath:
		return root()
	case r.Method == http.MethodGet && b.systems[0].quirks.wantsSlash && !slash:
		moved := *r.URL
		moved.Path += "/"
		return reply{status: http.StatusPermanentRedirect, header: map[string]string{"Location": moved.RequestURI()}}
	case r.Method == http.MethodPost && path == sessionsPath:
		return b.openSession(body)
	case !b.sessions[r.Header.Get("X-Auth-Token")] && (!hasBasic || !b.logIn(username, password)):
		return unauthorized
	case r.Method == http.MethodDelete && strings.HasPrefix(path, sessionsPath+"/"):
		delete(b.sessions, strings.TrimPrefix(path, sessionsPath+"/"))
		return reply{status: http.StatusNoContent}
	}
	var systems []string
	for _, h := range b.systems {
		if below, is := strings.CutPrefix(path, h.path); is && (below == "" || below[0] == '/') {
			return h.answer(r, below, body)
		}
		systems = append(systems, h.path)
	}
	if path == systemsPath {
		return page(r, systemsPath, systems, 1)
	}
	return notFound
}

func (h *host) answer(r *http.Request, below string, body []byte) reply {
	h.settle()
	var action struct{ ResetType string }
	switch {
	case r.Method == http.MethodGet:
		return h.get(r, below)
	case r.Method != http.MethodPost || below != resetPath:
		return failure(http.StatusMethodNotAllowed, "OperationNotAllowed", "The method is not allowed.")
	case r.Header.Get("If-Match") != "":
		return failure(http.StatusPreconditionFailed, "PreconditionFailed", "The ETag does not match.")
	case r.Header.Get("Content-Type") != "application/json" || json.Unmarshal(body, &action) != nil:
		return failure(http.StatusBadRequest, "MalformedJSON", "The body is not JSON.")
	}
	return h.reset(action.ResetType)
}

func (b *bmc) logIn(username, password string) bool {
	locked := len(b.failedAt) >= lockAfter && time.Since(b.failedAt[len(b.failedAt)-lockAfter]) < lockTime
	if username != Username || password != b.password {
		b.failedLogins, b.failedAt = b.failedLogins+1, append(b.failedAt, time.Now())
		return false
	}
	return !locked
}

func (b *bmc) openSession(body []byte) reply {
	var login struct{ UserName, Password string }
	switch {
	case json.Unmarshal(body, &login) != nil || !b.logIn(login.UserName, login.Password):
		return unauthorized
	case len(b.sessions) >= maxSessions:
		return failure(http.StatusServiceUnavailable, "SessionLimitExceeded", "The maximum number of sessions is open.")
	}
	token := rand.Text()
	b.sessions[token] = true
	return reply{status: http.StatusCreated, header: map[string]string{"X-Auth-Token": token, "Location": sessionsPath + "/" + token}, body: object{}}
}
