package ovirt

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/ovirt/go-ovirt"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet"
)

const markVersion = "outrigger/v1"

// mark says whose a VM is and where it is heading. It is kept in the comment,
// which unlike a tag is stored by the create call itself. Its text is a stored format.
type mark struct {
	cluster, group string
	// vm is the VM's own id, so that a copy of the VM, comment and all, is not ours.
	vm   string
	goal fleet.Goal
}

func (m mark) String() string {
	return fmt.Sprintf("%s cluster=%s group=%s vm=%s goal=%s", markVersion, m.cluster, m.group, m.vm, m.goal)
}

// markOf reads a VM's mark, which people write too. Other words in the comment are
// passed over. With an error, the mark holds whatever could be read.
func markOf(vm *sdk.Vm) (mark, error) {
	words, values := strings.Fields(field(vm.Comment())), map[string][]string{}
	for _, word := range words {
		if key, value, is := strings.Cut(word, "="); is {
			values[strings.ToLower(key)] = append(values[strings.ToLower(key)], value)
		}
	}
	var err error
	one := func(key string) string {
		if len(values[key]) != 1 {
			err = fmt.Errorf("its mark must have %s= once", key)
			return ""
		}
		return values[key][0]
	}
	m := mark{cluster: one("cluster"), group: one("group"), vm: one("vm"), goal: fleet.Goal(strings.ToLower(one("goal")))}
	switch {
	case !slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, markVersion) }):
		return m, errors.New("its comment lacks the word " + markVersion)
	case err != nil:
		return m, err
	case !strings.EqualFold(m.vm, field(vm.Id())):
		return m, errors.New("its mark has the id of another VM")
	case !slices.Contains([]fleet.Goal{fleet.Starting, fleet.Running, fleet.Stopping}, m.goal):
		return m, errors.New("its mark's goal is not starting, running or stopping")
	}
	return m, nil
}

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]+`)

// searchForMarks finds all marks that have each of the texts, and perhaps others. The engine
// answers a search that it cannot parse with an empty list, so no punctuation goes into it.
func searchForMarks(texts ...string) string {
	search := "comment=*outrigger*"
	for _, text := range texts {
		search += " and comment=" + notAlphanumeric.ReplaceAllString(" "+text+" ", "*")
	}
	return "/vms?" + url.Values{"search": {search}, "case_sensitive": {"false"}}.Encode()
}

// ownVM is a VM that has just been seen to be ours.
type ownVM struct {
	*sdk.Vm
	id, path string
	goal     fleet.Goal
}

// own reads a VM afresh. It gives nil if there is none, and ErrForeign if it is not the group's.
func (e *engine) own(ctx context.Context, group, id string) (*ownVM, error) {
	path := "/vms/" + url.PathEscape(id)
	vm, err := get(ctx, e.api, path, "vm", func(reader *sdk.XMLReader, root *xml.StartElement) (*sdk.Vm, error) {
		return sdk.XMLVmReadOne(reader, root, "")
	})
	if errors.Is(err, providers.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	m, err := markOf(vm)
	if err != nil || m.cluster != e.clusterName || m.group != e.prefix+group {
		return nil, providers.Errorf(providers.ErrForeign, "VM %s is not marked as this group's", id)
	}
	return &ownVM{vm, id, path, m.goal}, nil
}

// goalWord knows all the spaces that strings.Fields does.
var goalWord = regexp.MustCompile(`(?i)(^|[\s\v\x{85}\pZ])goal=\pL+`)

// withGoal leaves the rest of the comment as it is.
func withGoal(comment string, goal fleet.Goal) string {
	return goalWord.ReplaceAllString(comment, "${1}goal="+string(goal))
}

func (e *engine) setGoal(ctx context.Context, vm *ownVM, goal fleet.Goal) error {
	if vm.goal == goal {
		return nil
	}
	var change sdk.Vm
	change.SetComment(escaped(withGoal(field(vm.Comment()), goal)))
	return send(ctx, e.api, http.MethodPut, vm.path, &change, sdk.XMLVmWriteOne)
}
