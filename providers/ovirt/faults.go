package ovirt

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/ovirt/go-ovirt"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// A fault has no code, only text, and 409 stands for all of these and for every passing lock.
// The first that matches counts; any other 409 is retried until its phase times out.
var lastingFaults = []struct {
	fragments     []string
	code          string
	outOfCapacity bool
}{
	{[]string{"available memory is too low", "CPU cores", "negative affinity rules", "no hosts to use"}, "NoHostCapacity", true},
	{[]string{"Low disk space"}, "NoStorageCapacity", true},
	{[]string{"Not enough MAC addresses"}, "NoMACAddress", true},
	{[]string{"Quota has insufficient"}, "QuotaExceeded", true},
	{[]string{"no host that satisfies"}, "NoSuitableHost", false},
	{[]string{"name is already in use"}, "NameInUse", false},
}

var kindOfStatus = map[int]error{
	http.StatusBadRequest: providers.ErrInvalid,
	http.StatusForbidden:  providers.ErrDenied,
	http.StatusNotFound:   providers.ErrNotFound,
}

// checkReply gives a failed reply its kind. Only the engine's own 404 is
// ErrNotFound: while it restarts, its web server says the same in HTML.
func checkReply(method, resource string, status int, body []byte) error {
	reader, root := open(body)
	fault, failed := new(sdk.Fault), status >= http.StatusMultipleChoices
	switch name := root.Name.Local; {
	case name == "fault":
		read, err := sdk.XMLFaultReadOne(reader, root, "")
		fault, failed = part(read, err == nil), true
	case name == "action":
		action, err := sdk.XMLActionReadOne(reader, root, "")
		action = part(action, err == nil)
		fault, failed = part(action.Fault()), failed || err != nil || field(action.Status()) == "failed"
	case len(body) > 0 && (failed || name == "" || strings.EqualFold(name, "html")):
		return providers.Errorf(providers.ErrUnavailable, "%s %s: HTTP %d, with a page that is not the API's", method, resource, status)
	}
	if !failed {
		return nil
	}

	// The engine's fixed messages come as a list. Anything else may quote the request, with its user data.
	reason, detail := field(fault.Reason()), field(fault.Detail())
	if resource == "/vms" && method == http.MethodPost && (status >= http.StatusInternalServerError || !strings.HasPrefix(detail, "[")) {
		detail = ""
	}
	message := strings.TrimSpace(fmt.Sprintf("%s %s: HTTP %d %.100s %.1000s", method, resource, status, reason, detail))
	for _, known := range lastingFaults {
		if slices.ContainsFunc(known.fragments, func(fragment string) bool { return strings.Contains(detail, fragment) }) {
			return &providers.Failure{Code: known.code, Message: message, OutOfCapacity: known.outOfCapacity}
		}
	}
	if kind, known := kindOfStatus[status]; known {
		return providers.Errorf(kind, "%s", message)
	}
	return providers.Errorf(providers.ErrUnavailable, "%s", message)
}
