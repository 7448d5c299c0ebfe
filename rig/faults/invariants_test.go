package faults

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/internal/providerid"
	stockpb "github.com/outrigger-autoscaler/outrigger/proto/externalgrpc"
	pb "github.com/outrigger-autoscaler/outrigger/proto/outrigger/v1"
	"github.com/outrigger-autoscaler/outrigger/rig"
)

// editTime is how long, with no fault under way, a lowered limit may take to hold: a write may be on its way.
const editTime = 20 * time.Second

// tooLate is how long a shutdown takes. Nothing can keep a machine from registering and taking pods during one.
const tooLate = 6 * time.Second

// bound is a limit as it is set now, and the highest that may still be acted on.
type bound struct{ now, held int }

func (b *bound) set(to int) { b.now, b.held = to, max(b.held, to) }

func (w *world) must(holds bool, format string, args ...any) {
	if !holds {
		w.t.Errorf("BROKEN at %s: %s", time.Now().Format("15:04:05"), fmt.Sprintf(format, args...))
		w.t.FailNow()
	}
}

// record notes one of the core's writes, which withdraw takes back. That is nil for any other call.
func (w *world) record(request any) (withdraw func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var g *group
	var up, down int
	var givenUp []string
	switch r := request.(type) {
	case *pb.ResizeRequest:
		by := int(r.GetTargetSize() - r.GetExpectedSize())
		g, up, down = w.group(r.GetGroup()), max(by, 0), max(-by, 0)
		w.say("core asks %s to go from %d to %d", g.name, r.GetExpectedSize(), r.GetTargetSize())
	case *stockpb.NodeGroupDeleteNodesRequest:
		g, down = w.group(r.GetId()), len(r.GetNodes())
		for _, node := range r.GetNodes() {
			w.say("core asks %s to delete %s", g.name, node.GetName())
			if node.GetName() == node.GetProviderID() {
				givenUp = append(givenUp, providerid.Parse(node.GetName()).Name)
			}
		}
	default:
		return nil
	}
	g.askedUp, g.askedDown = g.askedUp+up, g.askedDown+down
	for _, id := range givenUp {
		w.givenUp[id]++
	}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		g.askedUp, g.askedDown = g.askedUp-up, g.askedDown-down
		for _, id := range givenUp {
			w.givenUp[id]--
		}
	}
}

// joined notes a machine that registers after the core has given it up. If it is kept, nobody asked for that.
func (w *world) joined(g *group, node *corev1.Node) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.joinedLate, node.Name)
	for _, id := range []string{node.Name, node.Status.NodeInfo.SystemUUID, providerid.Parse(node.Spec.ProviderID).Name} {
		if w.givenUp[id] > 0 {
			w.say("%s joins after it was given up", node.Name)
			w.tally["machines that joined after they were given up"]++
			w.givenUp[id], w.joinedLate[node.Name] = 0, time.Now()
			g.meddled++
			g.cameBackAt = time.Now()
		}
	}
}

// check is what must hold after every step.
func (w *world) check() {
	for _, loss := range w.Losses()[w.lossesSeen:] {
		w.lossesSeen++
		w.checkLoss(loss)
	}
	for _, s := range w.sites {
		harm := s.harm()
		w.must(harm == "", "not ours to destroy: %s", harm)
	}
	var deletedInUse string
	w.alter(func() { deletedInUse = w.deletedInUse })
	w.must(deletedInUse == "", "undrained: a server deleted Machine %s, and left its pods to the controller", deletedInUse)

	calm := time.Since(w.calmSince) > editTime
	nodes, cores, grew := 1, 4, false // the control plane
	for _, g := range w.groups {
		grew = w.checkSize(g) || grew
		// What someone else has added may not have been seen yet.
		counted := max(g.size-g.meddled, 0)
		if nodes, cores = nodes+counted, cores+counted*g.cores; calm {
			g.max.held = g.max.now
		}
	}
	if grew {
		w.must(nodes <= w.nodeLimit.held, "limit passed: %d nodes under a limit of %d", nodes, w.nodeLimit.held)
		w.must(cores <= w.coreLimit.held, "limit passed: %d cores under a limit of %d", cores, w.coreLimit.held)
	}
	if calm {
		w.nodeLimit.held, w.coreLimit.held = w.nodeLimit.now, w.coreLimit.now
	}
}

func (w *world) checkLoss(loss rig.Loss) {
	if w.sabotaged[loss.Name] {
		w.sabotaged[loss.Name] = false
		return
	}
	w.say("%s is gone", loss.Name)
	w.count("Nodes removed")
	if since, late := w.joinedLate[loss.Name]; late && !w.group(loss.Group).drainsItself && time.Since(since) <= tooLate {
		w.count("Nodes that joined too late to be kept")
		return
	}
	w.must(len(loss.Pods) == 0, "undrained: %s was destroyed with %d pods", loss.Name, len(loss.Pods))
	w.must(!w.pinned[loss.Name], "disk lost: %s was destroyed with its local volume", loss.Name)
}

// checkSize accounts for each change of a group's size by the core's requests, each counted once.
func (w *world) checkSize(g *group) (grew bool) {
	before := g.size
	if g.size = g.measure(w); g.size == before {
		return false
	}
	w.say("%s goes from %d to %d", g.name, before, g.size)
	w.mu.Lock()
	defer w.mu.Unlock()
	if g.size < before {
		g.wentDown += before - g.size
		w.must(g.wentDown <= g.askedDown+g.meddled, "applied twice: %s has shrunk by %d, and %d was asked", g.name, g.wentDown, g.askedDown)
		w.must(g.size >= g.min-g.meddled, "bound passed: %s has shrunk to %d under a minimum of %d", g.name, g.size, g.min)
		return false
	}
	g.wentUp += g.size - before
	w.tally["machines ordered"] += g.size - before
	w.must(g.wentUp <= g.askedUp+g.meddled, "applied twice: %s has grown by %d, and %d was asked", g.name, g.wentUp, g.askedUp)
	// A machine that is kept after all is no order, even in a group that is above a maximum lowered since.
	if g.size == before+1 && time.Since(g.cameBackAt) <= tooLate {
		g.cameBackAt = time.Time{}
		return false
	}
	w.must(g.size <= g.max.held+g.meddled, "bound passed: %s has grown to %d under a maximum of %d", g.name, g.size, g.max.held)
	return true
}
