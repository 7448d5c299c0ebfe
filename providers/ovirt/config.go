package ovirt

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/fleet"
)

const (
	apiPath = "/ovirt-engine/api"
	// maxGroupSize keeps a group's record well inside one ConfigMap.
	maxGroupSize = 5000
	leastMemory  = 256 << 20
	mostMemory   = 64 << 40
	mostCPUs     = 4096
)

// Config is one engine.
type Config struct {
	URL          Address `yaml:"url"`
	Username     string  `yaml:"username"`
	PasswordFile string  `yaml:"passwordFile"`
	PasswordEnv  string  `yaml:"passwordEnv"`
	// CAFile replaces the system's roots.
	CAFile     string `yaml:"caFile"`
	fleet.Pace `yaml:",inline"`
	Groups     []GroupConfig `yaml:"groups"`

	// Password and Transport are for an engine simulated in this process. No file can set them.
	Password  string            `yaml:"-"`
	Transport http.RoundTripper `yaml:"-"`
}

// Validate implements the config file's check.
func (c *Config) Validate() error {
	switch {
	case c.URL == "":
		return errors.New("url: the engine's address is required, as in https://engine.example.com")
	case !strings.Contains(c.Username, "@"):
		return errors.New("username: a name with its profile is required, as in outrigger@internal")
	case c.Password == "" && (c.PasswordFile == "") == (c.PasswordEnv == ""):
		return errors.New("give exactly one of passwordFile and passwordEnv")
	case len(c.Groups) == 0:
		return errors.New("groups: at least one is required")
	}
	if name, twice := providers.Repeated(c.Groups, func(g GroupConfig) string { return strings.ToLower(g.Name) }); twice {
		return fmt.Errorf("group %q is named twice", name)
	}
	return c.Pace.Validate()
}

// Address is an engine's scheme and host.
type Address string

// UnmarshalText implements encoding.TextUnmarshaler. Its errors leave out the text, which may hold a password.
func (a *Address) UnmarshalText(text []byte) error {
	parsed, err := url.Parse(string(text))
	switch {
	case err != nil || parsed.Scheme != "https" || parsed.Hostname() == "":
		return errors.New("must be a URL that begins with https://")
	case parsed.User != nil || parsed.RawQuery != "":
		return errors.New("must not hold a user, password or query")
	case !slices.Contains([]string{"", "/ovirt-engine", apiPath}, strings.ToLower(strings.TrimRight(parsed.Path, "/"))):
		return errors.New("must have no path, or " + apiPath)
	}
	*a = Address("https://" + parsed.Host)
	return nil
}

// GroupConfig is a set of like VMs.
type GroupConfig struct {
	Name string `yaml:"name"`
	Min  int    `yaml:"min"`
	Max  int    `yaml:"max"`

	// Cluster, Template, InstanceType and AffinityGroups are names or ids.
	Cluster  string `yaml:"cluster"`
	Template string `yaml:"template"`
	// TemplateVersion defaults to the highest.
	TemplateVersion int      `yaml:"templateVersion"`
	AffinityGroups  []string `yaml:"affinityGroups"`

	// What these leave open is the template's own.
	InstanceType string              `yaml:"instanceType"`
	CPU          *Topology           `yaml:"cpu"`
	Memory       *providers.Quantity `yaml:"memory"`

	// CloneDisks copies the template's disks. Otherwise they are thin.
	CloneDisks bool `yaml:"cloneDisks"`
	// NamePrefix begins each VM's name. It defaults to the names of the Kubernetes cluster and the group.
	NamePrefix         string `yaml:"namePrefix"`
	UserData           `yaml:",inline"`
	providers.Declared `yaml:",inline"`
}

var (
	groupNameForm  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._/-]{0,62}$`)
	namePrefixForm = regexp.MustCompile(fmt.Sprintf(`^[A-Za-z0-9][A-Za-z0-9-]{0,%d}$`, maxNamePrefix-1))
)

// Validate implements the config file's check.
func (g *GroupConfig) Validate() error {
	switch {
	case !groupNameForm.MatchString(g.Name):
		return errors.New("name: is required, and has at most 63 letters, digits and any of . _ / -")
	case g.Max < 1 || g.Max > maxGroupSize:
		return fmt.Errorf("max: is required, from 1 to %d", maxGroupSize)
	case g.Min < 0 || g.Min > g.Max:
		return fmt.Errorf("min: must be from 0 to max (%d), not %d", g.Max, g.Min)
	case g.Cluster == "":
		return errors.New("cluster: the name or id of an oVirt cluster is required")
	case g.Template == "":
		return errors.New("template: a template's name or id is required")
	case g.TemplateVersion < 0:
		return errors.New("templateVersion: must not be negative")
	case g.InstanceType != "" && (g.CPU != nil || g.Memory != nil):
		return errors.New("instanceType: the engine lets it overrule cpu and memory; give either it or those")
	case g.Memory != nil && (g.Memory.CmpInt64(leastMemory) < 0 || g.Memory.CmpInt64(mostMemory) > 0):
		return fmt.Errorf("memory: %s is counted in bytes, and must be from 256Mi to 64Ti; write the unit, as in 8Gi", &g.Memory.Quantity)
	case g.NamePrefix != "" && !namePrefixForm.MatchString(g.NamePrefix):
		return fmt.Errorf("namePrefix: begins a host name, so it has at most %d letters, digits and hyphens", maxNamePrefix)
	}
	return errors.Join(g.Declared.Validate(), g.validateUserData())
}

// Topology is a VM's processors. A part that is left out is 1.
type Topology struct {
	Sockets int `yaml:"sockets"`
	Cores   int `yaml:"cores"`
	Threads int `yaml:"threads"`
}

// Validate implements the config file's check.
func (t *Topology) Validate() error {
	if min(t.Sockets, t.Cores, t.Threads) < 0 || *t == (Topology{}) || max(t.Sockets, t.Cores, t.Threads) > mostCPUs || t.count() > mostCPUs {
		return fmt.Errorf("sockets, cores and threads must multiply to a number from 1 to %d", mostCPUs)
	}
	return nil
}

func (t Topology) parts() (sockets, cores, threads int64) {
	return int64(cmp.Or(t.Sockets, 1)), int64(cmp.Or(t.Cores, 1)), int64(cmp.Or(t.Threads, 1))
}

func (t Topology) count() int64 {
	sockets, cores, threads := t.parts()
	return sockets * cores * threads
}
