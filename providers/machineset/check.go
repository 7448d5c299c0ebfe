package machineset

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// Check implements providers.Checker. Roles are given by namespace and kind, so one group stands for each of those.
func (p *Provider) Check(ctx context.Context) (findings []providers.Finding) {
	pools, _, err := p.survey(ctx)
	if err != nil {
		return []providers.Finding{{Fault: true, Message: err.Error()}}
	}
	type role struct {
		api          *machineAPI
		namespace    string
		isDeployment bool
	}
	tried := map[role]bool{}
	for _, pool := range pools {
		if needed := (role{pool.api, pool.set.Namespace, pool.isDeployment}); pool.err == nil && !tried[needed] {
			tried[needed] = true
			for _, err := range pool.tryWrites(ctx) {
				if errors.Is(err, providers.ErrDenied) {
					findings = append(findings, providers.Finding{Fault: true, Message: "groups such as " + pool.set.id() + " lack a permission: " + err.Error()})
				}
			}
		}
	}
	return findings
}

func (p *pool) tryWrites(ctx context.Context) []error {
	live, err := p.readSet(ctx)
	if err != nil {
		return []error{err}
	}
	// Permission is checked before the object is looked for.
	namespace, noMachine := p.set.Namespace, "outrigger-check-"+strings.ToLower(rand.Text())
	return []error{
		live.setAPI.dryRun(ctx, http.MethodPatch, namespace, p.set.Name),
		live.machineAPI.dryRun(ctx, http.MethodPatch, namespace, noMachine),
		live.machineAPI.dryRun(ctx, http.MethodDelete, namespace, noMachine),
	}
}

func (e *endpoint[T, P]) dryRun(ctx context.Context, method, namespace, name string) error {
	request := e.request(method, namespace).Name(name).Param("dryRun", metav1.DryRunAll)
	if method == http.MethodPatch {
		request.SetHeader("Content-Type", string(types.MergePatchType)).Body([]byte("{}"))
	}
	return translate(request.Do(ctx).Error(), strings.ToLower(method), e.resource.String())
}
