package machinesim

import (
	"context"
	"errors"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/outrigger-autoscaler/outrigger/internal/pause"
)

// ReactionTime is how long the Controller takes to act on a change.
const ReactionTime = 50 * time.Millisecond

// Fields is an object, or a merge patch of one.
type Fields = map[string]any

type object = unstructured.Unstructured

// Controller stands in for the deployment, set and machine controllers. It
// works through the Kubernetes API alone, so it runs on a real API server too.
type Controller struct {
	client  dynamic.Interface
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	wake    chan struct{}
	// turn is held for a round of work. It is a channel because synctest cannot wait on a mutex.
	turn chan struct{}

	mu     sync.Mutex
	sets   map[string]Set
	serial int
	drain  Drainer

	held, setsHeld bool
}

// StartController runs until it is closed or ctx ends.
func StartController(ctx context.Context, config *rest.Config, apis ...API) (*Controller, error) {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	c := &Controller{client: client, wake: make(chan struct{}, 1), turn: make(chan struct{}, 1), sets: map[string]Set{}}
	c.ctx, c.stop = context.WithCancel(ctx)
	for _, api := range apis {
		for _, kind := range api.reconciled() {
			c.running.Go(func() { c.watch(kind) })
		}
	}
	c.running.Go(func() { c.run(apis) })
	return c, nil
}

// Close stops the Controller.
func (c *Controller) Close() {
	c.stop()
	c.running.Wait()
}

// Hold keeps the Controller from acting, as when it is down or behind.
func (c *Controller) Hold(on bool) {
	c.mu.Lock()
	c.held = on
	c.mu.Unlock()
	c.rouse()
}

// HoldSets is Hold for sets and deployments alone. Machines have a controller of their own, and still come up and go.
func (c *Controller) HoldSets(on bool) {
	c.mu.Lock()
	c.setsHeld = on
	c.mu.Unlock()
	c.rouse()
}

func (c *Controller) rouse() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *Controller) watch(kind Kind) {
	for wait := time.Duration(0); pause.For(c.ctx, wait); wait = ReactionTime {
		if stream, err := c.client.Resource(kind.Resource()).Watch(c.ctx, metav1.ListOptions{}); err == nil {
			for range stream.ResultChan() {
				c.rouse()
			}
			stream.Stop()
		}
	}
}

func (c *Controller) run(apis []API) {
	for wait := time.Hour; ; {
		select {
		case <-c.wake:
		case <-time.After(wait):
		case <-c.ctx.Done():
		}
		if !pause.For(c.ctx, ReactionTime) {
			return
		}
		c.turn <- struct{}{}
		c.mu.Lock()
		held, setsHeld := c.held, c.setsHeld
		c.mu.Unlock()
		wait = time.Hour
		for _, api := range apis {
			if r := (&round{Controller: c, api: api, wait: wait}); !held {
				var err error
				if !setsHeld {
					err = errors.Join(r.deployments(), r.machineSets())
				}
				if errors.Join(err, r.machines()) != nil {
					r.lookAgain(ReactionTime)
				}
				wait = r.wait
			}
		}
		<-c.turn
	}
}

// round is one pass over an API's objects.
type round struct {
	*Controller
	api  API
	wait time.Duration
}

func (r *round) lookAgain(after time.Duration) { r.wait = min(r.wait, after) }

func (c *Controller) in(kind Kind, namespace string) dynamic.ResourceInterface {
	return c.client.Resource(kind.Resource()).Namespace(namespace)
}

func (c *Controller) all(kind Kind, namespace, selector string) ([]object, error) {
	listed, err := c.in(kind, namespace).List(c.ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	return listed.Items, nil
}

// Create makes any object, with its status.
func (c *Controller) Create(kind Kind, namespace, name string, fields Fields) error {
	_, err := c.create(kind, namespace, name, fields)
	return err
}

func (c *Controller) create(kind Kind, namespace, name string, fields Fields) (*object, error) {
	made := &object{}
	if err := made.UnmarshalJSON(encode(with(fields, Fields{"apiVersion": kind.apiVersion(), "kind": kind.Kind}))); err != nil {
		return nil, err
	}
	made.SetName(name)
	made, err := c.in(kind, namespace).Create(c.ctx, made, metav1.CreateOptions{})
	if err == nil && fields["status"] != nil {
		err = c.Patch(kind, namespace, name, Fields{"status": fields["status"]})
	}
	return made, err
}

// Patch merges the fields into any object, and then its status. A nil value removes its key.
func (c *Controller) Patch(kind Kind, namespace, name string, fields Fields) (err error) {
	if fields["spec"] != nil || fields["metadata"] != nil {
		_, err = c.in(kind, namespace).Patch(c.ctx, name, types.MergePatchType, encode(fields), metav1.PatchOptions{})
	}
	if err == nil && fields["status"] != nil {
		_, err = c.in(kind, namespace).Patch(c.ctx, name, types.MergePatchType, encode(Fields{"status": fields["status"]}), metav1.PatchOptions{}, "status")
	}
	return err
}

// Delete deletes any object.
func (c *Controller) Delete(kind Kind, namespace, name string) error {
	return c.in(kind, namespace).Delete(c.ctx, name, metav1.DeleteOptions{})
}
