package aws

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/ini.v1"
)

// ServiceOverride sends one service's calls in one region elsewhere.
type ServiceOverride struct {
	Service, Region string
	URL             Endpoint
	SigningRegion   string
}

// ParseCloudConfig reads the ServiceOverride sections of the stock autoscaler's
// INI file. The cloud controller may share it, so its Global section is passed over.
func ParseCloudConfig(text []byte) ([]ServiceOverride, error) {
	file, err := ini.LoadSources(ini.LoadOptions{InsensitiveKeys: true, AllowNonUniqueSections: true, AllowShadows: true, KeyValueDelimiters: "="}, text)
	if err != nil {
		// The parser quotes the line, and the wrong file may have been given: a secret one.
		return nil, errors.New(`not an INI file of [ServiceOverride "name"] sections with key = value lines`)
	}
	var overrides []ServiceOverride
	for _, section := range file.Sections() {
		name := strings.ToLower(strings.TrimSpace(section.Name()))
		switch {
		case name == "global", section.Name() == ini.DefaultSection && len(section.Keys()) == 0:
			continue
		case section.Name() == ini.DefaultSection:
			return nil, errors.New(`there are keys before the first [ServiceOverride "name"] section`)
		case !strings.HasPrefix(name, "serviceoverride"):
			return nil, fmt.Errorf(`[%s]: unknown section; expected [ServiceOverride "name"] or [Global]`, section.Name())
		}
		override, err := parseOverride(section)
		if err != nil {
			return nil, fmt.Errorf("[%s]: %w", section.Name(), err)
		}
		if slices.ContainsFunc(overrides, func(o ServiceOverride) bool { return o.Service == override.Service && o.Region == override.Region }) {
			return nil, fmt.Errorf("[%s]: %s in %s is overridden twice", section.Name(), override.Service, override.Region)
		}
		overrides = append(overrides, override)
	}
	return overrides, nil
}

// An override that matches nothing sends the calls to AWS itself. Only its form
// can be checked, since a shared file names services that are not used here.
var serviceForm = regexp.MustCompile(`^[a-z0-9]+([.-][a-z0-9]+)*$`)

func parseOverride(section *ini.Section) (ServiceOverride, error) {
	var override ServiceOverride
	var signingName string
	for _, key := range section.Keys() {
		if len(key.ValueWithShadows()) > 1 {
			return override, fmt.Errorf("%s has two values", key.Name())
		}
		value := strings.TrimSpace(key.Value())
		switch lower := strings.ToLower(value); key.Name() {
		case "service":
			override.Service = strings.ReplaceAll(lower, " ", "") // the SDK calls it Auto Scaling
		case "region":
			override.Region = lower
		case "signingregion":
			override.SigningRegion = lower
		case "signingname":
			signingName = lower
		case "signingmethod":
			if lower != "" && lower != "v4" {
				return override, errors.New("SigningMethod: only v4 is supported")
			}
		case "url":
			if err := override.URL.UnmarshalText([]byte(value)); err != nil {
				return override, fmt.Errorf("URL: %w", err)
			}
		default:
			return override, fmt.Errorf("unknown key %.40q; expected Service, Region, URL, SigningRegion, SigningMethod or SigningName", key.Name())
		}
	}
	switch {
	case override.Service == "" || override.Region == "" || override.URL == "":
		return override, errors.New("each of Service, Region and URL is required")
	case !serviceForm.MatchString(override.Service):
		return override, fmt.Errorf("the Service %.40q is not a name such as autoscaling, ec2 or eks", override.Service)
	case !regionForm.MatchString(override.Region):
		return override, fmt.Errorf("the Region %.40q is not a region code such as us-east-1", override.Region)
	case signingName != "" && signingName != override.Service:
		return override, errors.New("SigningName: only the service's own name is supported")
	}
	return override, nil
}
