package baremetal

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bougou/go-ipmi/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
)

// The protocols that a BMC may speak.
const (
	https     = "https"
	plainHTTP = "http"
	ipmi      = "ipmi"
)

const serviceRoot = "/redfish/v1"

var (
	defaultPorts   = map[string]int{https: 443, plainHTTP: 80, ipmi: 623}
	redfishSchemes = []string{"redfish", "redfish-virtualmedia", "redfish-uefihttp", "idrac-redfish", "idrac-virtualmedia", "ilo5-redfish", "ilo5-virtualmedia"}
	privileges     = map[string]types.PrivilegeLevel{"ADMINISTRATOR": types.PrivilegeLevelAdministrator, "OPERATOR": types.PrivilegeLevelOperator}
)

// Address is where a host's BMC is, spelled as Metal3 spells it.
type Address struct {
	protocol, host string
	port           int
	// system is the path of a Redfish system. Empty means the BMC's only one.
	system    string
	privilege types.PrivilegeLevel
}

// UnmarshalText implements encoding.TextUnmarshaler. Its errors leave out the text, which may hold a password.
func (a *Address) UnmarshalText(text []byte) error {
	spelled := strings.TrimSpace(string(text))
	if ip, err := netip.ParseAddr(spelled); err == nil && ip.Is6() {
		spelled = "[" + spelled + "]"
	}
	if !strings.Contains(spelled, "://") {
		spelled = "ipmi://" + spelled
	}
	if strings.Contains(spelled, "@") {
		return errors.New("must not hold a user or password; give those under credentials")
	}
	parsed, err := url.Parse(spelled)
	if err != nil {
		return errors.New("is not an address such as redfish://10.0.0.5/redfish/v1/Systems/1, ipmi://10.0.0.5:623 or ipmi://[fd00::5]")
	}
	*a = Address{host: strings.ToLower(parsed.Hostname())}
	if ip, err := netip.ParseAddr(a.host); err == nil && len(validation.IsValidLabelValue(ip.Zone())) == 0 {
		a.host = ip.String()
	} else if len(validation.IsDNS1123Subdomain(strings.NewReplacer("_", "-").Replace(strings.TrimSuffix(a.host, ".")))) > 0 {
		return errors.New("has no valid host name or IP address; an IPv6 address goes in brackets")
	}
	switch driver, transport, _ := strings.Cut(parsed.Scheme, "+"); {
	case parsed.Scheme == ipmi || parsed.Scheme == "libvirt":
		err = a.setIPMI(parsed)
	case slices.Contains(redfishSchemes, driver) && slices.Contains([]string{"", https, plainHTTP}, transport):
		err = a.setRedfish(parsed, cmp.Or(transport, https))
	default:
		err = fmt.Errorf("the scheme %.30q is not ipmi, or one of %s with an optional +http", parsed.Scheme, strings.Join(redfishSchemes, ", "))
	}
	if err != nil {
		return err
	}
	if a.port, err = strconv.Atoi(cmp.Or(parsed.Port(), strconv.Itoa(defaultPorts[a.protocol]))); err != nil || a.port < 1 || a.port > 65535 {
		return errors.New("the port must be from 1 to 65535")
	}
	return nil
}

func (a *Address) setIPMI(parsed *url.URL) error {
	level, named := strings.CutPrefix(strings.ToUpper(cmp.Or(parsed.RawQuery, "privilegelevel=ADMINISTRATOR")), "PRIVILEGELEVEL=")
	privilege, known := privileges[level]
	switch {
	case strings.Trim(parsed.Path, "/") != "":
		return errors.New("an IPMI address has no path; for Redfish, begin with redfish://")
	case !named || !known:
		return errors.New("the only options are ?privilegelevel=OPERATOR and ?privilegelevel=ADMINISTRATOR")
	}
	a.protocol, a.privilege = ipmi, privilege
	return nil
}

func (a *Address) setRedfish(parsed *url.URL, protocol string) error {
	a.protocol = protocol
	switch system := path.Clean("/" + parsed.EscapedPath()); {
	case parsed.RawQuery != "" || parsed.Fragment != "":
		return errors.New("a Redfish address takes no options")
	case system == "/" || strings.EqualFold(system, serviceRoot) || strings.EqualFold(system, systemsPath):
	case !strings.HasPrefix(strings.ToLower(system), serviceRoot+"/"):
		return errors.New("the path must be a system's, such as /redfish/v1/Systems/1, or be left out")
	default:
		a.system = serviceRoot + system[len(serviceRoot):]
	}
	return nil
}

// device names the BMC itself, which on the usual ports is the same whatever the protocol.
func (a Address) device() string {
	if a.port != defaultPorts[a.protocol] {
		return net.JoinHostPort(a.host, strconv.Itoa(a.port))
	}
	return a.bracketed()
}

func (a Address) bracketed() string {
	return strings.TrimSuffix(net.JoinHostPort(a.host, ""), ":")
}
