package ovirtsim

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"syscall"
	"time"
)

// routes only names a request's operation and path values.
var routes = func() *http.ServeMux {
	mux := http.NewServeMux()
	for op := range handlers {
		mux.HandleFunc(string(op), func(http.ResponseWriter, *http.Request) {})
	}
	return mux
}()

// ServeHTTP implements http.Handler.
func (s *Sim) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := s.serve(w, r); err != nil {
		panic(http.ErrAbortHandler)
	}
}

// RoundTrip answers a request in process, whatever host it names.
func (s *Sim) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	if err := s.serve(recorder, r); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}

// serve fails where a real connection would break.
func (s *Sim) serve(w http.ResponseWriter, original *http.Request) (err error) {
	ctx := original.Context()
	r := &request{Request: original.Clone(ctx)}
	if r.Body != nil {
		defer original.Body.Close()
		if r.body, err = io.ReadAll(r.Body); err != nil {
			return err
		}
		r.Body = io.NopCloser(bytes.NewReader(r.body))
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	routes.ServeHTTP(httptest.NewRecorder(), r.Request)

	result, due, lost := s.perform(Op(r.Pattern), r)
	select {
	case <-due:
	case <-ctx.Done():
		return ctx.Err()
	}
	if lost {
		return &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
	}
	w.Header().Set("Content-Type", result.contentType)
	if w.WriteHeader(result.status); result.write != nil {
		result.write(w)
	}
	return nil
}

func (s *Sim) perform(op Op, r *request) (result reply, due <-chan time.Time, lost bool) {
	defer s.lock()()
	s.calls[op]++
	switch {
	case s.faults.Hang:
		return result, nil, false
	case handlers[op] == nil:
		result = page(http.StatusNotFound)
	default:
		result = s.answer(op, r)
	}
	if lost = s.lostReplies[op] > 0; lost {
		s.lostReplies[op]--
	}
	return result, time.After(s.timing.Latency), lost
}
