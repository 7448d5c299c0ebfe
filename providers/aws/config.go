package aws

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"regexp"

	"k8s.io/utils/ptr"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// Config is one account and region.
type Config struct {
	// Region and Profile default to what the standard AWS chain finds.
	Region  string `yaml:"region"`
	Profile string `yaml:"profile"`
	// RoleARN is assumed with the chain's credentials, to reach another account.
	RoleARN    string    `yaml:"roleARN"`
	ExternalID string    `yaml:"externalID"`
	Endpoints  Endpoints `yaml:"endpoints"`
	// Overrides come from a --cloud-config file.
	Overrides []ServiceOverride `yaml:"-"`

	// Discover serves every group that any one of these selects.
	Discover []Selector `yaml:"discover"`
	// Groups are served whether or not they are discovered.
	Groups []GroupConfig `yaml:"groups"`
}

var regionForm = regexp.MustCompile(`^[a-z0-9-]*$`)

// Validate implements the config file's check.
func (c *Config) Validate() error {
	switch {
	case len(c.Discover)+len(c.Groups) == 0:
		return errors.New("no group is named or discovered; give groups or discover (--nodes or --node-group-auto-discovery)")
	case !regionForm.MatchString(c.Region):
		return fmt.Errorf("region: %q is not a lower-case region code such as us-east-1", c.Region)
	case c.ExternalID != "" && c.RoleARN == "":
		return errors.New("externalID has no use without roleARN")
	}
	if name, twice := providers.Repeated(c.Groups, func(group GroupConfig) string { return group.Name }); twice {
		return fmt.Errorf("group %q is named twice", name)
	}
	return nil
}

// Endpoints replace AWS's own, and those of the AWS_ENDPOINT_URL variables.
type Endpoints struct {
	AutoScaling Endpoint `yaml:"autoscaling"`
	EC2         Endpoint `yaml:"ec2"`
	EKS         Endpoint `yaml:"eks"`
	STS         Endpoint `yaml:"sts"`
}

// Endpoint is a service's base URL.
type Endpoint string

// UnmarshalText implements encoding.TextUnmarshaler. Its errors leave out the text, which may hold a password.
func (e *Endpoint) UnmarshalText(text []byte) error {
	switch parsed, err := url.Parse(string(text)); {
	case err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http":
		return errors.New("must be a URL that begins with https:// or http://")
	case parsed.User != nil || parsed.RawQuery != "":
		return errors.New("must not hold a user, password or query")
	}
	*e = Endpoint(text)
	return nil
}

// Selector selects the groups that have all of these tags. An empty value asks only for the key.
type Selector struct {
	Tags map[string]string `yaml:"tags"`
}

// Validate implements the config file's check.
func (s *Selector) Validate() error {
	if _, blank := s.Tags[""]; blank || len(s.Tags) == 0 {
		return errors.New("tags: name at least one tag, and no empty key; otherwise every group in the account would be scaled")
	}
	return nil
}

func (s *Selector) selects(tags map[string]string) bool {
	for key, wanted := range s.Tags {
		if value, has := tags[key]; !has || wanted != "" && value != wanted {
			return false
		}
	}
	return true
}

// GroupConfig names an Auto Scaling group. What it declares beats the group's tags.
type GroupConfig struct {
	Name string `yaml:"name"`
	// Min and Max narrow the group's own bounds.
	Min                *int `yaml:"min"`
	Max                *int `yaml:"max"`
	providers.Declared `yaml:",inline"`
}

// Validate implements the config file's check.
func (g *GroupConfig) Validate() error {
	switch least, most := g.bounds(); {
	case g.Name == "" || len(g.Name) > 255:
		return errors.New("name: the Auto Scaling group's name is required, and has at most 255 characters")
	case least < 0 || most < 0:
		return errors.New("min and max must not be negative")
	case least > most:
		return fmt.Errorf("min (%d) is above max (%d)", least, most)
	}
	return g.Declared.Validate()
}

func (g *GroupConfig) bounds() (least, most int) {
	return ptr.Deref(g.Min, 0), ptr.Deref(g.Max, math.MaxInt32)
}
