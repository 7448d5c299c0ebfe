package plan

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

type label struct{ key, value string }

// localVolumes names, by a label of their Nodes, the bound volumes that live on those Nodes' own disks.
type localVolumes map[label]string

func (p *planner) localVolumes() localVolumes {
	volumes := localVolumes{}
	var nodesWith map[label]int
	for _, volume := range p.Cluster.Volumes {
		affinity := volume.Spec.NodeAffinity
		if volume.Spec.ClaimRef == nil || volume.Status.Phase == corev1.VolumeReleased || affinity == nil || affinity.Required == nil {
			continue
		}
		if nodesWith == nil {
			nodesWith = p.countLabels()
		}
		for _, term := range affinity.Required.NodeSelectorTerms {
			for _, field := range term.MatchFields {
				for _, name := range field.Values {
					volumes[label{value: name}] = volume.Name
				}
			}
			for _, expression := range term.MatchExpressions {
				for _, value := range expression.Values {
					// A CSI driver does not say that its volume is local, except by tying it to a label that one Node has.
					pin := label{expression.Key, value}
					ownDisk := (volume.Spec.Local != nil || volume.Spec.HostPath != nil) && len(term.MatchExpressions) == 1
					if ownDisk || pin.key == corev1.LabelHostname || nodesWith[pin] == 1 && !namesPlace(pin.key) {
						volumes[pin] = volume.Name
					}
				}
			}
		}
	}
	return volumes
}

func namesPlace(key string) bool {
	return strings.Contains(key, "zone") || strings.Contains(key, "region")
}

func (p *planner) countLabels() map[label]int {
	counts := map[label]int{}
	for _, n := range p.nodes {
		for key, value := range n.Labels {
			counts[label{key, value}]++
		}
	}
	return counts
}

// on says which volume removing the Node would destroy, or is empty.
func (v localVolumes) on(n *corev1.Node) string {
	name := v[label{value: n.Name}]
	for key, value := range n.Labels {
		name = max(name, v[label{key, value}])
	}
	if name == "" {
		return ""
	}
	return "it holds the bound local volume " + name
}
