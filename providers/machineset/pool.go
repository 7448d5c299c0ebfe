package machineset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// pool is one reading of a group's objects, from the watches or live.
type pool struct {
	*scope
	// set owns the count. sets own the Machines: a deployment's, or else set alone.
	set          *set
	sets         []*set
	isDeployment bool
	bounds       bounds
	// err freezes the group, or keeps it from being offered.
	err error

	members []*machine
	// removing is the Machines that the count has been lowered for.
	removing map[types.UID]bool
}

// byController groups Machines by the UID of their set.
type byController map[types.UID][]*machine

func groupByController(machines []*machine) byController {
	grouped := byController{}
	for _, m := range machines {
		grouped[m.controller()] = append(grouped[m.controller()], m)
	}
	return grouped
}

// fill takes the Machines that the controller counts: those that fit the selector and are its own, or will be adopted.
func (p *pool) fill(machines byController) error {
	selector, err := p.selector()
	if err != nil {
		return err
	}
	var candidates []*machine
	for _, owner := range p.sets {
		candidates = append(candidates, machines[owner.UID]...)
	}
	if !selector.Empty() {
		candidates = append(candidates, machines[""]...)
	}
	p.members = slices.DeleteFunc(candidates, func(m *machine) bool {
		return m.Namespace != p.set.Namespace || !selector.Matches(labels.Set(m.Labels))
	})
	slices.SortFunc(p.members, func(a, b *machine) int { return cmp.Compare(a.Name, b.Name) })
	p.removing = map[types.UID]bool{}
	for _, uid := range strings.Fields(p.set.Annotations[removingKey]) {
		p.removing[types.UID(uid)] = true
	}
	return nil
}

func (p *pool) selector() (labels.Selector, error) {
	selector, err := metav1.LabelSelectorAsSelector(&p.set.Spec.Selector)
	if err != nil {
		return nil, fmt.Errorf("spec.selector: %w", err)
	}
	return selector, nil
}

func (p *pool) leaving(m *machine) bool { return m.DeletionTimestamp != nil || p.removing[m.UID] }

func (p *pool) where(keep func(*machine) bool) []*machine {
	return slices.DeleteFunc(slices.Clone(p.members), func(m *machine) bool { return !keep(m) })
}

// staying is the Machines that fill the count.
func (p *pool) staying() []*machine { return p.where(func(m *machine) bool { return !p.leaving(m) }) }
