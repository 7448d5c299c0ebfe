package fit

import (
	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// stage is some plugins, prepared for one pod.
type stage struct {
	scheduler *Scheduler
	pod       *corev1.Pod
	state     fwk.CycleState
	plugins   []fwk.FilterPlugin
	// blanket is a refusal that holds for every Node.
	blanket *fwk.Status
}

func (s *Scheduler) prepare(pod *corev1.Pod, nodes []fwk.NodeInfo, plugins ...fwk.FilterPlugin) *stage {
	prepared := &stage{scheduler: s, pod: pod, state: framework.NewCycleState()}
	for _, plugin := range plugins {
		var status *fwk.Status
		if early, has := plugin.(fwk.PreFilterPlugin); has {
			_, status = early.PreFilter(s.ctx, prepared.state, pod, nodes)
		}
		if status.IsSuccess() {
			prepared.plugins = append(prepared.plugins, plugin)
		} else if !status.IsSkip() {
			return &stage{state: prepared.state, blanket: status}
		}
	}
	return prepared
}

func (s *stage) refusal(node fwk.NodeInfo) *fwk.Status {
	for _, plugin := range s.plugins {
		if status := plugin.Filter(s.scheduler.ctx, s.state, s.pod, node); !status.IsSuccess() {
			return status
		}
	}
	return s.blanket
}

// gate is a stage that reads only labels and taints, and so is asked once for each class of Node.
type gate struct {
	stage      *stage
	namesHosts bool
	verdicts   []verdict
}

type verdict struct {
	known   bool
	refusal *fwk.Status
}

func (s *Scheduler) gate(kind *Kind, plugins ...fwk.FilterPlugin) *gate {
	return &gate{stage: s.prepare(kind.info.Pod, nil, plugins...), namesHosts: kind.namesHosts}
}

func (g *gate) refusal(n *Node) *fwk.Status {
	if g.namesHosts {
		return g.stage.refusal(&n.bare)
	}
	if n.class >= len(g.verdicts) {
		g.verdicts = append(g.verdicts, make([]verdict, n.class+1-len(g.verdicts))...)
	}
	if !g.verdicts[n.class].known {
		g.verdicts[n.class] = verdict{true, g.stage.refusal(&n.bare)}
	}
	return g.verdicts[n.class].refusal
}

// sketch is a Node with some or none of its pods, for plugins that read no more of it.
type sketch struct {
	fwk.NodeInfo
	node *corev1.Node
	pods []fwk.PodInfo
}

func (s *sketch) Node() *corev1.Node                             { return s.node }
func (s *sketch) GetPods() []fwk.PodInfo                         { return s.pods }
func (s *sketch) GetPodsWithRequiredAntiAffinity() []fwk.PodInfo { return s.pods }
