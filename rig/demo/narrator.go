package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/outrigger-autoscaler/outrigger/rig"
	"github.com/outrigger-autoscaler/outrigger/rig/kube"
)

// patience only ends a chapter that would never end.
const patience = 2 * time.Minute

// narrator prints the core's events as they come, and the cluster after each chapter.
type narrator struct {
	*rig.Rig
	out   io.Writer
	began time.Time
	told  map[string]bool
	err   error
}

func (n *narrator) printf(format string, args ...any) {
	if n.err == nil {
		_, n.err = fmt.Fprintf(n.out, format, args...)
	}
}

func (n *narrator) chapter(title string, over func() bool) {
	n.printf("\n== %s\n", title)
	for began := time.Now(); n.err == nil && !over(); time.Sleep(tick) {
		if n.events(); time.Since(began) > patience {
			n.err = fmt.Errorf("still waiting after %s: %s", patience, title)
		}
	}
	time.Sleep(5 * tick) // for the last events, and for the reader
	n.events()
	n.draw()
}

// events leaves out what each pending pod is told, which would drown the rest.
func (n *narrator) events() {
	events := kube.All[*corev1.Event](n.Cluster)
	slices.SortFunc(events, func(a, b *corev1.Event) int {
		return cmp.Or(cmp.Compare(len(a.ResourceVersion), len(b.ResourceVersion)), cmp.Compare(a.ResourceVersion, b.ResourceVersion))
	})
	for _, event := range events {
		about, text := event.InvolvedObject, event.Message
		if n.told[event.Name] || about.Kind == "Pod" && event.Reason != "ScaleDown" {
			continue
		}
		if n.told[event.Name] = true; about.Kind != "ConfigMap" {
			text = about.Name + ": " + text
		}
		text, _, _ = strings.Cut(text, " in the Availability Zone")
		n.printf("%5.1fs  %s\n", event.LastTimestamp.Sub(n.began).Seconds(), text)
	}
}

func (n *narrator) draw() {
	for _, machine := range n.Machines() {
		var apps []string
		for _, pod := range n.PodsOn(machine.Name) {
			if kube.Serving(pod) {
				apps = append(apps, "["+pod.Labels["app"]+"]")
			}
		}
		n.printf("        %-14s %-20s %s\n", machine.Group, machine.Name, strings.Join(apps, " "))
	}
}
