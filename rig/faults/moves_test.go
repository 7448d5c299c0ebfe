package faults

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/outrigger-autoscaler/outrigger/core/plan"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/rig"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

// moves are all that can happen, with how often. A seed means another scenario once they change.
var moves = map[string]struct {
	weight int
	make   func(*world, *site, move)
}{
	// A Node of any group takes one large pod, and no more. Small ones are left to be drained.
	"large pods": {10, func(w *world, _ *site, m move) {
		w.Apply(kube.Replicas([]int{0, 0, 1, 2, 3, 4, 7}[m.Pick%7], kube.Pod("large", "1100m", "1Gi", oneToANode)))
	}},
	"small pods": {3, func(w *world, _ *site, m move) {
		w.Apply(kube.Replicas(m.Pick%6, kube.Pod("small", "200m", "200Mi", slowToStop)))
	}},
	"budget": {1, func(w *world, _ *site, m move) {
		w.during(m, func(on bool) { w.Apply(kube.Budget("small", when(on, 1+m.Pick%4))) })
	}},
	"local volume": {1, (*world).pinVolume},

	"core's write to a server": {3, func(w *world, _ *site, m move) {
		w.arm(&w.coreCalls, m.Pick, lostRequest, lostReply, replay, deathBefore, deathAfter)
	}},
	"core's write to the cluster": {2, func(w *world, _ *site, m move) {
		w.arm(&w.coreCluster, m.Pick, lostRequest, lostReply, deathBefore, deathAfter)
	}},
	"server's write to the cluster": {2, func(w *world, s *site, m move) {
		w.arm(&s.cluster, m.Pick, lostRequest, lostReply, deathBefore, deathAfter)
	}},
	"server's write to its site": {4, func(w *world, s *site, m move) {
		w.arm(&s.calls, m.Pick, lostRequest, lostReply, timeout, late, deathBefore, deathAfter)
	}},
	"connection cut": {1, func(w *world, s *site, m move) {
		on := []*wire{&w.coreCluster, &s.cluster, &s.calls}[m.Pick%3]
		w.during(m, func(cut bool) { w.alter(func() { on.cut = cut }) })
	}},
	"watches stall": {1, func(w *world, s *site, m move) {
		on := []*wire{&w.coreCluster, &s.cluster}[m.Pick%2]
		w.during(m, func(stalled bool) { w.alter(func() { on.stalled = stalled }) })
	}},
	"server hangs": {1, func(w *world, s *site, m move) { w.during(m, s.server.Hang) }},
	"site misbehaves": {4, func(w *world, s *site, m move) {
		name := slices.Sorted(maps.Keys(s.faults))[m.Pick%len(s.faults)]
		w.count("site: " + name)
		w.during(m, func(on bool) { w.say("%s: %t", name, on); s.faults[name](on) })
	}},
	"nothing joins": {1, func(w *world, _ *site, m move) { w.during(m, func(on bool) { w.noJoins = on }) }},

	"core dies": {1, func(w *world, _ *site, _ move) { w.core.Kill() }},
	"server dies": {1, func(w *world, s *site, m move) {
		if s.server.Kill(); m.Pick%2 == 0 {
			w.during(m, func(on bool) { s.keptDown = on })
		}
	}},
	"other instance": {2, func(w *world, s *site, m move) {
		if len(s.server.Instances()) < 2 {
			w.startServer(s)
		}
		instances := s.server.Instances()
		s.server.Route(instances[m.Pick%len(instances)])
	}},

	"someone adds a machine": {1, func(w *world, s *site, m move) {
		g := s.groups[m.Pick%len(s.groups)]
		w.meddle(g, g.add)
	}},
	"someone destroys a machine": {1, func(w *world, s *site, m move) {
		g := s.groups[m.Pick%len(s.groups)]
		if machines := w.ours(g); len(machines) > 0 {
			name := machines[m.Pick/2%len(machines)].Name
			w.say("destroying %s", name)
			w.sabotaged[name] = true
			w.meddle(g, func() { g.destroy(name, m.Pick/60%2 == 0) })
		}
	}},

	"edit limits": {1, func(w *world, _ *site, m move) {
		w.limit([]int{0, 3, 5, 7}[m.Pick%4], []int{0, 0, 12, 18, 24}[m.Pick%5])
	}},
	"edit maximum": {1, func(w *world, s *site, m move) {
		g := s.groups[m.Pick%len(s.groups)]
		g.max.set(1 + m.Pick/2%groupMax)
		w.calmSince = time.Now()
		s.edit(g)
	}},
	"pause": {1, func(w *world, s *site, m move) {
		w.during(m, func(on bool) {
			s.config.Steering = []groups.Steering{{ID: s.groups[0].name, Paused: on}}
			s.server.Edit(s.config)
		})
	}},
}

func (w *world) make(m move) {
	s := w.sites[m.Site%len(w.sites)]
	w.say("MOVE %s at %s, pick %d, for %ds", m.Kind, s.groups[0].name, m.Pick, m.For)
	w.count("move: " + m.Kind)
	moves[m.Kind].make(w, s, m)
}

func oneToANode(pod *corev1.Pod) {
	pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 80}}
}

func slowToStop(pod *corev1.Pod) {
	pod.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 12}}}
}

// meddle makes a change that is not Outrigger's doing.
func (w *world) meddle(g *group, change func()) {
	w.check()
	change()
	g.meddled++
	g.size = g.measure(w)
}

func (w *world) ours(g *group) []rig.Machine {
	return slices.DeleteFunc(w.Machines(g.name), func(m rig.Machine) bool { return m.Name == squatter })
}

// limit sets the cluster's limits. Zero is none.
func (w *world) limit(nodes, cores int) {
	const none = 1000
	w.nodeLimit.set(cmp.Or(nodes, none))
	w.coreLimit.set(cmp.Or(cores, none))
	w.calmSince = time.Now()
	w.Configure(func(s *settings.Settings) {
		s.Limits.MaxNodes, s.Limits.Cores.Max = nodes, cmp.Or(int64(cores), settings.Default().Limits.Cores.Max)
	})
}

// pinVolume binds a volume on the disk of a Node that takes pods.
func (w *world) pinVolume(s *site, m move) {
	machines := w.ours(s.groups[0])
	if len(machines) == 0 {
		return
	}
	node := kube.Get[*corev1.Node](w.Cluster, "", machines[m.Pick%len(machines)].Name)
	if node == nil || !providers.Ready(node) || plan.HasDeletionTaint(node) || s.groups[0].drainsItself && s.groups[0].marked(node.Name) {
		return
	}
	w.say("a local volume is on %s", node.Name)
	w.pinned[node.Name] = true
	w.Apply(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: node.Name}, Spec: corev1.PersistentVolumeSpec{
		ClaimRef: &corev1.ObjectReference{Name: node.Name}, PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/data"}},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node.Name}}},
		}}}},
	}})
}
