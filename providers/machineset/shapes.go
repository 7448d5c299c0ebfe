package machineset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// Each of these gives the group at least one shape. An error says why that may have no size.

func (p *Provider) shapeFromProviderSpec(ctx context.Context, pool *pool, group *providers.Group) (func(*machine) string, error) {
	spec, err := pool.set.Spec.Template.Spec.ProviderSpec.parse()
	group.Shapes = []providers.Shape{{Key: spec.key(), Capacity: spec.capacity()}}
	setIfKnown(group.Labels, corev1.LabelInstanceTypeStable, spec.instanceType())
	setIfKnown(group.Labels, corev1.LabelTopologyRegion, spec.Placement.Region)
	setIfKnown(group.Labels, corev1.LabelTopologyZone, spec.Placement.AvailabilityZone)
	if spec.bareMetal() {
		return p.shapesFromHosts(ctx, &spec, pool.set.Namespace, group)
	}
	return func(m *machine) string { return string(m.Spec.ProviderSpec.Value) }, err
}

var architectures = map[string]string{"x86_64": "amd64", "aarch64": "arm64"}

func (h *host) shape() providers.Shape {
	hardware := h.Status.Hardware
	capacity := providers.Capacity(hardware.CPU.Count, hardware.RAMMebibytes<<20, 0)
	return providers.Shape{Key: hardware.CPU.Arch + " host " + describe(capacity), Capacity: capacity}
}

// shapesFromHosts takes the free hosts that the set selects, any of which it may get next, or else the taken ones.
func (p *Provider) shapesFromHosts(ctx context.Context, spec *platform, namespace string, group *providers.Group) (func(*machine) string, error) {
	hosts, readErr := p.hosts.read(ctx, p.watches, source{schema.GroupKind{Group: "metal3.io", Kind: "BareMetalHost"}, namespace})
	selector, err := spec.hostSelector()
	hosts = slices.DeleteFunc(hosts, func(h *host) bool {
		return err != nil || !selector.Matches(labels.Set(h.Labels)) || h.Status.Hardware.CPU.Count <= 0 || h.Status.Hardware.RAMMebibytes <= 0
	})
	slices.SortFunc(hosts, func(a, b *host) int { return cmp.Compare(a.Name, b.Name) })
	anyFree := slices.ContainsFunc(hosts, func(h *host) bool { return h.Spec.ConsumerRef.Name == "" })
	shapes, ofMachine := map[string]providers.Shape{}, map[string]string{}
	for _, h := range hosts {
		shape, consumer := h.shape(), h.Spec.ConsumerRef.Name
		ofMachine[consumer] = shape.Key
		if consumer == "" || !anyFree {
			shapes[shape.Key] = shape
			arch := h.Status.Hardware.CPU.Arch
			setIfKnown(group.Labels, corev1.LabelArchStable, cmp.Or(architectures[arch], arch))
		}
	}
	shapeOf := func(m *machine) string { return ofMachine[m.Name] }
	if len(shapes) == 0 {
		return shapeOf, cmp.Or(err, readErr, errors.New("no inspected BareMetalHost fits its hostSelector"))
	}
	group.Shapes = slices.SortedFunc(maps.Values(shapes), func(a, b providers.Shape) int { return cmp.Compare(a.Key, b.Key) })
	return shapeOf, nil
}

func (p *Provider) shapeFromInfraTemplate(ctx context.Context, pool *pool, group *providers.Group) (func(*machine) string, error) {
	ref := pool.set.Spec.Template.Spec.InfrastructureRef
	apiGroup, _, _ := strings.Cut(cmp.Or(ref.APIGroup, ref.APIVersion), "/")
	shape := providers.Shape{Key: ref.Kind + " " + pool.set.Namespace + "/" + ref.Name, Capacity: corev1.ResourceList{}}
	var templates []*infraTemplate
	var err error
	if apiGroup != "" {
		templates, err = p.templates.read(ctx, p.watches, source{schema.GroupKind{Group: apiGroup, Kind: ref.Kind}, pool.set.Namespace})
	}
	if i := slices.IndexFunc(templates, func(t *infraTemplate) bool { return t.Name == ref.Name }); i >= 0 {
		status := templates[i].Status
		for _, name := range slices.Sorted(maps.Keys(status.Capacity)) {
			if bad := addAmount(shape.Capacity, name, strings.Trim(string(status.Capacity[name]), `"`)); bad != nil {
				err = fmt.Errorf("%s: status.capacity: %w", shape.Key, bad)
			}
		}
		setIfKnown(group.Labels, corev1.LabelArchStable, status.NodeInfo.Architecture)
		setIfKnown(group.Labels, corev1.LabelOSStable, status.NodeInfo.OperatingSystem)
		if providers.Sized(shape.Capacity) {
			// Each zone has its own template, and groups balance only if they share what is learned.
			shape.Key = fmt.Sprintf("%s %s/%s %s", ref.Kind, group.Labels[corev1.LabelOSStable], group.Labels[corev1.LabelArchStable], describe(shape.Capacity))
		}
	}
	group.Shapes = []providers.Shape{shape}

	keys := map[types.UID]string{}
	for _, s := range pool.sets {
		if made := s.Spec.Template.Spec.InfrastructureRef; made.Kind == ref.Kind && made.Name == ref.Name {
			keys[s.UID] = shape.Key
		}
	}
	return func(m *machine) string { return keys[m.controller()] }, err
}
