package faults

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/outrigger-autoscaler/outrigger/rig"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

// mishap is what becomes of one call.
type mishap string

const (
	lostRequest mishap = "request lost"
	lostReply   mishap = "reply lost"
	timeout     mishap = "carried out, and timed out"
	late        mishap = "request late"
	deathBefore mishap = "caller dies before"
	deathAfter  mishap = "caller dies after"
	replay      mishap = "delivered twice"
)

// lateness is within what the server allows a write with no reply to take to show.
const lateness = 1500 * time.Millisecond

var errReset = &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}

// wire is one kind of call that a process makes.
type wire struct {
	// coming is what befalls the next writes, in turn. The empty mishap is none.
	coming []mishap
	// cut fails every call, and stalled holds up the news of watches.
	cut, stalled bool
}

func (w *world) alter(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

// arm lets up to two writes pass, and then befalls one or two.
func (w *world) arm(on *wire, pick int, mishaps ...mishap) {
	chosen, pick := mishaps[pick%len(mishaps)], pick/len(mishaps)
	w.alter(func() {
		on.coming = slices.Concat(on.coming, make([]mishap, pick%3), slices.Repeat([]mishap{chosen}, 1+pick/3%2))
	})
}

// fate decides on a call, and kills the caller if that is part of it.
func (w *world) fate(on *wire, caller *rig.Process, kind, call string, writes, watches bool) (next mishap) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case on.cut || on.stalled && watches:
		return lostRequest
	case !writes || len(on.coming) == 0 || caller.Dead():
		return ""
	}
	if next, on.coming = on.coming[0], on.coming[1:]; next != "" {
		w.tally["write to "+kind+": "+string(next)]++
		w.say("%s's %s: %s", caller.Log.Name(), call, next)
	}
	if next == deathBefore || next == deathAfter && kind != "server" {
		caller.Kill()
	}
	return next
}

func (w *world) clusterWire(on *wire, caller *rig.Process) func(kube.Request) error {
	return func(request kube.Request) error {
		verb, resource := request.GetVerb(), request.GetResource().Resource
		writes := !slices.Contains([]string{"get", "list", "watch"}, verb) && resource != "events"
		switch w.fate(on, caller, "cluster", verb+" "+resource, writes, verb == "watch") {
		case "":
			return nil
		case lostReply, deathAfter:
			return kube.ErrReplyLost
		}
		return errReset
	}
}

func (w *world) siteWire(on *wire, caller *rig.Process) rig.Meddler {
	return func(request *http.Request, sim http.RoundTripper) (*http.Response, error) {
		call, writes := request.Method+" "+request.URL.Path, request.Method != http.MethodGet
		if request.Body != nil {
			body, _ := io.ReadAll(request.Body)
			if request.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte("Action=")) {
				call, writes = string(body), !bytes.Contains(body, []byte("Action=Describe"))
			}
		}
		if name := path.Base(request.URL.Path); request.Method == http.MethodDelete && strings.HasSuffix(request.URL.Path, "/machines/"+name) && len(w.PodsOn(name)) > 0 {
			w.alter(func() { w.deletedInUse = name })
		}
		fate := w.fate(on, caller, "site", call, writes, false)
		switch fate {
		case "":
			return sim.RoundTrip(request)
		case lostRequest, deathBefore:
			return nil, errReset
		case late:
			time.AfterFunc(lateness, func() { deliver(sim, request) })
			return nil, errReset
		}
		if deliver(sim, request); fate == timeout {
			select {
			case <-request.Context().Done():
				return nil, request.Context().Err()
			case <-time.After(2 * time.Minute):
			}
		}
		return nil, errReset
	}
}

// deliver carries out a request whose sender will never know.
func deliver(sim http.RoundTripper, request *http.Request) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if reply, err := sim.RoundTrip(request.WithContext(ctx)); err == nil {
		_ = reply.Body.Close()
	}
}

// carryCall takes the core's requests to the servers, and keeps the record of what was asked.
func (w *world) carryCall(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	var caller *rig.Process
	w.alter(func() { caller = w.core.Process })
	withdraw := w.record(request)
	if withdraw == nil || ctx.Err() != nil {
		return invoke(ctx, method, request, reply, conn, options...)
	}
	fate, lost := w.fate(&w.coreCalls, caller, "server", method, true, false), status.Error(codes.Unavailable, errReset.Error())
	if fate == lostRequest || fate == deathBefore {
		withdraw()
		return lost
	}
	if fate == deathAfter {
		time.AfterFunc(time.Millisecond, caller.Kill)
	}
	err := invoke(ctx, method, request, reply, conn, options...)
	switch code := status.Code(err); {
	case fate == replay:
		_ = invoke(ctx, method, request, reply, conn, options...)
	case code == codes.Aborted || code == codes.FailedPrecondition:
		withdraw() // a refusal promises that nothing was done
	}
	if fate != "" {
		return lost
	}
	return err
}
