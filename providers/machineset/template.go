package machineset

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// predict fills in what the group's next Node will be like. It returns the way to tell a Machine's shape.
func (p *Provider) predict(ctx context.Context, pool *pool, group *providers.Group) (shapeOf func(*machine) string) {
	template, stated := &pool.set.Spec.Template, annotationsOf(pool.set)
	group.Labels = map[string]string{corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
	var err error
	if pool.api == openShift {
		shapeOf, err = p.shapeFromProviderSpec(ctx, pool, group)
	} else {
		shapeOf, err = p.shapeFromInfraTemplate(ctx, pool, group)
	}

	annotated := stated.capacity(group)
	for _, shape := range group.Shapes {
		maps.Copy(shape.Capacity, annotated)
	}
	maps.Copy(group.Labels, pool.nodeLabels())
	for _, taint := range template.Spec.Taints {
		group.Declared.Taints = append(group.Declared.Taints, providers.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
	}
	stated.declare(group, pool.api)
	group.Declared = group.Declared.With(p.declared[group.Name])

	if !sized(group) {
		if err != nil {
			group.Warnings = append(group.Warnings, err.Error())
		}
		if !slices.ContainsFunc(pool.members, func(m *machine) bool { return m.node() != "" && shapeOf(m) == group.Shapes[0].Key }) {
			group.Warnings = append(group.Warnings, fmt.Sprintf("to grow with no Node to learn from, it needs the annotations %scpu and %[1]smemory", capacityPrefix))
		}
	}
	return shapeOf
}

func sized(group *providers.Group) bool {
	has := func(name corev1.ResourceName) bool {
		_, nominal := group.Shapes[0].Capacity[name]
		_, declared := group.Declared.Resources[name]
		return nominal || declared
	}
	return has(corev1.ResourceCPU) && has(corev1.ResourceMemory)
}

// nodeLabels are those of the template that reach the Node. The rest stay on the Machine.
func (p *pool) nodeLabels() map[string]string {
	template, labels := &p.set.Spec.Template, map[string]string{}
	if p.api == openShift {
		if template.Metadata.Labels["machine.openshift.io/cluster-api-machine-role"] == "worker" {
			labels["node-role.kubernetes.io/worker"] = ""
		}
		maps.Copy(labels, template.Spec.Metadata.Labels)
		return labels
	}
	for key, value := range template.Metadata.Labels {
		domain, _, _ := strings.Cut(key, "/")
		within := func(parent string) bool { return strings.HasSuffix("."+domain, "."+parent) }
		if domain == "node-role.kubernetes.io" || within("node-restriction.kubernetes.io") || within("node.cluster.x-k8s.io") {
			labels[key] = value
		}
	}
	return labels
}

func setIfKnown(labels map[string]string, key, value string) {
	if value != "" {
		labels[key] = value
	}
}
