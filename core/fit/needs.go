package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// needs is what pods of one shape ask of a Node beyond CPU and memory.
type needs struct {
	local, volumes *stage
	extras         []extra
	// ties are the Nodes that each bound volume can be reached from. They spare
	// the plugins most refusals, for each of which they would parse these again.
	ties []*nodeaffinity.LazyErrorNodeSelector
}

func (s *Simulation) needsOf(kind *Kind) *needs {
	if known := s.needs[kind.shape]; known != nil {
		return known
	}
	scheduler, pod := s.scheduler, kind.info.Pod
	made := &needs{extras: s.extrasOf(kind), local: scheduler.prepare(pod, nil, scheduler.local...), volumes: scheduler.prepare(pod, nil, scheduler.volumes...)}
	for i := range pod.Spec.Volumes {
		if claim := pod.Spec.Volumes[i].PersistentVolumeClaim; claim != nil {
			if tie := scheduler.tie(pod.Namespace, claim.ClaimName); tie != nil {
				made.ties = append(made.ties, nodeaffinity.NewLazyErrorNodeSelector(tie))
			}
		}
	}
	s.needs[kind.shape] = made
	return made
}

// tie is nil where the plugin may not take a volume's affinity as it stands: it translates an in-tree driver's.
func (s *Scheduler) tie(namespace, claimName string) *corev1.NodeSelector {
	claim, err := s.claims.PersistentVolumeClaims(namespace).Get(claimName)
	if err != nil {
		return nil
	}
	volume, err := s.disks.Get(claim.Spec.VolumeName)
	if err != nil || volume.Spec.CSI == nil && volume.Spec.Local == nil || volume.Spec.NodeAffinity == nil {
		return nil
	}
	return volume.Spec.NodeAffinity.Required
}

func (s *Simulation) reaches(n *Node, needs *needs) bool {
	s.nameless.Labels = n.Labels
	return !slices.ContainsFunc(needs.ties, func(tie *nodeaffinity.LazyErrorNodeSelector) bool {
		matches, _ := tie.Match(&s.nameless) // the plugin refuses one that cannot be read, too
		return !matches
	})
}
