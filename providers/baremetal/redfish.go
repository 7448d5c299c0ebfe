package baremetal

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/common"
	"github.com/stmcginnis/gofish/redfish"

	"github.com/outrigger-autoscaler/outrigger/providers/fleet"
)

const (
	systemsPath = serviceRoot + "/Systems"
	maxPages    = 100
)

var (
	phases = map[redfish.PowerState]fleet.Phase{
		redfish.OnPowerState: fleet.On, redfish.PausedPowerState: fleet.On, redfish.OffPowerState: fleet.Off,
		redfish.PoweringOnPowerState: fleet.Changing, redfish.PoweringOffPowerState: fleet.Changing,
	}
	resetTypes = map[command]redfish.ResetType{powerOn: redfish.OnResetType, shutDown: redfish.GracefulShutdownResetType, forceOff: redfish.ForceOffResetType}
)

// system has only the fields in use: gofish's own type fails whole on any field that a vendor mistypes.
type system struct {
	summary
	UUID       string
	PowerState redfish.PowerState
	Processors common.Link
	Actions    struct {
		Reset struct {
			Target string
			Types  []redfish.ResetType `json:"ResetType@Redfish.AllowableValues"`
		} `json:"#ComputerSystem.Reset"`
	}
}

func (s *redfishSession) read() (status, error) {
	// The only system is looked for each time, since an enclosure can gain another.
	if s.path = s.address.system; s.path == "" {
		systems, err := s.members(systemsPath)
		if err != nil {
			return status{}, err
		}
		if len(systems) != 1 {
			return status{}, fmt.Errorf("the BMC has %d systems, so the address must end with the path of one: %.300s", len(systems), strings.Join(systems, ", "))
		}
		s.path = systems[0]
	}
	phase, err := s.readPower()
	if err != nil {
		return status{}, err
	}
	return status{phase: phase, uuid: s.system.UUID, hardware: s.hardware()}, nil
}

func (s *redfishSession) readPower() (fleet.Phase, error) {
	s.system = system{}
	if err := s.get(s.path, &s.system); statusOf(err) == http.StatusNotFound {
		systems, _ := s.members(systemsPath) // only a hint
		return fleet.Unknown, fmt.Errorf("the BMC has no system %s; it lists: %.300s", s.path, strings.Join(systems, ", "))
	} else if err != nil {
		return fleet.Unknown, err
	}
	phase, known := phases[s.system.PowerState]
	if !known {
		return phase, fmt.Errorf("%s has the power state %.30q, which is neither on nor off", s.path, s.system.PowerState)
	}
	return phase, nil
}

// send takes the list of reset types only as a hint, since some BMCs garble it.
func (s *redfishSession) send(c command) error {
	if c == pushButton {
		// The button toggles, so it is pushed only straight after reading On.
		if phase, err := s.readPower(); phase != fleet.On {
			return err
		}
		return s.reset(redfish.PushPowerButtonResetType)
	}
	err := s.reset(resetTypes[c])
	if code := statusOf(err); code != http.StatusBadRequest && code != http.StatusConflict {
		return err
	}
	// That is also the answer to asking for the state that the host has just reached.
	phase, readErr := s.readPower()
	offered := s.system.Actions.Reset.Types
	switch {
	case readErr != nil:
		return readErr
	case c == powerOn && phase != fleet.Off, c == shutDown && phase != fleet.On, c == forceOff && phase == fleet.Off:
		return nil
	case c == shutDown && !slices.Contains(offered, resetTypes[c]) && slices.Contains(offered, redfish.PushPowerButtonResetType):
		return errOnlyButton
	}
	return err
}

func (s *redfishSession) reset(kind redfish.ResetType) error {
	target := s.system.Actions.Reset.Target
	if target == "" {
		return fmt.Errorf("%s offers no action to set its power", s.path)
	}
	reply, err := s.client.Post(target, map[string]redfish.ResetType{"ResetType": kind})
	if err != nil {
		return translate("sending "+string(kind), err)
	}
	return reply.Body.Close()
}

func (s *redfishSession) get(path string, into any) error {
	reply, err := s.client.Get(path)
	if err == nil {
		defer func() { _ = reply.Body.Close() }()
		if err = json.NewDecoder(reply.Body).Decode(into); err != nil {
			err = fmt.Errorf("the reply is not Redfish: %w", err)
		}
	}
	return translate("reading "+path, err)
}

// members follows a collection through its pages.
func (s *redfishSession) members(path string) (links []string, err error) {
	for pages := 0; path != ""; pages++ {
		if pages == maxPages {
			return nil, errors.New("the BMC's list has no end")
		}
		var page common.Collection
		if err := s.get(path, &page); err != nil {
			return nil, err
		}
		links, path = append(links, page.ItemLinks...), page.MembersNextLink
	}
	return links, nil
}
