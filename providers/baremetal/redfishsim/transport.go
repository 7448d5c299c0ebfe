package redfishsim

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/outrigger-autoscaler/outrigger/internal/pause"
)

var errDropped = errors.New("the connection was dropped")

// ServeHTTP implements http.Handler.
func (s *Sim) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.serve(w, r) != nil {
		panic(http.ErrAbortHandler)
	}
}

// RoundTrip implements http.RoundTripper.
func (s *Sim) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	if err := s.serve(recorder, r); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}

func (s *Sim) serve(w http.ResponseWriter, r *http.Request) error {
	var body []byte
	if r.Body != nil {
		defer r.Body.Close()
		body, _ = io.ReadAll(r.Body) // a body that broke off is malformed
	}
	b, faults, latency := s.reach(cmp.Or(r.Host, r.URL.Host))
	if faults.Hang {
		<-r.Context().Done()
	}
	switch {
	case !pause.For(r.Context(), latency):
		return r.Context().Err()
	case faults.Down:
		return errDropped
	case faults.Busy:
		w.WriteHeader(http.StatusServiceUnavailable)
		_, err := io.WriteString(w, "<html><body><h1>503 Service Unavailable</h1></body></html>")
		return err
	}
	s.mu.Lock()
	answer := b.answer(r, body)
	s.mu.Unlock()
	if answer.lost {
		return errDropped
	}
	for name, value := range answer.header {
		w.Header().Set(name, value)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("ETag", `W/"1"`)
	w.WriteHeader(answer.status)
	if answer.body == nil {
		return nil
	}
	return json.NewEncoder(w).Encode(answer.body)
}

// reach counts a request, and gives the faults that lie on the way to its BMC.
func (s *Sim) reach(address string) (b *bmc, faults Faults, latency time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b = s.bmcs[address]; b == nil || s.outage {
		return nil, Faults{Down: true}, 0
	}
	b.requests++
	for _, h := range b.systems {
		faults = Faults{Down: faults.Down || h.faults.Down, Hang: faults.Hang || h.faults.Hang, Busy: faults.Busy || h.faults.Busy}
	}
	return b, faults, s.latency
}
