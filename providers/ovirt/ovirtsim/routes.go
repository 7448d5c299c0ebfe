package ovirtsim

import (
	"cmp"
	"crypto/rand"
	"encoding/xml"
	"fmt"
	"net/http"
	"strings"
	"time"
)

const (
	apiPath     = "/ovirt-engine/api"
	sessionIdle = 30 * time.Minute
)

// Op is a kind of request, as an http.ServeMux pattern.
type Op string

// The operations.
const (
	Login              Op = "POST /ovirt-engine/sso/oauth/token"
	Root               Op = "GET " + apiPath
	ListClusters       Op = "GET " + apiPath + "/clusters"
	ListTemplates      Op = "GET " + apiPath + "/templates"
	ListTemplateDisks  Op = "GET " + apiPath + "/templates/{id}/diskattachments"
	ListInstanceTypes  Op = "GET " + apiPath + "/instancetypes"
	ListAffinityGroups Op = "GET " + apiPath + "/clusters/{id}/affinitygroups"
	ListAffinityVMs    Op = "GET " + apiPath + "/clusters/{id}/affinitygroups/{group}/vms"
	JoinAffinityGroup  Op = "POST " + apiPath + "/clusters/{id}/affinitygroups/{group}/vms"
	ListVMs            Op = "GET " + apiPath + "/vms"
	Create             Op = "POST " + apiPath + "/vms"
	GetVM              Op = "GET " + apiPath + "/vms/{id}"
	Update             Op = "PUT " + apiPath + "/vms/{id}"
	Remove             Op = "DELETE " + apiPath + "/vms/{id}"
	Start              Op = "POST " + apiPath + "/vms/{id}/start"
	Shutdown           Op = "POST " + apiPath + "/vms/{id}/shutdown"
	Stop               Op = "POST " + apiPath + "/vms/{id}/stop"
	ListDisks          Op = "GET " + apiPath + "/vms/{id}/diskattachments"
	Detach             Op = "DELETE " + apiPath + "/vms/{id}/diskattachments/{disk}"
)

// Writes are the operations that change something.
var Writes = []Op{Create, Update, JoinAffinityGroup, Start, Shutdown, Stop, Detach, Remove}

type request struct {
	*http.Request
	body   []byte
	entity entityXML
}

type handler func(*Sim, *request) reply

var handlers = map[Op]handler{
	Login:              (*Sim).login,
	Root:               func(*Sim, *request) reply { return document(http.StatusOK, "api", entityXML{}) },
	ListClusters:       (*Sim).listClusters,
	ListTemplates:      (*Sim).listTemplates,
	ListTemplateDisks:  (*Sim).listTemplateDisks,
	ListInstanceTypes:  (*Sim).listInstanceTypes,
	ListAffinityGroups: (*Sim).listAffinityGroups,
	ListAffinityVMs:    (*Sim).affinityMembers,
	JoinAffinityGroup:  (*Sim).affinityMembers,
	ListVMs:            (*Sim).listVMs,
	Create:             (*Sim).create,
	GetVM:              onVM((*Sim).getVM),
	Update:             onVM((*Sim).update),
	Remove:             onVM((*Sim).remove),
	Start:              onVM((*Sim).start),
	Shutdown:           onVM((*Sim).shutdown),
	Stop:               onVM((*Sim).stop),
	ListDisks:          onVM((*Sim).listDisks),
	Detach:             onVM((*Sim).detach),
}

func onVM(handle func(*Sim, *request, *VM) reply) handler {
	return func(s *Sim, r *request) reply {
		if vm := s.vms[strings.ToLower(r.PathValue("id"))]; vm != nil {
			return handle(s, r, vm)
		}
		return notFound
	}
}

func (s *Sim) login(r *request) reply {
	if r.FormValue("grant_type") != "password" || r.FormValue("scope") != "ovirt-app-api" || r.FormValue("username") != Username || r.FormValue("password") != s.password {
		return text(http.StatusBadRequest, "application/json", `{"error_code":"access_denied","error":"Cannot authenticate user: Unable to log in."}`)
	}
	token := rand.Text()
	s.tokens[token] = time.Now()
	return text(http.StatusOK, "application/json", fmt.Sprintf(`{"access_token":%q,"scope":"ovirt-app-api","exp":"9223372036854775807","token_type":"bearer"}`, token))
}

// answer runs under the lock.
func (s *Sim) answer(op Op, r *request) reply {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	refusal, refused := s.faults.Refuse[op]
	switch {
	case s.faults.Page != 0 || refused && refusal.Detail == "":
		return page(cmp.Or(s.faults.Page, refusal.Status))
	case op == Login:
		return s.login(r)
	case time.Since(s.tokens[token]) > sessionIdle:
		return page(http.StatusUnauthorized)
	}
	s.tokens[token] = time.Now()
	if r.Method == http.MethodPost || r.Method == http.MethodPut {
		if err := xml.Unmarshal(r.body, &r.entity); err != nil {
			return fault(http.StatusBadRequest, "Request syntactically incorrect.", fmt.Sprintf("%v in %s", err, r.body))
		}
	}
	result := fault(refusal.Status, failed, refusal.Detail)
	if !refused {
		result = handlers[op](s, r)
	}
	if result.fault != nil && (op == Start || op == Shutdown || op == Stop) {
		return document(result.status, "action", entityXML{Status: "failed", Fault: result.fault})
	}
	return result
}
