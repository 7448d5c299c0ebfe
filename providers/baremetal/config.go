package baremetal

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/outrigger-autoscaler/outrigger/internal/providerid"
	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet"
)

// maxHosts keeps a group's record within a ConfigMap.
const maxHosts = 1000

// Config is a set of installed hosts.
type Config struct {
	Access     `yaml:",inline"`
	fleet.Pace `yaml:",inline"`
	Groups     []GroupConfig `yaml:"groups"`

	// Transport carries Redfish to BMCs simulated in this process. No file can set it.
	Transport http.RoundTripper `yaml:"-"`
}

// Access is how to log in to a BMC. A host's beats its group's, which beats the back end's.
type Access struct {
	Credentials *Credentials `yaml:"credentials"`
	TLS         *TLS         `yaml:"tls"`
}

func (a Access) or(fallback Access) Access {
	return Access{cmp.Or(a.Credentials, fallback.Credentials), cmp.Or(a.TLS, fallback.TLS)}
}

// Validate implements the config file's check.
func (c *Config) Validate() error {
	if len(c.Groups) == 0 {
		return errors.New("groups: at least one is required")
	}
	if name, twice := providers.Repeated(c.Groups, func(g GroupConfig) string { return g.Name }); twice {
		return fmt.Errorf("group %q is named twice", name)
	}
	claims := claims{}
	for _, group := range c.Groups {
		for _, host := range group.Hosts {
			if host.or(group.Access).or(c.Access).Credentials == nil {
				return fmt.Errorf("credentials: none are given for host %s, its group or the back end", host.Name)
			}
			if err := claims.add(host); err != nil {
				return err
			}
		}
	}
	return c.Pace.Validate()
}

// claims maps each thing that only one host may have to the host that has it.
type claims map[string]string

func (c claims) add(host HostConfig) error {
	things := []string{"the name " + host.id(), "the Node " + host.nodeName(), "the providerID " + scheme + host.id()}
	if host.ProviderID != "" {
		// The server tells providerIDs apart by their scheme and last part.
		id := providerid.Parse(host.ProviderID)
		if own := "the providerID " + id.Scheme + "://" + id.Name; own != things[2] {
			things = append(things, own)
		}
	}
	// An address with no system means the only one, so it clashes with any other of its BMC.
	whole := "the BMC " + host.BMC.device()
	mine, rival := whole, "a system of "+whole
	if host.BMC.system != "" {
		mine, rival = "the system "+host.BMC.device()+strings.ToLower(host.BMC.system), whole
		c["a system of "+whole] = host.Name
	}
	if other, taken := c[rival]; taken {
		return fmt.Errorf("hosts %s and %s both have %s; if it has several systems, give each one's path", other, host.Name, whole)
	}
	for _, thing := range append(things, mine) {
		if other, taken := c[thing]; taken {
			return fmt.Errorf("hosts %s and %s both have %s", other, host.Name, thing)
		}
		c[thing] = host.Name
	}
	return nil
}

// GroupConfig is a list of hosts that can stand in for each other.
type GroupConfig struct {
	Name string `yaml:"name"`
	Min  int    `yaml:"min"`
	// Max defaults to the number of hosts.
	Max                *int         `yaml:"max"`
	Hosts              []HostConfig `yaml:"hosts"`
	Access             `yaml:",inline"`
	providers.Declared `yaml:",inline"`
}

// Validate implements the config file's check.
func (g *GroupConfig) Validate() error {
	switch {
	case g.Name == "" || len(g.Name) > 255:
		return errors.New("name: is required, and has at most 255 characters")
	case len(g.Hosts) == 0 || len(g.Hosts) > maxHosts:
		return fmt.Errorf("hosts: give from 1 to %d, not %d", maxHosts, len(g.Hosts))
	case g.Min < 0 || g.most() < 0:
		return errors.New("min and max must not be negative")
	case g.Min > len(g.Hosts):
		return fmt.Errorf("min (%d) is above the number of hosts (%d)", g.Min, len(g.Hosts))
	case g.Min > g.most():
		return fmt.Errorf("min (%d) is above max (%d)", g.Min, g.most())
	}
	return g.Declared.Validate()
}

func (g *GroupConfig) most() int { return *cmp.Or(g.Max, new(len(g.Hosts))) }

// HostConfig is one installed host, which joins the cluster when it boots.
type HostConfig struct {
	Name string  `yaml:"name"`
	BMC  Address `yaml:"bmc"`
	// ProviderID and NodeName are for a Node that is not baremetal://Name, or not called Name.
	ProviderID  string `yaml:"providerID"`
	NodeName    string `yaml:"nodeName"`
	Maintenance bool   `yaml:"maintenance"`
	Access      `yaml:",inline"`
}

// Validate implements the config file's check.
func (h *HostConfig) Validate() error {
	id := providerid.Parse(h.ProviderID)
	switch {
	case len(validation.IsDNS1123Subdomain(h.id())) > 0:
		return fmt.Errorf("name: %.80q is not a host name of letters, digits, hyphens and dots", h.Name)
	case len(validation.IsDNS1123Subdomain(h.nodeName())) > 0:
		return fmt.Errorf("nodeName: %.80q is not a Node's name of letters, digits, hyphens and dots", h.NodeName)
	case h.BMC.host == "":
		return errors.New("bmc: the address is required, as in redfish://10.0.0.5/redfish/v1/Systems/1 or ipmi://10.0.0.5")
	case h.ProviderID != "" && (id.Scheme == "" || id.Name == "" || strings.ContainsAny(h.ProviderID, " \t\r\n")):
		return fmt.Errorf("providerID: %.80q is not of the form metal3://namespace/host/machine", h.ProviderID)
	case h.TLS != nil && h.BMC.protocol != https:
		return errors.New("tls: has no use, since this BMC is not reached over HTTPS")
	}
	return nil
}

func (h *HostConfig) id() string { return strings.ToLower(h.Name) }

func (h *HostConfig) nodeName() string { return strings.ToLower(cmp.Or(h.NodeName, h.Name)) }
