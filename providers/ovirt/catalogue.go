package ovirt

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/ovirt/go-ovirt"
	"golang.org/x/sync/errgroup"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// catalogueLife is how soon a new template version, or a missing one put right, is noticed.
const catalogueLife = time.Minute

// catalogue is each group's plan, as of one time. It never changes.
type catalogue struct {
	readAt time.Time
	plans  map[string]*plan
}

// refreshCatalogue keeps a plan through a passing fault. Any other fault stops only the growth of the groups that it touches.
func (e *engine) refreshCatalogue(ctx context.Context) *catalogue {
	old := e.catalogue.Load()
	if old != nil && time.Since(old.readAt) < catalogueLife {
		return old
	}
	lookUp, fresh := &lookup{ctx: ctx, api: e.api}, &catalogue{readAt: time.Now(), plans: map[string]*plan{}}
	var planning errgroup.Group
	planning.SetLimit(8)
	for name, group := range e.groups {
		p := &plan{}
		fresh.plans[name] = p
		planning.Go(func() error {
			if p.err = p.resolve(lookUp, group); errors.Is(p.err, providers.ErrUnavailable) && old != nil {
				*p = *old.plans[name]
			}
			return nil
		})
	}
	_ = planning.Wait() // each error is kept with its plan
	return fresh
}

// lookup reads each list once, however many groups ask for it.
type lookup struct {
	ctx   context.Context
	api   *client
	lists sync.Map
}

// pending is not a sync.OnceValues, since waiting on that would stop the clock of testing/synctest.
type pending[T any] struct {
	done  chan struct{}
	value *T
	err   error
}

func list[T any](l *lookup, path, rootName string, read func(*sdk.XMLReader, *xml.StartElement) (*T, error)) (*T, error) {
	stored, begun := l.lists.LoadOrStore(path, &pending[T]{done: make(chan struct{})})
	p := stored.(*pending[T])
	if !begun {
		p.value, p.err = get(l.ctx, l.api, path, rootName, read)
		close(p.done)
	}
	<-p.done
	return p.value, p.err
}

type named interface {
	Id() (string, bool)
	Name() (string, bool)
}

// matching finds objects by id, else by name, else by name in any letter case.
func matching[T named](all []T, wanted string) []T {
	for _, matches := range []func(T) bool{
		func(one T) bool { return strings.EqualFold(field(one.Id()), wanted) },
		func(one T) bool { return field(one.Name()) == wanted },
		func(one T) bool { return strings.EqualFold(field(one.Name()), wanted) },
	} {
		if found := slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !matches(one) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

func only[T any](found []T, key, wanted string) (one T, err error) {
	switch len(found) {
	case 0:
		return one, providers.Errorf(providers.ErrNotFound, "%s: the engine shows our user no %q that this group can use", key, wanted)
	case 1:
		return found[0], nil
	}
	return one, providers.Errorf(providers.ErrInvalid, "%s: %d are called %q; give the id", key, len(found), wanted)
}

// pickTemplate chooses as the engine would: within the cluster's data center, the highest version.
func pickTemplate(templates []*sdk.Template, clusters []*sdk.Cluster, cluster *sdk.Cluster, group *GroupConfig) (*sdk.Template, error) {
	dataCenter := func(c *sdk.Cluster) string { return field(part(c.DataCenter()).Id()) }
	version := func(t *sdk.Template) int64 { return field(part(t.Version()).VersionNumber()) }
	found := slices.DeleteFunc(matching(templates, group.Template), func(t *sdk.Template) bool {
		return slices.ContainsFunc(clusters, func(home *sdk.Cluster) bool {
			return field(home.Id()) == field(part(t.Cluster()).Id()) && dataCenter(home) != dataCenter(cluster)
		})
	})
	var highest int64
	for _, template := range found {
		highest = max(highest, version(template))
	}
	wanted, key := cmp.Or(int64(group.TemplateVersion), highest), "template"
	if group.TemplateVersion > 0 {
		key = "template and templateVersion"
	}
	return only(slices.DeleteFunc(found, func(t *sdk.Template) bool { return version(t) != wanted }), key, group.Template)
}
